// What helmfile demands of a state's releases together.

import { fingerprint, groupBy, listAt } from "../../kube/json.ts";
import { hasStandIn } from "../../model/stand-in.ts";
import { isPlainReference } from "../../sources/known-path.ts";
import { code } from "../../text/phrases.ts";
import { labelsOf } from "./nested.ts";
import type { Objection } from "./refusal.ts";
import type { HelmfileEntry } from "./release-entry.ts";
import type { HelmfileState } from "./state.ts";

const UNLESS_SELECTED = "the deploy picks releases with a selector";

export function* repeatedReleases({ path }: HelmfileState, enabled: HelmfileEntry[]): Generator<Objection> {
  const byId = groupBy(enabled, ({ kubeContext, namespace, name }) => [kubeContext, namespace, name].join("/"));
  for (const [id, namesakes] of byId) {
    if (namesakes.length === 1 || hasStandIn(id)) continue;
    const haveSameLabels = new Set(namesakes.map((entry) => fingerprint(labelsOf(entry)))).size === 1;
    const cause = `it has the release ${code(namesakes[0].name)} twice`;
    yield { file: path, cause, unless: haveSameLabels ? undefined : UNLESS_SELECTED, isOfEnvironment: true };
  }
}

export function* undefinedNeeds(
  state: HelmfileState,
  enabled: HelmfileEntry[],
  all: HelmfileEntry[],
): Generator<Objection> {
  const names = new Set(all.map(({ name }) => name));
  if ([...names].some(hasStandIn)) return;
  for (const { name, stated } of enabled) {
    for (const need of listAt(stated, "needs").map(String)) {
      if (names.has(need.split("/").at(-1) ?? "") || hasStandIn(need) || !isPlainReference(need)) continue;
      const cause = `the release ${code(name)} needs ${code(need)}, which the state does not have`;
      yield { ...state.reader.files.holderOf(need), cause, unless: UNLESS_SELECTED, isOfEnvironment: true };
    }
  }
}
