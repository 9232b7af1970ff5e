import { accessChanges } from "./access-changes/rule.ts";
import { AUDIT_ONLY } from "./audit-only.ts";
import { blankValue } from "./blank-value/rule.ts";
import { blocksDrain } from "./blocks-drain.ts";
import { brokenRoute } from "./broken-route/rule.ts";
import { dataDetached } from "./data-detached.ts";
import { deadValue } from "./dead-value.ts";
import { definitionRefused } from "./definition-refused.ts";
import { downtime } from "./downtime.ts";
import { envCollision } from "./env-collision.ts";
import { envContract } from "./env-contract.ts";
import { envDuplicate } from "./env-duplicate.ts";
import { envShadow } from "./env-shadow.ts";
import { handEditReverted } from "./hand-edit-reverted.ts";
import { inertProbeDelay } from "./inert-probe-delay.ts";
import { leftBehind } from "./left-behind.ts";
import { mangledValue } from "./mangled-value.ts";
import { missingReference } from "./missing-reference.ts";
import { notDeployed } from "./not-deployed.ts";
import { pendingDeletion } from "./pending-deletion/rule.ts";
import { plaintextCredential } from "./plaintext-credential.ts";
import { probeDeadline } from "./probe-deadline.ts";
import { releaseChanged } from "./release-changed.ts";
import { renderFails } from "./render-fails.ts";
import { replicasReset } from "./replicas-reset.ts";
import { rolloutStalls } from "./rollout-stalls/rule.ts";
import type { Rule } from "./rule.ts";
import { secretRotates } from "./secret-rotates.ts";
import { staleDependency } from "./stale-dependency.ts";
import { stalePods } from "./stale-pods.ts";
import { upgradeFails } from "./upgrade-fails.ts";
import { variantDrift } from "./variant-drift/rule.ts";
import { versionJump } from "./version-jump/rule.ts";

/** In the order in which findings of one severity are shown. */
export const RULES: readonly Rule[] = [
  renderFails,
  definitionRefused,
  upgradeFails,
  pendingDeletion,
  dataDetached,
  versionJump,
  rolloutStalls,
  brokenRoute,
  downtime,
  accessChanges,
  secretRotates,
  leftBehind,
  envCollision,
  envShadow,
  envDuplicate,
  probeDeadline,
  inertProbeDelay,
  handEditReverted,
  replicasReset,
  missingReference,
  stalePods,
  blocksDrain,
  deadValue,
  mangledValue,
  blankValue,
  envContract,
  plaintextCredential,
  variantDrift,
  staleDependency,
  releaseChanged,
  notDeployed,
  ...AUDIT_ONLY,
];
