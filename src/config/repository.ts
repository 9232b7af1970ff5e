import * as z from "zod";
import { parsePath } from "../kube/path.ts";
import { parseConfigFile } from "./document.ts";
import { matchesName } from "./glob.ts";
import { placeholderFaults } from "./placeholders.ts";
import { RISKS } from "./risk.ts";

export const CONFIG_FILES = [".github/chart-drift.yml", ".github/chart-drift.yaml"] as const;

export const RULE_NAMES = [
  "render-fails",
  "definition-refused",
  "upgrade-fails",
  "pending-deletion",
  "data-detached",
  "version-jump",
  "rollout-stalls",
  "broken-route",
  "downtime",
  "access-changes",
  "secret-rotates",
  "left-behind",
  "env-collision",
  "env-shadow",
  "env-duplicate",
  "probe-deadline",
  "inert-probe-delay",
  "hand-edit-reverted",
  "replicas-reset",
  "missing-reference",
  "stale-pods",
  "blocks-drain",
  "dead-value",
  "mangled-value",
  "blank-value",
  "env-contract",
  "plaintext-credential",
  "variant-drift",
  "stale-dependency",
  "release-changed",
  "not-deployed",
  "cluster-only",
  "chart-only",
  "differs",
] as const;
export type RuleName = (typeof RULE_NAMES)[number];

export const CHANGE_CLASSES = [
  "admission",
  "data-availability",
  "resource-protection",
  "process-lifecycle",
  "observability",
  "capacity",
] as const;
export type ChangeClass = (typeof CHANGE_CLASSES)[number];

const text = z.string().min(1, "expected some text");
const texts = z.union([text.transform((one) => [one]), z.array(text)], "expected text or a list of text");
const scalar = z.union([z.string(), z.number(), z.boolean()], "expected text, a number or a boolean");
const amount = z.union([z.string(), z.number()], "expected a number or a quantity");
const version = z.string("expected a version in quotes").min(1);
const fieldPath = text.refine(parsePath, "expected a field path, such as spec.template.spec.containers[*].image");
const reason = z.string("expected a reason").trim().min(1, "expected a reason");

export const deployerSchema = z.enum(["helm", "argocd", "flux", "kubectl"]);
export type DeployerName = z.output<typeof deployerSchema>;

export const applySchema = z.enum(["client", "server", "server-force"]);
export const kubeVersionSchema = version.regex(
  /^v?\d+\.\d+(\.\d+)?([-+][\w.+-]+)?$/,
  "expected a version such as 1.34",
);

export const DEFAULT_MAX_AGE_DAYS = 14;

const deployedSchema = z
  .strictObject({
    cluster: text.optional().describe("A cluster that the operator has granted to this repository"),
    ref: text.optional().describe("The git ref that is deployed; it is rendered"),
    file: text.optional().describe("A manifest or a snapshot kept in git"),
    branch: text.optional().describe("The branch that holds `file`"),
    repository: text
      .regex(/^[\w.-]+\/[\w.-]+$/, "expected owner/name")
      .optional()
      .describe("The repository that holds `file`"),
    maxAgeDays: z
      .number("expected a number of days")
      .positive("expected more than 0 days")
      .optional()
      .describe(`A snapshot that is older is neutral at best; by default ${DEFAULT_MAX_AGE_DAYS}`),
  })
  .refine((it) => [it.cluster, it.ref, it.file].filter(Boolean).length === 1, "expected one of cluster, file and ref")
  .refine((it) => it.file || !(it.branch || it.repository), "branch and repository go with file");

const envContractSchema = z.strictObject({
  prefixes: texts.default([]).describe("A variable with one of these prefixes must be known"),
  schema: text.optional().describe("A JSON Schema whose properties are the variables"),
  allowed: texts.default([]),
  required: texts.default([]),
  forbidden: z
    .array(z.strictObject({ names: texts, environments: texts.default(["*"]), reason: reason.optional() }))
    .default([]),
  containers: texts.optional().describe("The containers that run the application"),
});

const suppliedSchema = z
  .union([texts, z.record(z.string(), scalar.optional())], "expected a list of paths, or a mapping of paths to samples")
  .transform((stated): { path: string; sample?: z.output<typeof scalar> }[] =>
    Array.isArray(stated)
      ? stated.map((path) => ({ path }))
      : Object.entries(stated).map(([path, sample]) => ({ path, sample })),
  );

const releaseSchema = z
  .strictObject({
    name: text.optional().describe("The release; by default its folder's name"),
    namespace: text.optional(),
    environment: text.optional(),
    environments: texts.optional().describe("One release for each; fills {environment}"),
    group: text.optional().describe("Releases that should move together; by default the environment's first word"),
    chart: text.optional().describe("A folder, which may hold * or {name}; or a chart's name in `repository`"),
    manifests: texts
      .optional()
      .describe("Files, folders or one kustomization, in place of `chart`; they may hold * or placeholders"),
    repository: text.regex(/^(https?|oci):\/\//, "expected an https:// or oci:// address").optional(),
    version: version.optional(),
    from: texts
      .optional()
      .describe("The Argo CD, Flux, helmfile or script files, or their folders, that define the releases"),
    values: texts.default([]),
    set: z.record(z.string(), scalar).default({}),
    supplied: suppliedSchema
      .default([])
      .describe("Paths of values that the deploy passes, or a mapping of them to samples"),
    kubeVersion: kubeVersionSchema.optional(),
    apiVersions: texts.default([]),
    helm: z.literal([3, 4]).optional(),
    apply: applySchema.optional(),
    deployer: deployerSchema.optional().describe("By default helm for a chart, and kubectl for manifests"),
    storageNamespace: text
      .optional()
      .describe("Where Helm's record, Argo CD's Application or Flux's Kustomization lies"),
    deployed: deployedSchema.optional(),
    always: z.boolean().optional().describe("Every merge deploys it, so every pull request reviews it"),
    env: envContractSchema.optional(),
  })
  .refine((it) => it.manifests || !it.chart !== !it.from, "expected either chart or from, or manifests")
  .refine(
    (it) => !it.manifests || !(it.chart || it.from),
    "expected manifests in place of chart or from, not beside it",
  )
  .refine(
    (it) =>
      !it.manifests ||
      !(it.repository || it.helm || [it.values, it.set, it.supplied].some((of) => Object.keys(of).length > 0)),
    "values, set, supplied, repository and helm are for a chart, and do not go with manifests",
  )
  .refine((it) => !it.manifests || it.deployer !== "helm", "the deployer of manifests is kubectl, argocd or flux")
  .refine((it) => !(it.environment && it.environments), "expected environment or environments, not both")
  .refine((it) => !it.repository === !it.version, "repository and version go together")
  .superRefine((entry, context) => {
    for (const { path, message } of placeholderFaults(entry)) context.addIssue({ code: "custom", path, message });
  });

const ignoreSchema = z.strictObject({
  rule: text,
  release: text.optional(),
  environment: text.optional(),
  object: text.optional().describe("Kind/name"),
  key: text.optional(),
  path: text.optional(),
  reason,
});

const intentSchema = z
  .strictObject({
    reason,
    releases: texts.default(["*"]),
    environments: texts.optional().describe("Environments or groups; by default all"),
    object: text.describe("Kind/name"),
    path: fieldPath.optional(),
    same: z.literal(true).optional(),
    equals: scalar.optional(),
    atLeast: amount.optional(),
    atMost: amount.optional(),
    present: z.boolean().optional(),
    changesWith: z.strictObject({ object: text.optional(), path: fieldPath }).optional(),
  })
  .refine(
    (it) => [it.same, it.equals, it.atLeast, it.atMost, it.present, it.changesWith].some((test) => test !== undefined),
    "expected one of same, equals, atLeast, atMost, present and changesWith",
  )
  .refine((it) => it.path || it.present !== undefined, "expected a path");

const ruleName = text.refine(
  (pattern) => RULE_NAMES.some((name) => matchesName(pattern, name)),
  "expected the name of a rule",
);
const approver = text
  .regex(/^@?[\w-]+(\/[\w.-]+)?$/, 'expected a login, or a team such as "@acme/platform"')
  .transform((name) => name.replace(/^@/, ""));

const acknowledgeSchema = z.strictObject({
  environments: texts
    .pipe(z.array(text).min(1, "expected at least one"))
    .optional()
    .describe("Environments or groups; by default all"),
  rules: texts.pipe(z.array(ruleName).min(1, "expected at least one")).optional().describe("By default all"),
  by: texts
    .pipe(z.array(approver))
    .optional()
    .describe("Logins and @organization/team; by default anyone with write access"),
  author: z.boolean().default(true).describe("Whether the pull request's own author may"),
});

const deployerVersion = version
  .regex(/^v?\d+\.\d+(\.\d+)?$/, 'expected a version such as "2.8"')
  .transform((stated) => stated.replace(/^v/, "").split(".", 2).join("."));

export const repositoryConfigSchema = z.strictObject({
  extends: text
    .regex(/^[\w-]+\/(?!\.+$)[\w.-]+$/, "expected owner/name")
    .transform((name) => name.toLowerCase())
    .optional()
    .describe("A repository whose configuration lies below this one. Mappings merge, and lists replace"),
  mode: z.enum(["enforce", "observe"]).default("enforce").describe("With observe, what would fail is neutral"),
  unread: z
    .enum(["neutral", "block"])
    .default("neutral")
    .describe("What a changed file that was not read does to the check"),
  acknowledge: z
    .array(acknowledgeSchema)
    .default([])
    .describe("Who may accept a finding. The first entry that matches decides"),
  releases: z.array(releaseSchema).optional().describe("Without it, releases are discovered"),
  unrelated: texts.default([]).describe("Files and folders that are never an input of a deploy"),
  deployers: z
    .strictObject({ flux: deployerVersion.optional(), argocd: deployerVersion.optional() })
    .default({})
    .describe("The versions that deploy; by default what the repository installs, else the newest"),
  hold: z
    .strictObject({
      authors: texts.refine((logins) => logins.length > 0, "expected a login").describe("Logins, which may hold *"),
      above: z.enum(RISKS).exclude(["blocked"]).default("routine").describe("The highest risk that passes"),
    })
    .optional()
    .describe("These authors' riskier pull requests wait for a maintainer's /drift"),
  rules: z.partialRecord(z.enum(RULE_NAMES), z.enum(["error", "warning", "notice", "off"])).default({}),
  diff: z
    .strictObject({
      inlineEnv: z.enum(["hide", "show"]).default("hide").describe("Whether the diff shows committed env values"),
    })
    .prefault({}),
  ignore: z.array(ignoreSchema).default([]),
  intent: z.array(intentSchema).default([]),
  classes: z
    .partialRecord(z.enum(CHANGE_CLASSES), texts)
    .default({})
    .describe("Patterns of env names, by class of change"),
  writers: z
    .record(z.string(), z.enum(["person", "deployer", "controller"]))
    .default({})
    .describe("More field managers, by pattern"),
  audit: z
    .strictObject({
      enabled: z.boolean().default(false),
      everyHours: z.number().int().min(1).default(24),
      allowPublic: z.boolean().default(false).describe("Post the audit although the repository is public"),
    })
    .prefault({}),
});

export type RepositoryConfig = z.output<typeof repositoryConfigSchema>;
export type ReleaseEntry = z.output<typeof releaseSchema>;
export type IgnoreEntry = z.output<typeof ignoreSchema>;
export type AcknowledgeEntry = z.output<typeof acknowledgeSchema>;
export type Intent = z.output<typeof intentSchema>;
export type EnvContract = z.output<typeof envContractSchema>;

export function parseRepositoryConfig(source: string, file: string): RepositoryConfig {
  return parseConfigFile(source, file, repositoryConfigSchema);
}
