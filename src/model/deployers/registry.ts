import type { DeployerName } from "../../config/repository.ts";
import type { Release } from "../release.ts";
import { ARGO_CD } from "./argocd.ts";
import type { Deployer } from "./deployer.ts";
import { FLUX } from "./flux.ts";
import { FLUX_KUSTOMIZE } from "./flux-kustomize.ts";
import { HELM } from "./helm.ts";
import { KUBECTL } from "./kubectl.ts";

/** Flux has one controller for charts, and another for plain objects. */
export type DeployerKey = DeployerName | "flux-kustomize";

export const DEPLOYERS: Record<DeployerKey, Deployer> = {
  helm: HELM,
  flux: FLUX,
  "flux-kustomize": FLUX_KUSTOMIZE,
  argocd: ARGO_CD,
  kubectl: KUBECTL,
};

export function deployerKeyOf({ policy, source }: Release): DeployerKey {
  return policy.deployer === "flux" && source.manifests ? "flux-kustomize" : policy.deployer;
}

export const deployerOf = (release: Release): Deployer => DEPLOYERS[deployerKeyOf(release)];
