// Renders the upgrade once more, with `lookup` seeing which objects and keys exist, to learn whether a guard stops it.

import type { Json } from "../../../kube/json.ts";
import type { KubeObject, ObjectRef } from "../../../kube/object.ts";
import { idOf } from "../../../kube/object.ts";
import { holdsKeys } from "../../../kube/references.ts";
import { builtInKind } from "../../../kube/shape.ts";
import { deployerOf } from "../../../model/deployers/registry.ts";
import type { Unchecked } from "../../../model/unchecked.ts";
import type { CatalogContext } from "../../../releases/catalog-context.ts";
import type { LookupTable } from "../../../render/lookup-table.ts";
import { answerWith, questionFor, unansweredIn } from "../../../render/lookup-table.ts";
import type { Rendering } from "../../../render/render.ts";
import { attempt, RenderError } from "../../../render/render.ts";
import { wordsBesideLookup } from "../../../render/template-source.js";
import { type ChartError, describeChartError } from "../../../sources/errors.ts";
import type { State } from "../../../sources/release-state.ts";
import type { Live } from "../../../sources/state.ts";
import type { Refusal } from "../../../upgrade/refusal.ts";

const MOST_QUESTIONS = 25;
const WHAT = "whether a guard on `lookup` stops the upgrade";

export interface GuardVerdict {
  refusal?: Refusal;
  unchecked?: Unchecked;
}

type Planned = Pick<Rendering, "request" | "unknownLayers" | "lookupKeys">;
type Seen = KubeObject[] | "unknown";

function seenInFile({ objects, absent }: Live, ref: ObjectRef): Seen {
  const isMeant = (object: KubeObject): boolean => object.id === idOf({ ...ref, name: ref.name || object.name });
  const found = objects.filter(isMeant);
  const isKnown = absent === "all" || (ref.name !== "" && (found.length > 0 || absent.has(idOf(ref))));
  return isKnown ? found : "unknown";
}

async function see({ live, cluster }: State, asked: ObjectRef): Promise<Seen> {
  const isNamespaced = builtInKind(asked.apiVersion, asked.kind)?.namespaced ?? true;
  const ref = isNamespaced ? asked : { ...asked, namespace: "" };
  const known = live ? seenInFile(live, ref) : "unknown";
  if (known !== "unknown" || !cluster) return known;
  return cluster.ifAllowed(ref.kind, async () => {
    if (ref.name === "") return cluster.list(ref.apiVersion, ref.kind, ref.namespace);
    return [(await cluster.get(ref)) ?? []].flat();
  });
}

function answerTo({ name }: ObjectRef, found: KubeObject[]): Json {
  const answers = found.map(answerWith);
  return name === "" ? { items: answers } : (answers[0] ?? {});
}

/** Charts mostly look for their own Secrets, and each answer known beforehand spares a render. */
function firstTable({ objects }: Rendering, live: Live): LookupTable {
  const entries = objects.filter(holdsKeys).flatMap((object) => {
    const seen = seenInFile(live, object);
    return seen === "unknown" ? [] : [[questionFor(object), answerTo(object, seen)] as const];
  });
  return Object.fromEntries(entries);
}

/** The cause is certain where the same render passes once every key exists. */
async function verdictOn(
  run: CatalogContext,
  rendering: Planned,
  error: ChartError,
  sawOnlyKeys: boolean,
): Promise<GuardVerdict> {
  const { request, unknownLayers } = rendering;
  const lookupKeys = [...(rendering.lookupKeys ?? []), ...wordsBesideLookup(request.chart.files)];
  const generous = await attempt(run, { ...request, isUpgrade: true, probe: { lookupKeys } });
  const isCertain = sawOnlyKeys && unknownLayers.length === 0 && typeof generous === "string";
  if (!isCertain && !error.wantsValues) {
    return { unchecked: { what: WHAT, reason: "the chart does not render with stand-ins for the cluster's values" } };
  }
  const detail = `does not render with what \`lookup\` finds in the cluster: ${describeChartError(error)}`;
  const doubt = isCertain ? undefined : "stand-ins";
  return { refusal: { reason: "guard", path: [], detail, file: error.file, doubt } };
}

async function renderWithLookups(
  run: CatalogContext,
  rendering: Planned,
  state: State,
  lookups: LookupTable,
): Promise<GuardVerdict> {
  const { request } = rendering;
  let sawOnlyKeys = true;
  for (let asked = 0; asked < MOST_QUESTIONS; asked++) {
    const result = await attempt(run, { ...request, isUpgrade: true, lookups: { ...lookups } });
    if (typeof result === "string") return {};
    const question = unansweredIn(result);
    if (!question) return verdictOn(run, rendering, result, sawOnlyKeys);
    const seen = question.ref ? await see(state, question.ref) : "unknown";
    if (!question.ref || seen === "unknown") {
      return { unchecked: { what: WHAT, reason: "the chart looks for an object that could not be read" } };
    }
    sawOnlyKeys &&= seen.every(holdsKeys);
    lookups[question.key] = answerTo(question.ref, seen);
  }
  return { unchecked: { what: WHAT, reason: `the chart looks for more than ${MOST_QUESTIONS} objects` } };
}

export async function checkLookupGuards(
  run: CatalogContext,
  rendering: Rendering,
  state: State,
): Promise<GuardVerdict> {
  const { release, traits, isSteady } = rendering;
  if (!state.live || !traits.usesLookup || isSteady || !deployerOf(release).render.asUpgrade) return {};
  return renderWithLookups(run, rendering, state, firstTable(rendering, state.live));
}

/** For a chart that does not render offline: whether the cluster surely lacks what it reads. */
export async function lacksLookedUp(run: CatalogContext, error: ChartError, state: State): Promise<boolean> {
  if (!(error instanceof RenderError) || !error.readsLookup || !(state.live || state.cluster)) return false;
  const { refusal } = await renderWithLookups(run, error.plan, state, {});
  return refusal !== undefined && refusal.doubt === undefined;
}
