// A script or helmfile often installs by hand what Argo CD or Flux then takes over.

import { groupBy } from "../kube/json.ts";
import type { Release } from "../model/release.ts";
import { chartKey, valuesFilesOf } from "../model/release.ts";
import { cleanPath } from "../sources/git/tree.ts";
import { code } from "../text/phrases.ts";
import type { Extraction } from "./extractor.ts";
import { extraction, unfollowedFile } from "./extractor.ts";

const BOOTSTRAP = /bootstrap|install|init|setup/i;

function onlyInstalls(release: Release, managed: Release): boolean {
  const { definition, chart } = release.source;
  if (definition.object) return false;
  const known = [...valuesFilesOf(managed.source), cleanPath(chartKey(managed), "values.yaml")];
  const isSame =
    chart.kind !== "unknown" &&
    chartKey(release) === chartKey(managed) &&
    valuesFilesOf(release.source).every((path) => known.includes(path));
  return isSame || BOOTSTRAP.test(definition.file ?? "");
}

export function withoutBootstraps(found: Extraction): Extraction {
  const nameOf = ({ id }: Release): string => `${id.namespace}/${id.name}`;
  const managed = groupBy(
    found.releases.filter(({ source }) => source.definition.object && !source.manifests),
    nameOf,
  );
  const kept = extraction({ ...found, releases: [], unfollowed: [...found.unfollowed] });
  for (const release of found.releases) {
    const reason = `it only installs ${code(release.id.name)}, which its deployer then takes over`;
    if (managed.get(nameOf(release))?.some((other) => onlyInstalls(release, other))) {
      kept.unfollowed.push(unfollowedFile(release.source.definition.file ?? "", reason));
    } else kept.releases.push(release);
  }
  return kept;
}
