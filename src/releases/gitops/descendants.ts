// A chart may render the definitions of Argo CD and Flux: an app-of-apps.

import pMap from "p-map";
import { isMap } from "../../kube/json.ts";
import { parseYaml, YamlError } from "../../kube/yaml.ts";
import type { Release } from "../../model/release.ts";
import { chartFolderOf, chartKey, pathInTree, releaseKey, valuesFilesOf } from "../../model/release.ts";
import { UNKNOWN_REVISION } from "../../render/plan.ts";
import { renderOnce } from "../../render/render.ts";
import { locate } from "../../sources/chart/assemble.ts";
import { asInputFault, describeInputFault } from "../../sources/errors.ts";
import { code } from "../../text/phrases.ts";
import { isWithin } from "../accounting/unmodelled.ts";
import type { Extraction, ExtractionContext, Stated, Trail } from "../extractor.ts";
import { combine, extraction, unfollowedFile } from "../extractor.ts";

const DEFINITION = /["']?kind\\?["']?:\s*\\?["']?(Application(Set)?|HelmRelease|Kustomization|ResourceSet)\b/;
const API_GROUP = /argoproj\.io\/|fluxcd(\.controlplane)?\.io\//;
/** The Argo project's chart that makes Applications of plain values. */
const APPS_CHART = "argocd-apps";
const MOST_RELEASES = 5000;

const holdsDefinition = (text: string): boolean => DEFINITION.test(text) && API_GROUP.test(text);

/** Tells the releases that are worth a render to look inside. Asked about `only` a few, it reads less. */
export async function parentDetector(
  context: ExtractionContext,
  only?: Release[],
): Promise<(release: Release) => boolean> {
  const { charts } = context;
  const candidates = await (only ? context.candidatesOf(only) : context.candidates());
  const files = [...candidates].flatMap(([path, text]) => (holdsDefinition(text) ? path : []));
  const inCharts = files.filter((path) => /(^|\/)(templates\/|values\.yaml$)/.test(path));
  return ({ source }) => {
    const { chart, values } = source;
    const isInValues = values.some((layer) =>
      layer.kind === "file" ? files.includes(layer.path) : "text" in layer && holdsDefinition(layer.text),
    );
    if (chart.kind !== "folder") return chart.kind === "remote" && (isInValues || chart.name === APPS_CHART);
    const folders = inCharts.length > 0 ? [...charts.reach([chart.path]).keys()] : [];
    const isInChart = inCharts.some((path) => isWithin(folders, path));
    return isInValues || isInChart || charts.dependsOn(chart.path, APPS_CHART);
  };
}

function trailOf(parent: Release): Trail {
  const { definition, options } = parent.source;
  const key = definition.object
    ? `${definition.object.kind}/${definition.object.namespace}/${definition.object.name}`
    : releaseKey(parent);
  const { ancestors = [], orphaning = [] } = definition;
  return {
    lineage: [...definition.lineage, chartKey(parent), ...valuesFilesOf(parent.source)],
    inputs: parent.inputs,
    environment: parent.id.environment,
    ancestors: [...ancestors, key],
    isPruned: options.prunes !== "never",
    orphaning: options.onRemoval === "deleted" ? orphaning : [...orphaning, key],
    isReviewed: true,
    isRendered: true,
    isGuessed: definition.isGuessed === true,
  };
}

async function renderedBy(context: ExtractionContext, parent: Release, trail: Trail): Promise<Stated[]> {
  const offline = { fetchChart: context.outside.fetchChart, revision: UNKNOWN_REVISION, apis: [] };
  const { request, output } = await renderOnce(context, context.tree, parent, offline);
  const home = parent.source.definition.file ?? chartKey(parent);
  return output.split(/^---[ \t]*$/m).flatMap((text) => {
    if (!API_GROUP.test(text) && !/^kind: *"?(ConfigMap|Secret)/m.test(text)) return [];
    const template = /^# Source: (.+)$/m.exec(text)?.[1];
    const located = template && locate(request.chart, template)?.path;
    const path = located && context.tree.file(located) ? located : (valuesFilesOf(parent.source).at(-1) ?? home);
    return parseYaml(text, context.engine.limits).flatMap((document) =>
      isMap(document) ? { path, document, trail } : [],
    );
  });
}

/** The parent's own definition, where the parent renders that too. */
function isAgain(parent: Release, child: Release): boolean {
  const filesOf = (release: Release): string => JSON.stringify([chartKey(release), valuesFilesOf(release.source)]);
  return (
    filesOf(parent) === filesOf(child) &&
    (parent.id.name === child.id.name || parent.source.definition.isGuessed === true)
  );
}

async function childrenOf(context: ExtractionContext, parent: Release): Promise<Extraction> {
  const trail = trailOf(parent);
  try {
    const found = await context.follow(await renderedBy(context, parent, trail));
    const releases = found.releases.filter((child) => !isAgain(parent, child));
    return { ...found, releases, parents: [...found.parents, ...trail.ancestors] };
  } catch (error) {
    const cause = error instanceof YamlError ? error.message : describeInputFault(asInputFault(error));
    const path = parent.source.definition.file ?? valuesFilesOf(parent.source).at(-1) ?? chartKey(parent);
    const reason = `what ${code(parent.id.name)} defines is not known: ${cause}`;
    const inputs = [
      chartFolderOf(parent.source) ?? [],
      parent.source.values.flatMap((layer) => pathInTree(layer) ?? []),
    ].flat();
    return extraction({ unfollowed: [{ path, reason, inputs, lineage: trail.lineage }] });
  }
}

/** Adds all that the releases' charts define, generation by generation. */
export async function withDescendants(
  context: ExtractionContext,
  found: Extraction,
  isParent: (release: Release) => boolean,
): Promise<Extraction> {
  const all = [found];
  let count = 0;
  for (let parents = found.releases.filter(isParent); parents.length > 0; ) {
    const generation = combine(await pMap(parents, (parent) => childrenOf(context, parent), { concurrency: 4 }));
    count += generation.releases.length;
    if (count > MOST_RELEASES) {
      const paths = new Set(generation.releases.flatMap(({ source }) => source.definition.file ?? []));
      const inputs = [...new Set(parents.flatMap((parent) => parent.inputs))];
      const unfollowed = [...paths].map((path) =>
        unfollowedFile(path, `it leads to more than ${MOST_RELEASES} releases`, inputs),
      );
      return combine([...all, extraction({ unfollowed })]);
    }
    all.push(generation);
    parents = generation.releases.filter(isParent);
  }
  return all.length === 1 ? found : combine(all);
}
