import { Hidden } from "../kube/hidden.ts";
import { at, leavesOf } from "../kube/json.ts";
import type { KubeObject } from "../kube/object.ts";
import { indexById } from "../kube/object.ts";
import { podOf } from "../kube/workload.ts";
import { deployerOf } from "../model/deployers/registry.ts";
import { code, listed, sentences } from "../text/phrases.ts";
import { referencesTo } from "./model/graph.ts";
import { isIgnored } from "./model/ignored.ts";
import type { Regenerated } from "./model/render-facts.ts";
import type { Scenario } from "./model/scenario.ts";
import { ownObjects } from "./model/scenario.ts";
import { named } from "./model/wording.ts";
import type { Rule } from "./rule.ts";

function readersOf(scenario: Scenario, { id, keys }: Regenerated): KubeObject[] {
  const reading = referencesTo(scenario, id).filter(({ key }) => key === undefined || keys.includes(key));
  return [...new Set(reading.map(({ from }) => from))].filter((from) => podOf(from) && !/Job$/.test(from.kind));
}

/** A checksum of a value that is new each time is new each time. */
function restartsEveryTime(workload: KubeObject): boolean {
  const annotations = at(workload.body, "spec", "template", "metadata", "annotations");
  return [...leavesOf(annotations)].some((leaf) => leaf instanceof Hidden && !leaf.filled);
}

export const secretRotates: Rule = {
  name: "secret-rotates",
  finds: "A Secret's value that the chart generates on every render, and does not keep through `lookup`.",
  severity: "Warning.",
  example: "A password is `randAlphaNum 16` unless the values set one, and they stop setting it.",
  remedy: "Supply the value, keep it with `lookup`, or take it from a Secret that something else manages.",
  *check(scenario) {
    const { release } = scenario;
    const { render, title } = deployerOf(release);
    const own = scenario.regenerated.length > 0 ? indexById(ownObjects(scenario)) : undefined;
    for (const regenerated of scenario.regenerated) {
      const secret = own?.get(regenerated.id);
      if (!secret) continue;
      const keys = regenerated.keys.filter(
        (key) => !(release.source.options.keepsIgnored && isIgnored(release, secret, ["data", key])),
      );
      if (keys.length === 0) continue;
      const readers = readersOf(scenario, { ...regenerated, keys });
      const restarting = readers.filter(restartsEveryTime);
      const stale = readers.filter((reader) => !restarting.includes(reader));
      yield {
        object: secret,
        key: keys.length === 1 ? keys[0] : undefined,
        severity: "warning",
        statement: [stale.length > 0, restarting.length > 0],
        message: sentences(
          `Every deploy generates ${listed(keys.map(code))} in ${named(secret)} anew.`,
          stale.length > 0 &&
            `Running pods of ${listed(stale.map(named))} keep the old value, and later ones get the new.`,
          restarting.length > 0 && `Every deploy restarts ${listed(restarting.map(named))} with the new value.`,
          readers.length === 0 && "Whatever holds the old value stops matching.",
        ),
        remedy: render.asUpgrade
          ? "Supply the value, keep it with `lookup`, or take it from a Secret that something else manages."
          : `Supply the value, or take it from a Secret that something else manages: under ${title}, \`lookup\` finds nothing.`,
        measure: keys.length,
      };
    }
  },
};
