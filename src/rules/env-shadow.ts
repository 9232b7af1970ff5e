import { isCredentialName } from "../kube/credential.ts";
import { fingerprint } from "../kube/json.ts";
import { otherWriter } from "../kube/ownership.ts";
import { formatPath } from "../kube/path.ts";
import { code, sentences } from "../text/phrases.ts";
import { partsOf } from "./model/parts.ts";
import type { RunningContainer, Scenario } from "./model/scenario.ts";
import { containersAfter } from "./model/scenario.ts";
import type { Shadow } from "./model/shadows.ts";
import { isHiddenValueEdited, shadowsIn } from "./model/shadows.ts";
import { named, whereIn } from "./model/wording.ts";
import type { Results, Rule } from "./rule.ts";

const VERDICTS = {
  same: "The values agree, but the next edit there will silently do nothing.",
  different: "The values differ.",
  unknown: "The values cannot be compared.",
};

function* judge(scenario: Scenario, running: RunningContainer, shadow: Shadow): Results {
  const { workload, container } = running;
  const { name, winner, hidden, verdict } = shadow;
  const source = named(hidden.source);
  const place = { object: workload, path: [...container.path, "env", { name }], key: name };
  const hiddenValue = verdict === "different" ? fingerprint(hidden.value) : verdict;
  if (!shadow.isInline) {
    const message = `In ${whereIn(running)}, ${code(name)} from ${named(winner.source ?? workload)} hides the one in ${source}.`;
    yield {
      ...place,
      severity: "notice",
      message,
      remedy: "Edit it in the later source, or keep it in only one.",
      fingerprint: hiddenValue,
    };
    return;
  }
  const writer = otherWriter(scenario.before.get(workload.id)?.managers, place.path)?.name;
  const rendered = scenario.rendered.get(workload.id);
  const isOutsideChart = rendered !== undefined && !partsOf(rendered).has(formatPath(place.path));
  const isEdited = verdict !== "same" && isHiddenValueEdited(scenario, running, shadow);
  const mayBeIdentity = verdict !== "same" && (hidden.source.kind === "Secret" || isCredentialName(name));
  const remedy = `First put the intended value in ${source}, then remove the inline entry${isOutsideChart ? " from the cluster" : ""}.`;
  yield {
    ...place,
    writer,
    severity: verdict === "same" ? "warning" : "error",
    statement: ["inline", verdict, isEdited, isOutsideChart, mayBeIdentity],
    message: sentences(
      `Inline ${code(name)} in ${whereIn(running)} hides the key in ${source}${isEdited ? ", so its new value will not take effect" : ""}.`,
      VERDICTS[verdict],
      isOutsideChart && `The entry is not in the chart${writer ? `; ${code(writer)} wrote it` : ""}.`,
      mayBeIdentity && "If it is a credential, the two may be different identities.",
    ),
    remedy,
    fingerprint: hiddenValue,
  };
  // This edit may be the remedy's first step, which must not block. The reviewer should still hear of it.
  if (verdict === "unknown" && isEdited) {
    const message = `The new value of ${code(name)} in ${source} will not take effect: an inline entry in ${whereIn(running)} hides it.`;
    yield {
      ...place,
      writer,
      variant: "edited",
      severity: "warning",
      message,
      remedy,
      fingerprint: fingerprint(hidden.value),
    };
  }
}

export const envShadow: Rule = {
  name: "env-shadow",
  finds: "An inline `env` entry over an `envFrom` key, or one source over another.",
  severity:
    "Error if the values differ or cannot be compared, warning if they agree. Notice for one source over another.",
  example: "`MODE` is set inline, and the ConfigMap in `envFrom` has it too.",
  remedy:
    "First put the intended value in the ConfigMap or Secret, then remove the inline entry. Neither step fails the check.",
  *check(scenario) {
    for (const running of containersAfter(scenario)) {
      for (const source of running.environment.unreadSources) {
        yield { what: `shadows over ${named(source)}`, reason: "its keys are not known" };
      }
      for (const shadow of shadowsIn(running)) {
        if (!shadow.winner.doubtful) yield* judge(scenario, running, shadow);
        else
          yield {
            what: `whether ${code(shadow.name)} is shadowed`,
            reason: "the optional source of its inline entry was not read",
          };
      }
    }
  },
};
