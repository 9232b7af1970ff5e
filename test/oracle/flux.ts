// Starts Flux's controllers, and tells when they are done with a commit.
import { delimiter } from "node:path";
import { freePort } from "../../scripts/free-port.ts";
import { temporaryFolder } from "../support/repository.ts";
import { DEFINITIONS, titleOf } from "./kinds.ts";

const REQUESTED_AT = "reconcile.fluxcd.io/requestedAt";
const ORDER = DEFINITIONS.flux.map(({ kind }) => kind);
const PASSING_REASONS = /^(Progressing|DependencyNotReady|UninstallSucceeded)/;

async function start({ run, setting, installCrds }) {
  await installCrds(setting("FLUX_CRDS").split(delimiter));
  // A failure is recorded at its first try, so later ones would only cost time.
  const common = ["--metrics-addr=0", "--health-addr=0", "--concurrent=4", "--min-retry-delay=20s"];
  const storage = `127.0.0.1:${await freePort()}`;
  const storageFlags = [`--storage-addr=${storage}`, `--storage-adv-addr=${storage}`];
  run("source", setting("SOURCE_CONTROLLER_BIN"), [...common, ...storageFlags, `--storage-path=${temporaryFolder()}`]);
  run("kustomize", setting("KUSTOMIZE_CONTROLLER_BIN"), [...common, "--no-remote-bases"]);
  run("helm", setting("HELM_CONTROLLER_BIN"), common);
}

const conditionOf = ({ status }, type) => status?.conditions?.find((condition) => condition.type === type);
const isActive = ({ kind, spec }) => ORDER.includes(kind) && !spec.suspend;
const hasFailed = (object) => conditionOf(object, "Ready")?.status === "False";

function isDone(object, all) {
  const { metadata, status } = object;
  const ready = conditionOf(object, "Ready");
  if (status?.lastHandledReconcileAt !== metadata.annotations?.[REQUESTED_AT]) return false;
  if (ready?.observedGeneration !== metadata.generation || ready.status === "Unknown") return false;
  if (ready.status === "True") return !conditionOf(object, "Reconciling");
  if (/NotReady$/.test(ready.reason)) return all.some((other) => other !== object && hasFailed(other));
  return !PASSING_REASONS.test(ready.reason);
}

/** Asks one object after another to reconcile, parents first, as their intervals would in time. */
async function advance(cluster, objects, asked) {
  const active = objects.filter(isActive).sort((a, b) => ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind));
  for (const object of active) {
    const { uid, annotations } = object.metadata;
    if (!asked.has(uid)) {
      asked.set(uid, new Date().toISOString());
      await cluster.merge(object, { metadata: { annotations: { [REQUESTED_AT]: asked.get(uid) } } });
    }
    if (annotations?.[REQUESTED_AT] !== asked.get(uid) || !isDone(object, active)) return object;
  }
  return undefined;
}

function outcomeOf(objects) {
  const failed = objects.filter((object) => isActive(object) && hasFailed(object));
  const errors = failed.map((object) => `${titleOf(object)}: ${conditionOf(object, "Ready").message}`);
  return { outcome: errors.length > 0 ? "fails" : "succeeds", errors };
}

export const flux = { start, advance, outcomeOf };
