import type { KubeObject } from "../../kube/object.ts";
import type { Unchecked } from "../../model/unchecked.ts";
import type { ValuesPath } from "../../model/values-paths.ts";
import type { Rendering } from "../../render/render.ts";
import { named } from "../../rules/model/wording.ts";
import type { StoredRelease } from "../../sources/state.ts";
import { code, listed } from "../../text/phrases.ts";
import { suppliedPathsOf } from "../../values/stand-ins.ts";

const valuesNamed = (paths: ValuesPath[]): string =>
  `value${paths.length > 1 ? "s" : ""} ${listed(
    paths.map((path) => code(path.join("."))),
    12,
  )}`;

/** What the prediction had to do without, of the values that it could not see. */
export function* unseenValues(
  { request, release, unknownLayers }: Rendering,
  stored: StoredRelease | undefined,
  carried: KubeObject[],
): Generator<Unchecked> {
  const guessed = release.source.supplied.flatMap(({ path, isGuessed }) => (isGuessed ? [path] : []));
  const supplied = suppliedPathsOf(request).filter((path) => !guessed.includes(path));
  if (supplied.length > 0) {
    const reason = "the deploy supplies that, so what depends on it is taken to stay as deployed";
    yield { what: `the deployed ${valuesNamed(supplied)}`, reason };
  }
  if (guessed.length > 0) {
    const reason =
      "the chart demands that and no file holds it, so the deploy is taken to supply it; if a file does, name its values files in the configuration";
    yield { what: `the ${valuesNamed(guessed)}`, reason };
  }
  for (const layer of stored?.userValues ? [] : unknownLayers) {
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
