// What an idle organisation costs in requests. An hour is twelve sweeps, which here follow each other closely.
import { createRequire } from "node:module";
import startCluster from "../test/cluster/setup.ts";
import { StandInGitHub } from "../test/support/github.ts";
import { eventually, startServer } from "../test/support/server.ts";
import setup from "../test/support/setup.ts";
import { SHOP } from "../test/support/shop.ts";
import { report } from "./measure.ts";

const REPOSITORIES = Number(process.env.REPOSITORIES ?? 500);
const AWAITING = 10;
const SWEEP_SECONDS = 20;
const LONGEST_WAIT = 1200;

const cleanUp = await setup();
createRequire(import.meta.url)("../test/support/loopback-only.cjs");
const stopCluster = await startCluster();
const { CLUSTERS, hostInstalled, tagged } = await import("../test/cluster/merges.ts");
const github = await new StandInGitHub().start();
Object.assign(github, { writesPerMinute: Infinity, requestsPerHour: 1e9 });

const until = (test) => eventually(() => test() || Promise.reject(new Error("not yet")), LONGEST_WAIT);
const start = (sweepSeconds) =>
  startServer(github, {
    env: { LOG_LEVEL: "warn" },
    settings: { clusters: CLUSTERS, queue: { sweepSeconds, writesPerMinute: 1e6 } },
  });

// They share one git repository, since only the API is counted.
const first = github.host(SHOP, { installation: 1 });
const commits = [1, 2].map((number) => first.commitTo(number, { "README.md": String(number) }).pull_request.head.sha);
const repositories = Array.from({ length: REPOSITORIES - 1 }, () => github.host(first.git, { installation: 1 }));
for (const repository of repositories)
  for (const [index, sha] of commits.entries()) repository.moveHead(index + 1, sha);

// These are merged, and never deployed.
const { repository: deployed } = await hostInstalled(github);
const awaiting = Array.from(
  { length: AWAITING },
  (_, index) => deployed.commitTo(index + 1, tagged("second")).pull_request,
);

let server = await start(3600);
try {
  await until(() => repositories.every((repository) => commits.every((sha) => repository.conclusion(sha))));
  await until(() => awaiting.every(({ head }) => deployed.conclusion(head.sha)));
  await server.idle();
  for (const { number } of awaiting) deployed.merge(number);
  await server.stop();

  /** The requests that are charged until the last repository has been swept so many times more. */
  const chargedIn = async (sweeps) => {
    const [asked, charged] = [github.requests.length, github.charged.length];
    const lastLook = `GET /repos/acme/${repositories.at(-1).name}/pulls`;
    await until(() => github.requests.slice(asked).filter((line) => line === lastLook).length >= sweeps);
    return github.charged.length - charged;
  };
  const restart = chargedIn(2);
  server = await start(SWEEP_SECONDS);
  const size = `${REPOSITORIES} repositories and ${2 * REPOSITORIES} pull requests`;
  report(`A restart with ${size}`, `${await restart} charged requests`, "12,500", (await restart) < 12_500);
  let idle = 0;
  // The App takes new tokens every 40 minutes, so twice in some hours.
  for (const sweeps of [4, 8]) {
    github.tokens.clear();
    idle += await chargedIn(sweeps);
  }
  report("An idle hour", `${idle} charged requests`, "500", idle < 500);
} finally {
  await server.stop("SIGKILL");
  github.stop();
  await stopCluster();
  cleanUp();
}
