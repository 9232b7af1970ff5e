import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { type Logger, pino } from "pino";
import { describeFault } from "../github/api.ts";
import { GitHubApp } from "../github/app.ts";
import { listen } from "../github/events.ts";
import { keyOf } from "../github/jobs.ts";
import type { JobContext } from "../github/reviewer.ts";
import { runJob } from "../github/run-job.ts";
import { errorCode, InputError } from "../sources/errors.ts";
import { gitVersion } from "../sources/git/run.ts";
import { Helm } from "../sources/helm/program.ts";
import { sweepScratch } from "../sources/scratch.ts";
import { canCapMemory } from "../sources/sealed-program.ts";
import { readOperatorSettings } from "../sources/settings.ts";
import { readEnvironment } from "./environment.ts";
import { LocalQueue } from "./local-queue.ts";
import { Metrics } from "./metrics.ts";
import type { Handler, JobQueue } from "./queue.ts";
import { ReviewPool } from "./review-pool.ts";
import { httpServer } from "./routes.ts";

async function checkPrograms(log: Logger): Promise<void> {
  const helm = await (await Helm.find()).version();
  log.info({ helm, git: await gitVersion() }, "starting");
  if (!canCapMemory) log.warn("prlimit was not found, so a render's memory is not capped");
}

function jobHandler(shared: Omit<JobContext, "signal">, metrics: Metrics): Handler {
  return async (job, signal) => {
    const log = shared.log.child({ delivery: job.delivery, job: keyOf(job).trim() });
    const stopTimer = metrics.jobSeconds.startTimer({ type: job.type });
    const onConclusion = (conclusion: string): void => {
      shared.onConclusion(conclusion);
      log.info({ conclusion }, "reviewed");
    };
    try {
      await runJob({ ...shared, log, signal, onConclusion }, job);
      stopTimer({ result: "done" });
    } catch (error) {
      stopTimer({ result: signal.aborted ? "cancelled" : "failed" });
      if (!signal.aborted) log.error({ fault: describeFault(error) }, "the job failed");
      throw error;
    }
  };
}

/** One replica at a time sweeps. Each sweeps once at its start, since a crash may be why it is starting. */
async function sweepForever(queue: JobQueue, seconds: number, log: Logger): Promise<never> {
  while (!queue.isReady()) await sleep(100);
  for (let isFirst = true; ; isFirst = false) {
    try {
      if (isFirst || (await queue.claim("sweep", seconds * 0.9)))
        await queue.add({ version: 1, type: "sweep", isFirst });
    } catch (error) {
      log.warn({ fault: errorCode(error) }, "the sweep could not be queued");
    }
    await sleep(seconds * 1000);
  }
}

/** `credentials` is the file that `--setup` wrote. */
export async function serve(credentials?: string): Promise<void> {
  const settings = await readOperatorSettings();
  const environment = await readEnvironment(settings, credentials);
  const log = pino({ level: environment.logLevel }, process.stdout);
  await checkPrograms(log);
  sweepScratch();

  const app = new GitHubApp(environment, settings, log);
  await app.probot.ready();
  let queue: JobQueue | undefined;
  let isDraining = false;
  const metrics = new Metrics(async () => (queue?.isReady() ? queue.depth() : Number.NaN));
  const server = httpServer({
    app,
    metrics,
    log,
    webhookMiB: settings.limits.webhookMiB,
    isReady: () => !isDraining && queue?.isReady() === true,
  });
  await once(server.listen(environment.port, environment.host), "listening").catch((error: unknown) => {
    throw new InputError(`port ${environment.port} cannot be opened (${errorCode(error)})`);
  });

  const { redisUrl } = environment;
  queue = redisUrl
    ? new (await import("./redis-queue.ts")).RedisQueue(redisUrl, settings.queue, log)
    : new LocalQueue(settings.queue);
  const reviewer = new ReviewPool({ app, settings });
  const onConclusion = (conclusion: string): void => metrics.conclusions.inc({ conclusion });
  listen(app, queue, settings);
  queue.start(jobHandler({ app, jobs: queue, reviewer, settings, log, onConclusion }, metrics));
  void sweepForever(queue, settings.queue.sweepSeconds, log);
  log.info({ address: server.address(), queue: redisUrl ? "redis" : "local" }, "listening");

  await Promise.race([once(process, "SIGTERM"), once(process, "SIGINT")]);
  isDraining = true;
  log.info("draining");
  await queue.drain(settings.queue.drainSeconds);
  await reviewer.close();
  log.info("stopped");
  process.exit(0);
}
