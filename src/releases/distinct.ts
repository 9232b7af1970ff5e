import { groupBy } from "../kube/json.ts";
import type { Definition, Release } from "../model/release.ts";
import { chartKey, hasChart, releaseKey } from "../model/release.ts";
import { withSourcesJoined } from "./join-sources.ts";
import { definitionSignature } from "./signature.ts";

function withQualifier(release: Release, ...words: (string | number | false | undefined)[]): Release {
  const environment = [release.id.environment, ...words].filter(Boolean).join("/");
  return { ...release, id: { ...release.id, environment } };
}

/** One file may define several namesakes, through a generator or through overlays. */
function byOrigin(namesakes: Release[]): Release[] {
  const origins: ((definition: Definition) => string | undefined)[] = [
    ({ object }) => object?.name,
    ({ lineage }) => lineage[0],
    ({ destination }) => destination,
  ];
  const wordsOf = (origin: (typeof origins)[number]): (string | undefined)[] =>
    namesakes.map(({ source }) => origin(source.definition));
  const words = origins.map(wordsOf).find((it) => new Set(it).size > 1);
  return words ? namesakes.map((release, index) => withQualifier(release, words[index])) : namesakes;
}

/** Two releases that would share a name are told apart by where they are defined. One that is reached twice counts once. */
export function distinct(releases: Release[]): Release[] {
  const placeKey = (release: Release): string =>
    `${releaseKey(release)} ${release.source.definition.file} ${hasChart(release)}`;
  const inOneFile = [...groupBy(withSourcesJoined(releases), placeKey).values()].flatMap((namesakes) => {
    if (namesakes.length === 1) return namesakes;
    return byOrigin([...groupBy(namesakes, definitionSignature).values()].map(([first]) => first));
  });
  const taken = new Set<string>();
  // A Kustomization often has the name of the HelmRelease in it, and yields that.
  const ofCharts = new Set(inOneFile.filter(hasChart).map(releaseKey));
  return inOneFile.map((found) => {
    const release = !hasChart(found) && ofCharts.has(releaseKey(found)) ? withQualifier(found, "manifests") : found;
    const home = release.source.definition.file?.replace(/\.ya?ml$/, "") ?? chartKey(release);
    let named = release;
    for (let attempt = 1; taken.has(releaseKey(named)); attempt++)
      named = withQualifier(release, home, attempt > 1 && attempt);
    taken.add(releaseKey(named));
    return named;
  });
}
