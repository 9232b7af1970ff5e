import { objectDifferences, surelyDiffer } from "../kube/difference.ts";
import { Hidden } from "../kube/hidden.ts";
import { isNoise } from "../kube/noise.ts";
import { otherWriter } from "../kube/ownership.ts";
import { formatPath, valueAt } from "../kube/path.ts";
import { code, sentences } from "../text/phrases.ts";
import { isUndoneByDeploy } from "./model/ignored.ts";
import type { LostValues } from "./model/lost-values.ts";
import { lostHandEdit, sourceOfLost } from "./model/lost-values.ts";
import { partsOnlyIn } from "./model/parts.ts";
import { updatedObjects } from "./model/scenario.ts";
import { field, keyIn, named, shown } from "./model/wording.ts";
import type { Observation, Rule } from "./rule.ts";

const remedy = "If the edit should stay, put it in the chart before the next deploy.";

/** What the deploy undoes by not passing values that `helm upgrade --set` or `helm rollback` put into the release. */
function* droppedValues(lost: LostValues): Generator<Observation> {
  const observed = (deed: string, kind: string): Observation => ({
    severity: "warning",
    atDeploy: "undoes-edit",
    statement: ["values", lost.origin, kind],
    message: `${sourceOfLost(lost)} Without that, the next deploy ${deed}.`,
    remedy:
      "If it should stay, put it in a values file before the next deploy. If the deploy does pass it, name it under `supplied`.",
  });
  for (const object of lost.deleted) yield { ...observed(`deletes ${named(object)}`, "deletes"), object };
  for (const object of lost.created) yield { ...observed(`creates ${named(object)}`, "creates"), object };
  for (const { object, path, before, after, certain } of lost.changed) {
    const values = shown(before) === shown(after) ? "" : ` (${shown(before)} becomes ${shown(after)})`;
    const deed = `${certain ? "changes" : "may change"} ${field(path)} of ${named(object)}${values}`;
    yield { ...observed(deed, "changes"), object, path, key: keyIn(path) };
  }
}

export const handEditReverted: Rule = {
  name: "hand-edit-reverted",
  finds:
    "An edit or a deletion, made outside the chart, that the upgrade undoes. Also a value from a one-off `--set` or a rollback that the deploy command does not pass.",
  severity: "Warning.",
  example: "`kubectl set env` changed a value that the chart also sets.",
  remedy,
  *check(scenario) {
    const { stored, live } = scenario.deployed;
    const lost = lostHandEdit(scenario.lost);
    if (lost) yield* droppedValues(lost);
    if (!live) return;
    for (const [id, object] of scenario.release.source.options.selfHeals ? [] : scenario.rendered) {
      if (!stored.has(id) || !scenario.isAbsent(id) || /^(Job|Pod)$/.test(object.kind)) continue;
      const message = `${named(object)} was deleted from the cluster, and the upgrade creates it again.`;
      yield {
        object,
        severity: "warning",
        atDeploy: "undoes-edit",
        statement: ["deleted"],
        message,
        remedy: "If it should stay deleted, remove it from the chart.",
      };
    }
    for (const { before, after } of updatedObjects(scenario)) {
      const last = stored.get(after.id);
      const changes = last ? objectDifferences(before, after) : [];
      if (!last || changes.length === 0) continue;
      const deployed = scenario.installed(last).body;
      const deletions = partsOnlyIn(before, after).map((part) => formatPath(part.path));
      for (const { path, before: edited, after: next, certain } of changes) {
        const name = formatPath(path);
        // Lost parts and replica counts have rules of their own.
        if (
          isNoise(path) ||
          name === "spec.replicas" ||
          deletions.some((lost) => lost === name || lost.startsWith(`${name}[`))
        )
          continue;
        const original = valueAt(deployed, path);
        const writer = otherWriter(before.managers, path)?.name;
        const isEdited = surelyDiffer(original, edited);
        const isOutOfBand =
          writer !== undefined ||
          (edited === undefined ? valueAt(last.body, path) !== undefined : original !== undefined && !before.managers);
        if (!isEdited || !isOutOfBand || (next instanceof Hidden && !next.filled)) continue;
        if (!isUndoneByDeploy(scenario.release, before, path)) continue;
        const conflicts = scenario.refusals.filter(({ reason, object }) => reason === "conflict" && object === after);
        // The conflict has its own finding, and the edit stays.
        if (conflicts.some((conflict) => !conflict.doubt && formatPath(conflict.path).startsWith(name))) continue;
        const isForced = conflicts.length > 0;
        const values = shown(edited) === shown(next) ? "" : ` (${shown(edited)} becomes ${shown(next)})`;
        yield {
          object: after,
          path,
          key: keyIn(path),
          writer,
          severity: "warning",
          atDeploy: "undoes-edit",
          statement: ["edited", isForced, certain, writer !== undefined],
          message: sentences(
            `${field(path)} of ${named(after)} was changed in the cluster${writer ? ` by ${code(writer)}` : ""}, and`,
            `${isForced ? "a forced" : "the"} upgrade undoes that${values}${certain ? "" : ", unless the chart now holds the same value"}.`,
          ),
          remedy,
        };
      }
    }
  },
};
