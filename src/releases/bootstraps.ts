// A script or helmfile often installs by hand what Argo CD or Flux then takes over.

import { groupBy } from "../kube/json.ts";
import type { StatedGap } from "../model/gap.ts";
import type { Release } from "../model/release.ts";
import { chartKey, valuesFilesOf } from "../model/release.ts";
import { cleanPath } from "../sources/git/tree.ts";
import { code } from "../text/phrases.ts";
import type { Extraction } from "./extractor.ts";
import { extraction, unfollowedFile } from "./extractor.ts";

const BOOTSTRAP = /bootstrap|install|init|setup/i;

function onlyInstalls(release: Release, managed: Release): boolean {
  const { definition, chart } = release.source;
  if (definition.object || release.source.manifests) return false;
  const known = [...valuesFilesOf(managed.source), cleanPath(chartKey(managed), "values.yaml")];
  const isSame =
    chart.kind !== "unknown" &&
    chartKey(release) === chartKey(managed) &&
    valuesFilesOf(release.source).every((path) => known.includes(path));
  return isSame || BOOTSTRAP.test(definition.file ?? "");
}

/** Whether kubectl only applies, for a start, what a controller needs or then applies itself. */
function onlyPrepares({ source: { definition, manifests }, policy }: Release, ofControllers: Set<string>): boolean {
  if (policy.deployer !== "kubectl" || !manifests || ofControllers.size === 0) return false;
  // An overlay may well share its base with the controller's. Its own kustomization is the first input.
  const own = manifests.recipe.kind === "files" ? manifests.inputs : manifests.inputs.slice(0, 1);
  return own.some((path) => ofControllers.has(path)) || definition.lineage.some((path) => BOOTSTRAP.test(path));
}

function unmodelledBootstrap(release: Release): StatedGap {
  const { file = "", lineage, digest = "" } = release.source.definition;
  const reason = `${code(file)} applies this with kubectl, ahead of Argo CD or Flux`;
  return { key: `kubectl ${file}`, digest, reason, path: file, inputs: lineage, lineage };
}

export function withoutBootstraps(found: Extraction): Extraction {
  const nameOf = ({ id }: Release): string => `${id.namespace}/${id.name}`;
  const managed = groupBy(
    found.releases.filter(({ source }) => source.definition.object && !source.manifests),
    nameOf,
  );
  const kept = extraction({
    ...found,
    releases: [],
    unfollowed: [...found.unfollowed],
    unmodelled: [...found.unmodelled],
  });
  const ofControllers = new Set(
    found.releases.flatMap(({ source, inputs }) => (source.definition.object ? inputs : [])),
  );
  for (const release of found.releases) {
    const reason = `it only installs ${code(release.id.name)}, which its deployer then takes over`;
    if (onlyPrepares(release, ofControllers)) kept.unmodelled.push(unmodelledBootstrap(release));
    else if (managed.get(nameOf(release))?.some((other) => onlyInstalls(release, other))) {
      kept.unfollowed.push(unfollowedFile(release.source.definition.file ?? "", reason));
    } else kept.releases.push(release);
  }
  return kept;
}
