// Makes the saved prediction of the predicted deploys.

import { randomBytes } from "node:crypto";
import { objectDifferences } from "../kube/difference.ts";
import { leavesOf } from "../kube/json.ts";
import { SecretFinder } from "../kube/mask.ts";
import type { KubeObject } from "../kube/object.ts";
import { indexById } from "../kube/object.ts";
import { formatPath } from "../kube/path.ts";
import { addressOf } from "../model/awaited-deploy.ts";
import { deployerOf } from "../model/deployers/registry.ts";
import { withNamedStandIns } from "../model/stand-in.ts";
import type { Outcome } from "../pipeline/outcome.ts";
import { twinsOf } from "../producers/as-deployed/twins.ts";
import { withHooks } from "../producers/output.ts";
import type { ReviewReport } from "../report/report.ts";
import { changesTo } from "../rules/model/scenario.ts";
import type { GivenValues } from "./given.ts";
import { SUPPLIED } from "./given.ts";
import type { SavedObject, SavedPrediction, SavedRelease } from "./prediction-file.ts";
import type { Secrecy } from "./saved-fields.ts";
import { savedFields, savedLeaf } from "./saved-fields.ts";
import { digestOf, UNTOLD } from "./saved-values.ts";

function savedRef(
  object: KubeObject,
  { head, scenario: { release } }: Outcome,
  { given, salt }: Secrecy,
): Omit<SavedObject, "fate"> {
  const { apiVersion, kind, namespace, name } = object;
  const asPattern = (text: string): string => given.hide(withNamedStandIns(text)).replaceAll(SUPPLIED, "*");
  const ref = {
    apiVersion,
    kind,
    namespace: namespace === release.id.namespace ? namespace : asPattern(namespace),
    name,
  };
  const isGenerated = name.endsWith("generated") && !head.objects.some(({ id }) => id === object.id);
  const known = withNamedStandIns(isGenerated ? name.replace(/generated$/, SUPPLIED) : name);
  const pattern = asPattern(known);
  if (pattern === name && ref.namespace === namespace) return ref;
  return { ...ref, name: pattern, isPattern: true, nameDigest: known === name ? digestOf(name, salt) : undefined };
}

function savedObjects(outcome: Outcome, secrecy: Secrecy): SavedObject[] {
  const { scenario, head } = outcome;
  const { release, rendered, uncertain, deployed } = scenario;
  const renders = indexById(head.objects);
  const twins = twinsOf(head.objects, head.variant ?? head.objects);
  const ids = new Set([...rendered.keys(), ...deployed.stored.keys(), ...uncertain]);
  return [...ids].flatMap((id): SavedObject[] => {
    const [before, after, proposed] = [scenario.before.get(id), scenario.after.get(id), rendered.get(id)];
    const object = after ?? before;
    if (!object) return [];
    const ref = savedRef(object, outcome, secrecy);
    if (uncertain.has(id)) return [{ ...ref, fate: "uncertain" }];
    if (!after || !proposed) return [{ ...ref, fate: after ? "kept" : "deleted" }];
    const own = renders.get(id);
    const fields = savedFields(
      release,
      {
        before,
        after,
        proposed,
        installed: scenario.installed(proposed),
        renders: [own, own && (twins.get(own) ?? own)],
      },
      secrecy,
    );
    const removed = before ? objectDifferences(before, after).filter((it) => it.after === undefined) : [];
    const removes = removed.map(({ path }) => secrecy.given.hide(formatPath(path)));
    return [{ ...ref, fate: "applied", fields, removes: removes.length > 0 ? removes : undefined }];
  });
}

/** Whether the objects will show that the deploy took place. */
function changesOf({ scenario }: Outcome, secrecy: Secrecy): "none" | "hidden" | "visible" {
  const { before, after, rendered } = scenario;
  const comesOrGoes = [...rendered.keys(), ...before.keys()].some((id) => before.has(id) !== after.has(id));
  const changes = [...rendered.keys()].flatMap((id) => changesTo(scenario, id)).filter(({ certain }) => certain);
  const isVisible = changes.some(
    ({ path, before: old, after: next }) =>
      old === undefined ||
      next === undefined ||
      [...leavesOf(next)].some((leaf) => savedLeaf(leaf, path, secrecy) !== UNTOLD),
  );
  if (comesOrGoes || isVisible) return "visible";
  return changes.length > 0 ? "hidden" : "none";
}

function savedRelease(outcome: Outcome, secrecy: Secrecy): SavedRelease {
  const { release } = outcome.scenario;
  const { state, runsByHand } = deployerOf(release);
  const changes = changesOf(outcome, secrecy);
  // These tools leave a release alone if nothing in it changes.
  const mayIdle = !runsByHand || /terraform|helmfile/i.test(release.source.definition.tool ?? "");
  const isRevised = state === "helm-record" && (changes !== "none" || !mayIdle);
  const afterRevision = isRevised ? outcome.state.stored?.latest?.revision : undefined;
  return {
    ...addressOf(release),
    afterRevision,
    changesOnlyHidden: (changes === "hidden" && afterRevision === undefined) || undefined,
    objects: savedObjects(outcome, secrecy),
  };
}

/** `report` has the given values hidden already. */
export function predictionOf(
  outcomes: Outcome[],
  report: Pick<ReviewReport, "errors" | "notChecked">,
  given: GivenValues,
): SavedPrediction {
  const secrets = new SecretFinder(outcomes.flatMap(({ manifest }) => withHooks(manifest)));
  const salt = randomBytes(16).toString("hex");
  const unchecked = report.notChecked.filter(({ rulesOutSuccess }) => rulesOutSuccess);
  return {
    takenAt: new Date().toISOString(),
    salt,
    gaps: [
      ...report.errors.map(({ release, message }) => ({ release, what: "the prediction", reason: message })),
      ...unchecked.map(({ release, what, reason }) => ({ release, what, reason })),
    ],
    releases: outcomes.map((outcome) => savedRelease(outcome, { given, secrets, salt })),
  };
}
