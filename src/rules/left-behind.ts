import { annotation, hookEvents } from "../kube/object.ts";
import { otherWriter } from "../kube/ownership.ts";
import { code } from "../text/phrases.ts";
import { hasPart, partsOnlyIn } from "./model/parts.ts";
import type { Scenario } from "./model/scenario.ts";
import { updatedObjects } from "./model/scenario.ts";
import { named } from "./model/wording.ts";
import type { Results, Rule } from "./rule.ts";

const DELETE_BY_HAND = "Delete it by hand once nothing needs it.";

function* objects({ deployed, rendered, after, uncertain, hooks, isAbsent }: Scenario): Results {
  for (const [id, object] of deployed.stored) {
    if (rendered.has(id) || !after.has(id) || uncertain.has(id)) continue;
    const message = `${named(object)} leaves the chart but stays in the cluster: it is marked to be kept.`;
    yield { object, severity: "notice", statement: ["kept"], message, remedy: DELETE_BY_HAND };
  }
  for (const hook of deployed.storedHooks ?? []) {
    const cleansUp = annotation(hook, "helm.sh/hook-delete-policy")?.includes("hook-succeeded");
    const isCreated = hookEvents(hook).some((event) => /install|upgrade/.test(event));
    const hasHeir = hooks.some(
      (other) =>
        other.id === hook.id || (other.kind === hook.kind && /Job|Pod/.test(hook.kind) && other.source === hook.source),
    );
    if (cleansUp || !isCreated || hasHeir || rendered.has(hook.id) || isAbsent(hook.id)) continue;
    const message = `The hook ${named(hook)} leaves the chart, and Helm never deletes a dropped hook.`;
    yield { object: hook, severity: "notice", statement: ["hook"], message, remedy: DELETE_BY_HAND };
  }
}

function* parts(scenario: Scenario): Results {
  for (const { before, after } of updatedObjects(scenario)) {
    for (const part of partsOnlyIn(scenario.deployed.stored.get(after.id), scenario.rendered.get(after.id))) {
      if (!hasPart(after, part)) continue;
      const writer = otherWriter(before.managers, part.path)?.name;
      const isSecret = after.kind === "Secret";
      const why = writer
        ? `: ${code(writer)} holds it too`
        : isSecret
          ? ": a key dropped from `stringData` is never removed"
          : "";
      yield {
        object: after,
        path: part.path,
        key: part.key,
        writer,
        severity: isSecret ? "warning" : "notice",
        statement: [part.noun, writer !== undefined],
        message: `The ${part.noun} ${code(part.key)} leaves the chart but stays in ${named(after)}${why}.`,
        remedy: isSecret ? "Remove the key by hand after the deploy, and revoke what it held." : DELETE_BY_HAND,
      };
    }
  }
}

export const leftBehind: Rule = {
  name: "left-behind",
  finds: "What leaves the chart but stays in the cluster.",
  severity: "Notice; warning for a Secret key.",
  example: "A key is dropped from a Secret's `stringData`.",
  remedy: DELETE_BY_HAND,
  *check(scenario) {
    yield* objects(scenario);
    yield* parts(scenario);
  },
};
