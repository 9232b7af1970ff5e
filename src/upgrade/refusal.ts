import type { KubeObject } from "../kube/object.ts";
import type { Path } from "../kube/path.ts";

export type ApplyMethod = "client" | "server" | "server-force";

export const INCOMPARABLE = "its old and new values cannot be compared";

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
  /** Why this may not happen after all. */
  doubt?: string;
}
