import type { JsonMap } from "../kube/json.ts";
import type { KubeObject, Objects } from "../kube/object.ts";
import type { ReleaseName } from "../model/deployers/deployer.ts";
import type { DeployerKey } from "../model/deployers/registry.ts";
import type { ApplyMethod, DeployOptions } from "../model/options.ts";
import type { Refusal } from "./refusal.ts";
import type { ClusterApis } from "./served-apis.ts";

/** Everything that an upgrade starts from. */
export interface Deployed extends ClusterApis {
  release: ReleaseName;
  deployer: DeployerKey;
  options?: DeployOptions;
  apply: ApplyMethod;
  /** Where it is known. A client-side upgrade is otherwise taken to be Helm 3's. */
  helm?: 3 | 4;
  stored: Objects;
  storedHooks?: readonly KubeObject[];
  /** Without it, the stored objects stand in, as the server would have defaulted them. */
  live?: Objects;
  /** Objects that `live` says nothing about. The stored object stands in for each. */
  unread?: (id: string) => boolean;
  /** The status of the latest revision. */
  status?: string;
  /** Without it, custom resources are checked for their types only. */
  checkSchema?: SchemaCheck;
}

export type SchemaCheck = (
  schema: unknown,
  bodies: { rendered: JsonMap; merged: JsonMap; current?: JsonMap },
) => Refusal[];
