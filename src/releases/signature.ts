// Tells whether a release is deployed any differently from two commits.

import type { Release } from "../model/release.ts";
import { chartFolderOf, manifestInputsOf, partsOf, pathInTree } from "../model/release.ts";
import type { ChartIndex } from "../sources/chart/inputs.ts";

/** Inline values count by their text, wherever that is written. */
function settingsOfSource({ source }: Release): string {
  const { chart, values, set, supplied, postRenderers, target, manifests } = source;
  const layers = values.map((layer) => (layer.kind === "inline" ? layer.text : layer));
  if (manifests)
    return JSON.stringify(
      manifests.own?.digest ?? [manifests.recipe, manifests.at, [...(manifests.variables?.known ?? [])]],
    );
  return JSON.stringify([chart, layers, set, supplied, postRenderers, target]);
}

/** What the definition decides about the render. */
export const renderSettings = (release: Release): string => partsOf(release).map(settingsOfSource).join("\n");

function pathsRendered({ source }: Release): (string | undefined)[] {
  const files = source.values.map((layer) => (layer.kind === "file" ? pathInTree(layer) : undefined));
  return [chartFolderOf(source), ...files, ...manifestInputsOf(source)];
}

/** The git id of each file and folder that the release is rendered from. */
export function filesRendered({ charts }: { charts: ChartIndex }, release: Release): Map<string, string> {
  const paths = [...partsOf(release).flatMap(pathsRendered), release.policy.env?.schema];
  return charts.reach(paths.filter((path) => path !== undefined));
}

export function definitionSignature(release: Release): string {
  const { options, gaps, definition } = release.source;
  return JSON.stringify([renderSettings(release), options, gaps, definition.digest, definition.destination]);
}

export function signatureOf(catalog: { charts: ChartIndex }, release: Release): string {
  return JSON.stringify([definitionSignature(release), [...filesRendered(catalog, release)]]);
}
