import type { KubeObject } from "../../kube/object.ts";
import type { Unchecked } from "../../model/unchecked.ts";
import type { Rendering } from "../../render/render.ts";
import { shownSuppliedPath } from "../../render/set-paths.ts";
import { valuesNamed } from "../../rules/model/lost-values.ts";
import { named } from "../../rules/model/wording.ts";
import type { StoredRelease } from "../../sources/state.ts";
import { listed } from "../../text/phrases.ts";
import { suppliedPathsOf } from "../../values/stand-ins.ts";

/** What the prediction had to do without, of the values that it could not see. */
export function* unseenValues(
  { request, release, unknownLayers }: Rendering,
  base: Rendering | undefined,
  stored: StoredRelease | undefined,
  carried: KubeObject[],
): Generator<Unchecked> {
  const guessed = release.source.supplied.flatMap(({ path, isGuessed }) => (isGuessed ? [path] : []));
  const reused = release.source.supplied.flatMap(({ path, isReused }) => (isReused ? [path] : []));
  const supplied = suppliedPathsOf(request).filter((path) => !guessed.includes(path) && !reused.includes(path));
  if (reused.length > 0) {
    const reason = "Helm keeps that from the last revision, so what depends on it is taken to stay as deployed";
    yield { what: `the deployed ${valuesNamed(reused)}`, reason };
  }
  if (supplied.length > 0) {
    const reason = "the deploy supplies that, so what depends on it is taken to stay as deployed";
    const shown = supplied.map((path) => shownSuppliedPath(path, request, release.source.supplied));
    yield { what: `the deployed ${valuesNamed(shown)}`, reason };
  }
  if (guessed.length > 0) {
    const reason =
      "the chart demands that and no file holds it, so the deploy is taken to supply it; if a file does, name its values files in the configuration";
    yield { what: `the ${valuesNamed(guessed)}`, reason };
  }
  // The stored values tell the keys of a layer, unless the change adds it.
  const told = stored?.userValues ? (base?.unknownLayers ?? unknownLayers) : [];
  for (const layer of unknownLayers.filter((it) => !told.includes(it))) {
    yield {
      what: `the values in ${layer}`,
      reason: "not even their keys are known, and they may override this change",
      rulesOutSuccess: true,
    };
  }
  if (carried.length > 0) {
    const reason = "only values that the deploy supplies can bring that about, so it is taken to stay as deployed";
    yield { what: listed(carried.map(named)), reason, rulesOutSuccess: true };
  }
}
