import pMap from "p-map";
import { liesUnder } from "../config/glob.ts";
import { CONFIG_FILES } from "../config/repository.ts";
import { groupBy } from "../kube/json.ts";
import { once } from "../kube/memo.ts";
import type { Release } from "../model/release.ts";
import { chartKey, hasChart, manifestInputsOf, partsOf, valuesFilesOf } from "../model/release.ts";
import type { RenderTools } from "../render/engine.ts";
import type { ChartIndex } from "../sources/chart/inputs.ts";
import { searchTree } from "../sources/git/search.ts";
import { argoCd } from "./argocd/extract.ts";
import { withoutBootstraps } from "./bootstraps.ts";
import { conventionalReleases } from "./conventions/extract.ts";
import { distinct } from "./distinct.ts";
import type { Extraction, ExtractionContext, Extractor, Root, Stated } from "./extractor.ts";
import { combine, extraction } from "./extractor.ts";
import { isFixture } from "./fixtures.ts";
import { flux } from "./flux/extract.ts";
import { parentDetector, withDescendants } from "./gitops/descendants.ts";
import { unmodelledObject } from "./gitops/trail.ts";
import { helmfile } from "./helmfile/extract.ts";
import { scripts } from "./scripts/extract.ts";
import { terraform } from "./terraform/extract.ts";

const EXTRACTORS: Extractor[] = [flux, argoCd, helmfile, scripts, terraform];
const ROOTS_AT_ONCE = 256;
const MARKED_FILES = ["*.yaml", "*.yml", "*.json", "*.gotmpl", "*.tpl"];
const MARKED_CHART_FILES = ["*values.yaml", ...MARKED_FILES.map((glob) => `*templates/${glob}`)];

async function markedFiles({ tree, isFixture }: ExtractionContext, pathspecs: string[]): Promise<Map<string, string>> {
  const markers = EXTRACTORS.flatMap(({ marker }) => marker ?? []);
  const words = markers.flatMap((marker) => marker.words);
  const paths = (await searchTree(tree, words, pathspecs))
    .map(({ path }) => path)
    .filter((path) => !isFixture(path) && !CONFIG_FILES.some((name) => name === path));
  const texts = [...(await tree.texts(paths))];
  return new Map(texts.filter(([, text]) => markers.some(({ pattern }) => pattern.test(text))));
}

async function followDocuments(context: ExtractionContext, documents: Stated[]): Promise<Extraction> {
  const found: Extraction[] = [];
  let rest = documents;
  for (const { follow } of EXTRACTORS) {
    const step = await follow?.(context, rest);
    if (step) found.push(step.found);
    rest = step?.rest ?? rest;
  }
  const unmodelled = rest.flatMap((stated) => (stated.trail.isReviewed ? [] : unmodelledObject(stated)));
  return combine([...found, extraction({ unmodelled })]);
}

/** `named` are the patterns of the configuration. */
export function extractionContext(
  tools: RenderTools & Pick<ExtractionContext, "changed">,
  charts: ChartIndex,
  named: string[],
  { outside, versionOf }: Pick<ExtractionContext, "outside" | "versionOf">,
): ExtractionContext {
  const { tree } = charts;
  const { engine, git, signal, changed } = tools;
  const context: ExtractionContext = {
    engine,
    git,
    signal,
    changed,
    tree,
    charts,
    outside,
    versionOf,
    evaluate: engine.goTemplates.evaluator(signal),
    isFixture: (path) => isFixture(tree, named, path),
    isNamed: (path) => liesUnder(named, path),
    follow: (documents) => followDocuments(context, documents),
    home: once(async () => ({ address: await git.address(), branches: await git.trackedBranches() })),
    candidates: once(() => markedFiles(context, MARKED_FILES)),
    candidatesOf: (releases) => {
      const values = releases.flatMap(({ source }) => valuesFilesOf(source)).map((path) => `:(literal)${path}`);
      return markedFiles(context, [...MARKED_CHART_FILES, ...new Set(values)]);
    },
  };
  return context;
}

/** Follows the roots in turn, and keeps those that no other one leads to. */
async function followRoots(roots: Root[], expand: (found: Extraction) => Promise<Extraction>): Promise<Extraction> {
  const kept = new Map<Root, Extraction>();
  const reached = new Set<string>();
  const byPath = groupBy(roots, ({ path = "/" }) => path);
  const isReached = ({ path }: Root): boolean => path !== undefined && reached.has(path);
  const early = new Map<Root, Extraction>();
  for (const [index, root] of roots.entries()) {
    if (isReached(root)) continue;
    if (root.batch !== undefined && !early.has(root)) {
      const batch = roots.slice(index).filter((it) => it.batch === root.batch && !isReached(it));
      await pMap(batch, async (it) => early.set(it, await it.follow()), { concurrency: ROOTS_AT_ONCE });
    }
    const found = await expand(early.get(root) ?? (await root.follow()));
    // A script may deploy only some of a chart's environments.
    const deployed = found.releases.filter((it) => hasChart(it) && !it.source.definition.isCommand);
    for (const path of [...found.reached, ...deployed.map(chartKey)]) {
      if (path === root.path) continue;
      reached.add(path);
      for (const other of byPath.get(path) ?? []) kept.delete(other);
    }
    kept.set(root, found);
  }
  return combine([...kept.values()]);
}

/** Every release of the commit that can be found without configuration. */
export async function discover(context: ExtractionContext): Promise<Extraction> {
  const isParent = await parentDetector(context);
  const expand = (found: Extraction): Promise<Extraction> => withDescendants(context, found, isParent);
  const roots = (await Promise.all(EXTRACTORS.map((extractor) => extractor.roots(context)))).flat();
  const defined = withoutBootstraps(await followRoots(roots, expand));

  // A chart that nothing deploys may still define the others.
  const inKustomizations = new Set(defined.releases.flatMap(partsOf).flatMap(({ source }) => manifestInputsOf(source)));
  const conventional = await conventionalReleases(context, defined.releases);
  const guessed = conventional.filter((release) => !inKustomizations.has(chartKey(release)));
  const parents = [...groupBy(guessed.filter(isParent), chartKey)];
  const guessedRoots = parents.map(([path, releases]) => ({ path, follow: async () => extraction({ releases }) }));
  const below = await followRoots(guessedRoots, expand);
  const claimed = new Set(below.releases.map(chartKey));
  const leaves = guessed.filter((release) => !isParent(release) && !claimed.has(chartKey(release)));

  const reachedBelow = new Set(below.reached);
  const isRoot = ({ source }: Release): boolean => !reachedBelow.has(source.definition.lineage[0] ?? "");
  const found = combine([{ ...defined, releases: defined.releases.filter(isRoot) }, below]);
  return { ...found, releases: distinct([...found.releases, ...leaves]) };
}
