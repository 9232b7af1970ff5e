import type { KubeObject } from "../kube/object.ts";
import type { Path } from "../kube/path.ts";
import { KNOWN_KUBE_VERSION } from "../kube/shape.ts";
import type { FileLine } from "../model/file-line.ts";

/** Why a refusal may not happen after all. */
export const DOUBTS = {
  incomparable: "its old and new values cannot be compared",
  "unread-class": "the storage class was not read",
  "unread-claim": "the claim may not be bound",
  "unread-project": "a patch or a global project may permit it",
  "expired-job": "the finished Job may have been removed by now",
  "unread-hook": "the hook's last object may have been removed by now",
  "unread-definition": "the cluster's definitions were not read",
  "unreadable-schema": "the schema of its definition could not be compiled",
  "near-limit": "our estimate is too close to the limit to be sure",
  "unknown-step": "it is not known how the deploy gets its dependencies",
  "stand-ins": "`lookup` was given stand-ins for the cluster's values",
  "unknown-version": "the cluster's version is not known",
  "newer-cluster": `the cluster is newer than Kubernetes ${KNOWN_KUBE_VERSION}`,
};
export type Doubt = keyof typeof DOUBTS;

/** With one of these, a failure is likely enough for a warning. With any other, it is listed as not checked. */
export const SLIGHT_DOUBTS: readonly Doubt[] = [
  "unread-hook",
  "unread-definition",
  "unread-project",
  "near-limit",
  "unknown-step",
  "stand-ins",
];

/** One reason why Helm or the API server turns an upgrade down. */
export interface Refusal {
  reason:
    | "immutable"
    | "conflict"
    | "not-owned"
    | "invalid"
    | "wrong-type"
    | "unknown-field"
    | "unknown-value"
    | "duplicate"
    | "unserved-api"
    | "stored-api"
    | "undefined-kind"
    | "schema"
    | "stored-version"
    | "too-large"
    | "copy-too-large"
    | "record-too-large"
    | "port-taken"
    | "rendered-twice"
    | "leftover-hook"
    | "not-permitted"
    | "prunes-everything"
    | "forced-server-apply"
    | "stale-lock"
    | "guard"
    | "pending";
  object?: KubeObject;
  path: Path;
  /** Completes a sentence about the field, and holds no value. */
  detail: string;
  /** The other field manager, in a conflict. */
  writer?: string;
  doubt?: Doubt;
  /** For a refusal that concerns no object. */
  file?: FileLine;
}
