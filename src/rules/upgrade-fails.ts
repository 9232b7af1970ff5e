import { fingerprint } from "../kube/json.ts";
import { valueAt } from "../kube/path.ts";
import { nodePortsOf } from "../kube/ports.ts";
import { listingOf } from "../kube/selector.ts";
import { deployerOf } from "../model/deployers/registry.ts";
import type { Release } from "../model/release.ts";
import { hasChart } from "../model/release.ts";
import { code, listed, sentences } from "../text/phrases.ts";
import type { Doubt } from "../upgrade/refusal.ts";
import { DOUBTS, type Refusal, SLIGHT_DOUBTS } from "../upgrade/refusal.ts";
import { mayBeNewer } from "../upgrade/served-apis.ts";
import { takenPaths } from "./model/ingress-paths.ts";
import { unmatchedNames } from "./model/random-names.ts";
import type { Scenario } from "./model/scenario.ts";
import { changesTo } from "./model/scenario.ts";
import { field, keyIn, named } from "./model/wording.ts";
import type { Results, Rule } from "./rule.ts";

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
  "undefined-kind": "Apply the definition before the deploy, or add it in an earlier one.",
  schema: "Make it fit the definition.",
  "stored-version": "Keep the version until its objects are migrated and it has left `status.storedVersions`.",
  "too-large": "Split it, or keep the content outside the cluster.",
  "copy-too-large": "Annotate it `argocd.argoproj.io/sync-options: ServerSideApply=true`.",
  "record-too-large": "List what the templates do not need in `.helmignore`, or split the release.",
  "port-taken": "Choose another node port, or free this one in an earlier deploy.",
  "rendered-twice": "Render it once, or give one of them another name.",
  "leftover-hook": "Add `before-hook-creation` to its `helm.sh/hook-delete-policy`.",
  "not-permitted": "Permit it in the AppProject, or deploy it through another Application.",
  "prunes-everything": "If everything is meant to go, set `automated.allowEmpty`, or remove the Application.",
  "forced-server-apply": "Take out `Force=true`, or add `Replace=true` or `ServerSideApply=false` beside it.",
  "stale-lock": "Run `helm dependency update`, and commit Chart.lock.",
  guard: "Supply the value that the chart asks for, or add the key to the live object first.",
  pending: "Wait for the running deploy. If none runs, `helm rollback` to the last deployed revision.",
};

function wayOut({ reason, object, path }: Refusal, release: Release): string {
  const isByKubectl = release.policy.deployer === "kubectl";
  if (reason === "copy-too-large" && isByKubectl) return "Apply it with `--server-side`.";
  if (reason !== "immutable") return WAYS_OUT[reason];
  if (object?.kind === "StatefulSet")
    return "Undo that change, or run `kubectl delete statefulset --cascade=orphan` on it just before the deploy.";
  if (object?.kind === "Job" && (isByKubectl || !hasChart(release)))
    return "Give the Job a new name, or delete it just before the deploy.";
  if (object?.kind === "Job") return "Make the Job a hook, or put `.Release.Revision` in its name.";
  if (object?.kind === "PersistentVolumeClaim") return "Undo that change, or copy the data to a claim of a new name.";
  return path.includes("selector")
    ? "Keep the selector as it is, or give the workload a new name."
    : WAYS_OUT.immutable;
}

const WHOLES: Partial<Record<Refusal["reason"], string>> = {
  pending: "the release's latest revision",
  "record-too-large": "the release's record",
  "prunes-everything": "the Application",
};

export function subjectOf({ reason, object, path }: Refusal): string {
  if (!object) return WHOLES[reason] ?? "the chart";
  if (reason === "stored-api") return `the stored release holds ${named(object)}, whose API ${code(object.apiVersion)}`;
  if (reason === "unserved-api" || reason === "undefined-kind")
    return `the API ${code(object.apiVersion)} of ${named(object)}`;
  return path.length > 0 ? `${field(path)} of ${named(object)}` : named(object);
}

function describe(refusal: Refusal, doubt: string | undefined): string {
  const cause = `${subjectOf(refusal)} ${refusal.detail}`;
  if (!doubt) return `The upgrade fails: ${cause}.`;
  return `The upgrade may fail: ${cause}, ${refusal.reason === "unserved-api" ? "and" : "though"} ${doubt}.`;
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

/** A node port that another namespace holds is seen only with a list of all Services. */
function* unseenNodePorts({ rendered, before, listed: listings }: Scenario): Results {
  const wanted = [...rendered.values()].flatMap(nodePortsOf);
  const held = wanted.length > 0 ? [...before.values()].flatMap(nodePortsOf) : [];
  const unseen = wanted.filter(
    (port) => !held.includes(port) && !listings.has(listingOf("Service", "*", String(port))),
  );
  if (unseen.length === 0) return;
  yield {
    what: `whether node port ${listed(unseen.map(String))} is free`,
    reason: "not every Service of the cluster was read",
  };
}

export const upgradeFails: Rule = {
  name: "upgrade-fails",
  finds:
    "An upgrade that Helm or the API server refuses: an immutable field, an apply conflict, an object of another owner, an invalid result, a wrong type, an unserved or undefined API, a custom resource outside its schema, a dropped stored version, a size limit, a name or label past its limit, a taken node port, a host and path that ingress-nginx finds taken, an object rendered twice, an invalid or leftover hook, a Chart.lock out of step, a guard on `lookup`, a pending release.",
  severity: "Error. Warning where it rests on something that was not read, such as the cluster's version.",
  example: "A label is added to a Deployment's selector.",
  remedy: "Each finding names its own way out.",
  errorsMean: "fails",
  *check(scenario) {
    yield* unseenNodePorts(scenario);
    yield* takenPaths(scenario);
    yield* unmatchedNames(scenario.randomNames, "upgrade");
    for (const refusal of scenario.refusals) {
      const { object, path, reason, detail, writer, file } = refusal;
      const certainty = doubtAbout(refusal, scenario);
      if (certainty === "unfounded") continue;
      const doubt = certainty === "certain" ? undefined : DOUBTS[certainty];
      const isLikely = certainty === "certain" || reason === "unserved-api" || SLIGHT_DOUBTS.includes(certainty);
      if (doubt && !isLikely) {
        yield { what: `whether ${subjectOf(refusal)} stops the upgrade`, reason: doubt };
        continue;
      }
      yield {
        object,
        path,
        key: keyIn(path),
        writer,
        file,
        variant: `${reason} ${reason === "invalid" ? detail : (writer ?? "")}`,
        severity: doubt ? "warning" : "error",
        statement: [reason, detail],
        message: sentences(describe(refusal, doubt), deployerOf(scenario.release).afterRefusal),
        remedy: wayOut(refusal, scenario.release),
        // A Job's template that is already refused changes with every version, and is no worse for it.
        fingerprint:
          reason === "immutable" && object?.kind !== "Job" ? fingerprint(valueAt(object?.body, path)) : undefined,
      };
    }
  },
};
