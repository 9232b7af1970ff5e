import type { KubeObject } from "../kube/object.ts";
import type { Path } from "../kube/path.ts";
import { KNOWN_KUBE_VERSION } from "../kube/shape.ts";

/** Why a refusal may not happen after all. */
export const DOUBTS = {
  incomparable: "its old and new values cannot be compared",
  "unread-class": "the storage class was not read",
  "expired-job": "the finished Job may have been removed by now",
  "unknown-version": "the cluster's version is not known",
  "newer-cluster": `the cluster is newer than Kubernetes ${KNOWN_KUBE_VERSION}`,
};
export type Doubt = keyof typeof DOUBTS;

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
    | "pending";
  object?: KubeObject;
  path: Path;
  /** Completes a sentence about the field, and holds no value. */
  detail: string;
  /** The other field manager, in a conflict. */
  writer?: string;
  doubt?: Doubt;
}
