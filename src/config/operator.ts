import * as z from "zod";
import { parseConfigFile } from "./document.ts";
import { matchesAny } from "./glob.ts";

const positive = (fallback: number) => z.number().positive().default(fallback);
const patterns = z.array(z.string().min(1));

const limitsSchema = z.strictObject({
  renderSeconds: positive(30),
  renderMemoryMiB: positive(1024),
  outputMiB: positive(32),
  objects: positive(10_000),
  chartMiB: positive(100),
  chartFiles: positive(10_000),
  yamlDepth: positive(100),
  yamlNodes: positive(2_000_000),
  releaseMiB: positive(64),
  indexMiB: positive(64),
  chartCacheMiB: positive(512),
  /** The clones that the App keeps between reviews. */
  gitCacheMiB: positive(2048),
  webhookMiB: positive(25),
  clusterSeconds: positive(15),
  reviewSeconds: positive(600),
  reviewMemoryMiB: positive(1536),
  /** Extra renders that one release may spend on finding dead values. */
  deadValueRenders: z.number().int().min(0).default(12),
  /** Untouched environments rendered to compare with one application's touched ones. */
  peerRenders: z.number().int().min(0).default(30),
});

const grantSchema = z.strictObject({
  repositories: patterns,
  namespaces: patterns,
  clusterScoped: z.boolean().default(false),
});

const clusterSchema = z.strictObject({
  /** Without it, the pod's own service account is used. */
  context: z.string().optional(),
  kubeconfig: z.string().optional(),
  /** Kinds that are not read; the stored object stands in for them. */
  excludeKinds: patterns.default([]),
  grants: z.array(grantSchema).default([]),
});

const chartAddress = z.string().regex(/^(https?|oci):\/\//, "expected an https:// or oci:// address");

const registryHost = z
  .string()
  .regex(
    /^([\w.-]+|\[[\da-f:]+\])(:\d+)?$/i,
    "expected a registry's host, such as ghcr.io, with no scheme, path or pattern",
  );

const chartRepositorySchema = z.strictObject({
  url: chartAddress,
  /** The address to use in place of `url`. The other fields then apply to it. */
  mirror: chartAddress.optional(),
  /** The name by which a Chart.yaml may say `@name`. */
  name: z.string().optional(),
  username: z.string().optional(),
  passwordEnv: z.string().optional(),
  /** Offer what `helm registry login` stored, or what Docker's credential helper gives. */
  registryLogin: z.boolean().default(false),
  /** An OCI registry without TLS. */
  plainHttp: z.boolean().default(false),
  repositories: patterns.default(["*"]),
});

const gitRepositorySchema = z.strictObject({
  url: z.string().regex(/^https?:\/\//, "expected an https:// address"),
  tokenEnv: z.string().optional(),
  repositories: patterns.default(["*"]),
});

export const operatorSettingsSchema = z.strictObject({
  clusters: z.record(z.string(), clusterSchema).default({}),
  chartRepositories: z.array(chartRepositorySchema).default([]),
  /** Other git repositories from which charts and values may be read. */
  gitRepositories: z.array(gitRepositorySchema).default([]),
  /** The registries that may be asked whether an image exists. */
  verifyImages: z.array(registryHost).default([]),
  trustedBots: patterns.default([]),
  limits: limitsSchema.prefault({}),
  queue: z
    .strictObject({
      concurrency: z.number().int().positive().default(4),
      sweepSeconds: positive(300),
      debounceSeconds: z.number().min(0).default(30),
      drainSeconds: positive(25),
      retrySeconds: positive(1),
      writesPerMinute: positive(75),
    })
    .prefault({}),
});

export type OperatorSettings = z.output<typeof operatorSettingsSchema>;
export type Limits = z.output<typeof limitsSchema>;
export type ChartRepository = z.output<typeof chartRepositorySchema>;

export type GitRepositorySetting = z.output<typeof gitRepositorySchema>;

export const MIB = 2 ** 20;

export function parseOperatorSettings(source: string, file: string): OperatorSettings {
  return parseConfigFile(source, file, operatorSettingsSchema);
}

/** How to reach one cluster, and what may be read there. */
export interface ClusterAccess {
  context?: string;
  kubeconfig?: string;
  excludeKinds: string[];
  namespaces: string[];
  clusterScoped: boolean;
}

/** What the operator lets this repository read in a cluster. The default is nothing. */
export function accessFor(settings: OperatorSettings, cluster: string, repository: string): ClusterAccess | undefined {
  const { grants = [], ...connection } = (Object.hasOwn(settings.clusters, cluster) && settings.clusters[cluster]) || {
    excludeKinds: [],
  };
  const granted = grants.filter((grant) => namesRepository(grant.repositories, repository));
  if (granted.length === 0) return undefined;
  const namespaces = granted.flatMap((grant) => grant.namespaces);
  return { ...connection, namespaces, clusterScoped: granted.some((grant) => grant.clusterScoped) };
}

export function namesRepository(repositories: string[], repository: string): boolean {
  return matchesAny(
    repositories.map((pattern) => pattern.toLowerCase()),
    repository.toLowerCase(),
  );
}
