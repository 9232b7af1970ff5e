// A bounded load and fault run on loopback. docs/performance.md has the method.
import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { ensureRedis } from "../scripts/tools.ts";
import startCluster from "../test/cluster/setup.ts";
import { StandInGitHub } from "../test/support/github.ts";
import { startRedis } from "../test/support/redis.ts";
import { eventually, startServer } from "../test/support/server.ts";
import setup from "../test/support/setup.ts";
import { DROP_CLAIM, newImage, SHOP } from "../test/support/shop.ts";
import { median, report } from "./measure.ts";

const REPOSITORIES = 50;
const PULLS_EACH = 4;
const EVENTS = Number(process.env.EVENTS ?? 500);
const EVENTS_A_SECOND = 10;
const LONGEST_WAIT = 420;

const ENDLESS = "{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}";

const SCENARIOS = {
  steady: {},
  runaway: { hasRunaway: true },
  "failing-github": { failingShare: 0.1 },
  "killed-local": { kills: true },
  "killed-redis": { kills: true, usesRedis: true },
  "redis-restart": { usesRedis: true, replicas: 2, restartsRedis: true },
};

process.env.REDIS_BIN = await ensureRedis();
const cleanUp = await setup();
const stopCluster = await startCluster();
const { CLUSTERS, plannedMerges } = await import("./merges.ts");
createRequire(import.meta.url)("../test/support/loopback-only.cjs");

/** All commits are made beforehand, so that this process stays free to answer as GitHub. */
function plannedPushes(github, random) {
  const repositories = Array.from({ length: REPOSITORIES }, (_, index) =>
    github.host(SHOP, { installation: 1 + (index % 10) }),
  );
  const pulls = repositories.flatMap((repository) =>
    Array.from({ length: PULLS_EACH }, (_, index) => ({ repository, number: index + 1 })),
  );
  return Array.from({ length: EVENTS }, (_, index) => {
    // Every pull request is opened; some pushes then come hard on the heels of the last one.
    const pull =
      pulls[
        index % 5 < 2
          ? (Math.floor(index / 5) * 2 + (index % 5)) % pulls.length
          : Math.floor(random() * Math.min(pulls.length, (index * 2) / 5))
      ];
    const blocks = random() < 0.5;
    const sha = pull.repository.git.branch(`change-${pull.number}`, {
      ...(blocks ? DROP_CLAIM : newImage(index + 2)),
      note: String(index),
    });
    return { ...pull, sha, expected: blocks ? "failure" : "success" };
  });
}

async function residentMegabytes(server) {
  const metrics = await server.metrics().catch(() => "");
  return Number(/^process_resident_memory_bytes (\d+)/m.exec(metrics)?.[1] ?? 0) / 2 ** 20;
}

async function run(name, { failingShare = 0, kills, usesRedis, replicas = 1, restartsRedis, hasRunaway }) {
  const numbers = fc.sample(fc.noBias(fc.nat(9999)), { seed: 1, numRuns: 20_000 });
  let drawn = 0;
  const random = () => numbers[drawn++ % numbers.length] / 10_000;
  const github = await new StandInGitHub().start();
  const pushes = plannedPushes(github, random);
  const merges = await plannedMerges(github);
  const runaway = github.host(SHOP);
  const endless = Array.from({ length: hasRunaway ? PULLS_EACH : 0 }, (_, index) =>
    runaway.commitTo(index + 1, { "chart/templates/loop.yaml": `${ENDLESS}# ${index}` }),
  );
  const redis = usesRedis ? await startRedis() : undefined;
  const options = {
    env: { LOG_LEVEL: "info", ...(redis && { REDIS_URL: redis.url }) },
    settings: { clusters: CLUSTERS, queue: { retrySeconds: 0.1, sweepSeconds: 30 } },
  };
  const servers = [];
  const memory = [];
  const sampler = setInterval(
    async () => memory.push(Math.max(...(await Promise.all(servers.map(residentMegabytes))))),
    1000,
  );
  try {
    for (let replica = 0; replica < replicas; replica++) servers.push(await startServer(github, options));
    github.fault = () => {
      merges.watch();
      if (random() >= failingShare) return undefined;
      return random() < 0.5 ? "before" : "after";
    };
    const disturb = async () => {
      await (kills ? servers[0].stop("SIGKILL") : redis.stop());
      await sleep(3000);
      if (kills)
        servers[0] = await startServer(github, { ...options, port: servers[0].port, scratch: servers[0].scratch });
      else redis.start();
    };
    for (const event of endless) await runaway.send("pull_request", event);
    const start = performance.now();
    const pending = [merges.carryOut()];
    const answers = [];
    for (const [index, { repository, number, sha }] of pushes.entries()) {
      if (index === Math.floor(EVENTS / 2) && (kills || restartsRedis)) pending.push(disturb());
      answers.push(repository.send("pull_request", repository.moveHead(number, sha)));
      await sleep(Math.max(0, start + ((index + 1) * 1000) / EVENTS_A_SECOND - performance.now()));
    }
    await Promise.all(pending);
    const deliveries = await Promise.all(answers);
    const newest = pushes.filter(({ repository, number, sha }) => repository.pulls.get(number).head.sha === sha);
    const isRight = ({ repository, number, sha, expected }) =>
      repository.checksOn(sha).length === 1 &&
      repository.conclusion(sha) === expected &&
      repository.ownComments(number).length <= 1;
    const unfinished = () =>
      pushes.flatMap(({ repository, sha }) => repository.checksOn(sha).filter(({ status }) => status !== "completed"));
    const isStopped = ({ pull_request }) => runaway.conclusion(pull_request.head.sha) === "failure";
    const isOver = () =>
      newest.every(isRight) && unfinished().length === 0 && endless.every(isStopped) && merges.areOver();
    await eventually(() => isOver() || Promise.reject(new Error("not yet")), LONGEST_WAIT).catch(() => undefined);

    const greens = pushes.filter(
      ({ repository, sha, expected }) =>
        expected === "failure" &&
        repository.checksOn(sha).some(({ history }) => history.some((it) => /success|neutral|skipped/.test(it))),
    );
    const times = deliveries
      .filter(({ status }) => status === 202)
      .map(({ milliseconds }) => milliseconds)
      .sort((a, b) => a - b);
    const p99 = times[Math.ceil(times.length * 0.99) - 1];
    const thirds = [1, 2].map((part) =>
      median(memory.slice((memory.length * part) / 3, (memory.length * (part + 1)) / 3)).toFixed(0),
    );
    const state = `${newest.filter(isRight).length} of ${newest.length} pull requests right, ${unfinished().length} checks unfinished, ${greens.length} wrongly green, ${github.rejected.length} requests rejected`;
    report(
      `${name}, end state`,
      `${state}, after ${((performance.now() - start) / 1000).toFixed(0)} s`,
      "",
      isOver() && greens.length + github.rejected.length === 0,
    );
    report(
      `${name}, answers`,
      `${times.length} of ${EVENTS} accepted, 99% within ${p99.toFixed(0)} ms`,
      "200 ms",
      p99 <= 200,
    );
    report(
      `${name}, memory`,
      `peak ${Math.max(...memory).toFixed(0)} MB; ${thirds.join(" MB in the second third, ")} MB in the last`,
      "500 MB",
      Math.max(...memory) < 500,
    );
    if (!merges.report(name) || !isOver() || greens.length > 0) process.exitCode = 1;
  } finally {
    clearInterval(sampler);
    await Promise.all(servers.map((server) => server.stop("SIGKILL")));
    await redis?.stop();
    github.stop();
  }
}

try {
  const chosen = process.argv.slice(2);
  for (const [name, scenario] of Object.entries(SCENARIOS))
    if (chosen.length === 0 || chosen.includes(name)) await run(name, scenario);
} finally {
  await stopCluster();
  cleanUp();
}
