// Produces an Application with several sources, each by its own producer. One that cannot be read costs only what it holds.

import type { KubeObject } from "../../kube/object.ts";
import type { Release } from "../../model/release.ts";
import { chartKey, hasChart, partsOf } from "../../model/release.ts";
import type { Unchecked } from "../../model/unchecked.ts";
import type { ReleaseAt } from "../../releases/catalog.ts";
import type { CatalogContext } from "../../releases/catalog-context.ts";
import { filesRendered, renderSettings } from "../../releases/signature.ts";
import { ChartIndex } from "../../sources/chart/inputs.ts";
import { ChartError, InputError, OutOfReach, UnapprovedRepository, withoutCredentials } from "../../sources/errors.ts";
import { code } from "../../text/phrases.ts";
import { asStored } from "../as-deployed/objects.ts";
import type { Output } from "../output.ts";
import type { Producer, Production, ProductionRequest } from "../producer.ts";
import { joinedInsight } from "./insight.ts";
import { joinedOutput } from "./output.ts";

type SingleProducer = Required<Producer>;

export interface JoinedProduction extends Production {
  /** What kept a source from being read. */
  faults?: InputError[];
  /** Objects that are taken to be deployed, though the stored manifest lacks them. */
  unrecorded?: KubeObject[];
}

export interface JoinedProducer extends SingleProducer {
  produceSides(run: CatalogContext, request: ProductionRequest): Promise<JoinedProduction>;
}

/** One source on both sides. Each side may lack it. */
interface SourcePair {
  base?: ReleaseAt;
  head?: ReleaseAt;
}

interface SourceResult extends SourcePair {
  production?: Omit<Production, "head"> & Partial<Pick<Production, "head">>;
  unread?: Unchecked;
  fault?: InputError;
}

function sourcesAt(side: ReleaseAt | undefined): ReleaseAt[] {
  if (!side) return [];
  return partsOf(side.release).map((part) => ({ tree: side.tree, release: { ...part, policy: side.release.policy } }));
}

const SAME_SOURCE: ((release: Release) => unknown)[] = [
  renderSettings,
  (release) => `${release.id.name} ${chartKey(release)}`,
  (release) => `${release.id.name} ${hasChart(release)}`,
];

/** Head's sources in their order, and then those that only base has. */
function pairSources(before: ReleaseAt[], after: ReleaseAt[]): SourcePair[] {
  const unpaired = new Set(before);
  const pairs: (SourcePair & { head: ReleaseAt })[] = after.map((head) => ({ head }));
  for (const keyOf of SAME_SOURCE) {
    for (const pair of pairs.filter(({ base }) => !base)) {
      pair.base = [...unpaired].find(({ release }) => keyOf(release) === keyOf(pair.head.release));
      if (pair.base) unpaired.delete(pair.base);
    }
  }
  return [...pairs, ...[...unpaired].map((base) => ({ base }))];
}

async function isUntouched({ engine }: CatalogContext, { base, head }: SourcePair): Promise<boolean> {
  if (!base || !head) return false;
  const signatureOf = async ({ tree, release }: ReleaseAt): Promise<string> => {
    const charts = await ChartIndex.open(tree, engine.limits);
    // Of a chart in a place that is not known, only the definition tells the revision.
    const { chart, definition } = release.source;
    const stated = chart.kind === "unknown" ? definition.digest : undefined;
    return JSON.stringify([renderSettings(release), stated, [...filesRendered({ charts }, release)]]);
  };
  return (await signatureOf(base)) === (await signatureOf(head));
}

function unreadSource({ release }: ReleaseAt, reason: string): Unchecked {
  return { what: `the source ${code(withoutCredentials(chartKey(release)) || ".")}`, reason };
}

function unfollowedSources({ source }: Release): Unchecked[] {
  if (!source.otherSources?.unfollowed) return [];
  return [{ what: "deletions that are already pending", reason: "a source of the Application is not followed" }];
}

async function produceSource(
  run: CatalogContext,
  single: SingleProducer,
  request: ProductionRequest,
  pair: SourcePair,
): Promise<SourceResult> {
  const { base, head } = pair;
  const side = head ?? base;
  if (!side) return pair;
  try {
    const production = await single.produceSides(run, { ...request, base: head && base, head: side });
    if (production.excuse) throw new OutOfReach(production.excuse);
    return { ...pair, production: head ? production : { base: production.head, insight: {} } };
  } catch (error) {
    if (!(error instanceof InputError) || error instanceof UnapprovedRepository) throw error;
    const unread = unreadSource(side, error.message);
    if (!request.isAudit && (await isUntouched(run, pair))) return { ...pair, unread };
    const fault = error instanceof OutOfReach ? undefined : error;
    return { ...pair, unread: { ...unread, rulesOutSuccess: true }, fault };
  }
}

function joinedSide(
  release: Release,
  all: (Output | ChartError | undefined)[],
  unread: Unchecked[],
): Production["head"] {
  const parts = all.filter((part): part is Output => part !== undefined && !(part instanceof ChartError));
  return all.find((part) => part instanceof ChartError) ?? joinedOutput(release, parts, unread);
}

/** A stored manifest may be of one source alone. Base then stands in for the others. */
function unrecorded({ state }: ProductionRequest, results: SourceResult[]): KubeObject[] | undefined {
  if (state.source !== "file") return undefined;
  const stored = new Set(state.stored?.objects.map(({ id }) => id));
  return results.flatMap(({ production }) => {
    const base = production?.base;
    if (!base || base instanceof ChartError || base.objects.some(({ id }) => stored.has(id))) return [];
    return asStored(base).objects;
  });
}

async function produceSides(
  run: CatalogContext,
  single: SingleProducer,
  request: ProductionRequest,
): Promise<JoinedProduction> {
  const { base, head } = request;
  const before = sourcesAt(base);
  const unfollowedOn = (side?: ReleaseAt): number => side?.release.source.otherSources?.unfollowed ?? 0;
  // A source that head can no longer follow is not known to be gone.
  const losesSight = unfollowedOn(head) > unfollowedOn(base);
  const pairs = pairSources(before, sourcesAt(head)).filter((pair) => pair.head || !losesSight);
  const results = await Promise.all(pairs.map((pair) => produceSource(run, single, request, pair)));
  const unread = [...results.flatMap((it) => it.unread ?? []), ...unfollowedSources(head.release)];
  const onBase = before.map((side) => results.find((it) => it.base === side)?.production?.base);
  const productions = results.flatMap(({ production }) => production ?? []);
  const produced = productions.flatMap(({ head, insight }) =>
    !head || head instanceof ChartError ? [] : { head, insight },
  );
  const onHead = productions.map((it) => it.head);
  return {
    base: base && joinedSide(base.release, onBase, unread),
    head: joinedSide(head.release, onHead, unread),
    baseFault: productions.find(({ baseFault }) => baseFault)?.baseFault,
    excuse: productions.length === 0 && !results.some(({ fault }) => fault) ? unread[0]?.reason : undefined,
    faults: results.flatMap(({ fault }) => fault ?? []),
    unrecorded: unrecorded(request, results),
    insight: joinedInsight(produced),
  };
}

export function severalSources(single: SingleProducer): JoinedProducer {
  return {
    async produce(run, side, context) {
      const unread = unfollowedSources(side.release);
      const unlessOutOfReach = (source: ReleaseAt): Promise<Output[]> =>
        single.produce(run, source, context).then(Array.of<Output>, (error: unknown) => {
          if (!(error instanceof OutOfReach)) throw error;
          unread.push({ ...unreadSource(source, error.message), rulesOutSuccess: true });
          return [];
        });
      const parts = await Promise.all(sourcesAt(side).map(unlessOutOfReach));
      return joinedOutput(side.release, parts.flat(), unread);
    },
    produceSides: (run, request) => produceSides(run, single, request),
  };
}
