import type { DeployerName } from "../../config/repository.ts";
import type { Release } from "../release.ts";
import { ARGO_CD } from "./argocd.ts";
import type { Deployer } from "./deployer.ts";
import { FLUX } from "./flux.ts";
import { HELM } from "./helm.ts";

export const DEPLOYERS: Record<DeployerName, Deployer> = { helm: HELM, flux: FLUX, argocd: ARGO_CD };

export const deployerOf = ({ policy }: Release): Deployer => DEPLOYERS[policy.deployer];
