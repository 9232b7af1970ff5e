// What is kept of a prediction, to find its release again after the deploy.

import * as z from "zod";
import { deployerSchema } from "../config/repository.ts";
import type { Release } from "./release.ts";
import { hasChart } from "./release.ts";

export const objectRefSchema = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  namespace: z.string(),
  name: z.string(),
});

/** As much of a release as it takes to find its deployer's record. */
export const releaseAddressSchema = z.object({
  name: z.string(),
  namespace: z.string(),
  environment: z.string().optional(),
  deployer: deployerSchema,
  hasChart: z.boolean(),
  context: z.string().optional(),
  /** The Application, HelmRelease or Kustomization. */
  definition: objectRefSchema.omit({ apiVersion: true }).optional(),
  storageNamespace: z.string().optional(),
  fieldManager: z.string().optional(),
  /** Set where the deploy must leave a later revision than this. */
  afterRevision: z.number().optional(),
});
export type ReleaseAddress = z.infer<typeof releaseAddressSchema>;

export function addressOf(release: Release): ReleaseAddress {
  const { id, policy, source } = release;
  return {
    ...id,
    deployer: policy.deployer,
    hasChart: hasChart(release),
    context: [policy.live, policy.stored].find((it) => it?.kind === "cluster")?.name,
    definition: source.definition.object,
    storageNamespace: policy.storageNamespace,
    fieldManager: source.options.kubectl?.fieldManager,
  };
}

/** Only a failure can still be followed by something else. */
const deployResultSchema = z.object({
  state: z.enum(["as-predicted", "differs", "cannot-tell", "failed"]),
  text: z.string(),
});
export type DeployResult = z.infer<typeof deployResultSchema>;

/** The deploy of one release, which a pull request's comment waits for. */
export const awaitedDeploySchema = releaseAddressSchema.extend({
  /** The paths of the values that the review took the deploy to pass. */
  supplied: z.array(z.array(z.string())),
  /** What the review said that the deploy deletes. */
  deleted: z.array(objectRefSchema),
  /** For a deployer that keeps no list: objects by which its deploy shows. */
  applied: z.array(objectRefSchema),
  result: deployResultSchema.optional(),
});
export type AwaitedDeploy = z.infer<typeof awaitedDeploySchema>;

export const isAwaited = ({ result }: AwaitedDeploy): boolean => !result || result.state === "failed";
