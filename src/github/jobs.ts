import * as z from "zod";

const common = { version: z.literal(1), delivery: z.string().optional() };
const inRepository = { ...common, installation: z.number(), owner: z.string(), repo: z.string() };

/**
 * A job names what to look at, not what happened: its run reads the present state from GitHub. So two jobs with one key
 * can be merged, and one that is repeated does no harm.
 */
export const jobSchema = z.discriminatedUnion("type", [
  z.object({ ...inRepository, type: z.literal("pull"), number: z.number(), previousHead: z.string().optional() }),
  z.object({
    ...inRepository,
    type: z.literal("command"),
    number: z.number(),
    comment: z.number(),
    author: z.string(),
    isPull: z.boolean(),
  }),
  z.object({
    ...inRepository,
    type: z.literal("merge-group"),
    headRef: z.string(),
    headSha: z.string(),
    baseSha: z.string(),
  }),
  z.object({ ...inRepository, type: z.literal("commit"), headSha: z.string() }),
  z.object({ ...inRepository, type: z.literal("push"), branch: z.string() }),
  z.object({ ...inRepository, type: z.literal("deployment"), environment: z.string() }),
  z.object({ ...inRepository, type: z.literal("merged") }),
  z.object({ ...inRepository, type: z.literal("audit") }),
  z.object({
    ...inRepository,
    type: z.literal("sweep-repository"),
    isFirst: z.boolean(),
    /** More repositories of the same owner. */
    others: z.array(z.string()).optional(),
  }),
  z.object({ ...common, type: z.literal("sweep"), isFirst: z.boolean() }),
]);

export type Job = z.infer<typeof jobSchema>;
export type JobOf<Type extends Job["type"]> = Extract<Job, { type: Type }>;
export type JobTarget = Pick<JobOf<"audit">, "version" | "delivery" | "installation" | "owner" | "repo">;

export interface JobOptions {
  delaySeconds?: number;
  /** What to do about a run of the same key: stop it, leave the work to it, or by default run after it. */
  ifRunning?: "cancel" | "skip";
}

export interface Jobs {
  add(job: Job, options?: JobOptions): Promise<void>;
  /** True for the first caller, across replicas, in so many seconds. */
  claim(name: string, seconds: number): Promise<boolean>;
  /** Ends a claim early. */
  release(name: string): Promise<void>;
}

export const targetOf = ({ version, delivery, installation, owner, repo }: JobTarget): JobTarget => ({
  version,
  delivery,
  installation,
  owner,
  repo,
});

export const repositoryOf = (job: Job): string => (job.type === "sweep" ? "" : `${job.owner}/${job.repo}`);

/** No event asked for it, so nobody is waiting. */
export const isBackground = ({ delivery }: Job): boolean => delivery === undefined;

export const isSweep = ({ type }: Job): boolean => type === "sweep" || type === "sweep-repository";

function subjectOf(job: Job): string | number {
  if (job.type === "pull") return job.number;
  if (job.type === "command") return job.comment;
  if (job.type === "merge-group" || job.type === "commit") return job.headSha;
  if (job.type === "push") return job.branch;
  return job.type === "deployment" ? job.environment : "";
}

/** Jobs with one key never run at once. */
export const keyOf = (job: Job): string => `${job.type} ${repositoryOf(job)} ${subjectOf(job)}`;
