import { fingerprint } from "../kube/json.ts";
import { valueAt } from "../kube/path.ts";
import { code } from "../text/phrases.ts";
import type { Doubt } from "../upgrade/refusal.ts";
import { DOUBTS, type Refusal } from "../upgrade/refusal.ts";
import { mayBeNewer } from "../upgrade/served-apis.ts";
import type { Scenario } from "./model/scenario.ts";
import { changesTo } from "./model/scenario.ts";
import { field, keyIn, named } from "./model/wording.ts";
import type { Rule } from "./rule.ts";

const WAYS_OUT: Record<Refusal["reason"], string> = {
  immutable: "Undo that change, give the object a new name, or delete it just before the deploy.",
  conflict:
    "Put the live value in the chart, drop the field from the chart, or deploy with `--force-conflicts` to overwrite it.",
  "not-owned": "Rename it, delete the existing one, or deploy with `--take-ownership` to adopt it.",
  invalid: "Correct the chart. If the chart does not have the offending field, remove it from the live object first.",
  "wrong-type": "Correct the value. Where text is expected, a number or a boolean needs `quote`.",
  "unknown-field": "Remove the field, or correct its name or indentation.",
  "unknown-value": "Correct the value; letter case counts.",
  duplicate: "Keep one entry.",
  "unserved-api": "Use a version that the cluster serves, or install its definition in an earlier deploy.",
  "stored-api": "Rewrite the stored release with the `helm mapkubeapis` plugin, or install the definition again.",
  pending: "Wait for the running deploy. If none runs, `helm rollback` to the last deployed revision.",
};

function wayOut({ reason, object, path }: Refusal): string {
  if (reason !== "immutable") return WAYS_OUT[reason];
  if (object?.kind === "StatefulSet")
    return "Undo that change, or run `kubectl delete statefulset --cascade=orphan` on it just before the deploy.";
  if (object?.kind === "Job") return "Make the Job a hook, or put `.Release.Revision` in its name.";
  if (object?.kind === "PersistentVolumeClaim") return "Undo that change, or copy the data to a claim of a new name.";
  return path.includes("selector")
    ? "Keep the selector as it is, or give the workload a new name."
    : WAYS_OUT.immutable;
}

function subjectOf({ reason, object, path }: Refusal): string {
  if (!object) return "the release's latest revision";
  if (reason === "stored-api") return `the stored release holds ${named(object)}, whose API ${code(object.apiVersion)}`;
  if (reason === "unserved-api") return `the API ${code(object.apiVersion)} of ${named(object)}`;
  return path.length > 0 ? `${field(path)} of ${named(object)}` : named(object);
}

/** The base render can settle what a snapshot hides, so a doubt may turn into a certainty either way. */
function doubtAbout(refusal: Refusal, scenario: Scenario): Doubt | "certain" | "unfounded" {
  const { object, path, reason, doubt } = refusal;
  if (mayBeNewer(refusal, scenario.deployed)) return "newer-cluster";
  if (doubt !== "incomparable" || reason !== "immutable" || !object) return doubt ?? "certain";
  const changes = changesTo(scenario, object.id).filter((it) => path.every((step, index) => it.path[index] === step));
  if (changes.length === 0) return "unfounded";
  return changes.some(({ certain }) => certain) ? "certain" : doubt;
}

export const upgradeFails: Rule = {
  name: "upgrade-fails",
  finds:
    "An upgrade that Helm or the API server refuses: an immutable field, an apply conflict, an object of another owner, an invalid result, a wrong type, an unserved API, a pending release.",
  severity: "Error. Warning for a removed API where the cluster's version is not known.",
  example: "A label is added to a Deployment's selector.",
  remedy: "Each finding names its own way out.",
  *check(scenario) {
    for (const refusal of scenario.refusals) {
      const { object, path, reason, detail, writer } = refusal;
      const certainty = doubtAbout(refusal, scenario);
      if (certainty === "unfounded") continue;
      const doubt = certainty === "certain" ? undefined : DOUBTS[certainty];
      if (doubt && reason !== "unserved-api") {
        yield { what: `whether ${subjectOf(refusal)} stops the upgrade`, reason: doubt };
        continue;
      }
      yield {
        object,
        path,
        key: keyIn(path),
        writer,
        variant: `${reason} ${reason === "invalid" ? detail : (writer ?? "")}`,
        severity: doubt ? "warning" : "error",
        statement: [reason, detail],
        message: `The upgrade ${doubt ? "may fail" : "fails"}: ${subjectOf(refusal)} ${detail}${doubt ? `, and ${doubt}` : ""}.`,
        remedy: wayOut(refusal),
        // A Job's template that is already refused changes with every version, and is no worse for it.
        fingerprint:
          reason === "immutable" && object?.kind !== "Job" ? fingerprint(valueAt(object?.body, path)) : undefined,
      };
    }
  },
};
