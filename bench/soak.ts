// Many pushes to one App, to see that its disk and memory level off.
import { randomBytes } from "node:crypto";
import { createRequire } from "node:module";
import { execa } from "execa";
import { StandInGitHub } from "../test/support/github.ts";
import { configMap, manifest } from "../test/support/objects.ts";
import { startServer } from "../test/support/server.ts";
import setup from "../test/support/setup.ts";
import { DROP_CLAIM, newImage, SHOP } from "../test/support/shop.ts";
import { median, report } from "./measure.ts";

const PUSHES = Number(process.env.PUSHES ?? 2000);
const REPOSITORIES = 4;
const PUSHES_A_PULL = 5;
const NOISE_BYTES = 128 * 1024;
/** An eighth of what is pushed, so that clones are replaced many times in a run of any length. */
const CACHE_MIB = Math.max(1, Math.ceil((PUSHES * NOISE_BYTES) / 2 ** 20 / 8));
/** Besides the clones, each of the three threads has files of a fixed size, about 0.7 MiB. */
const SLACK_MIB = 3;

/** One repository has these too, since what a push leaves behind may grow with the tree. */
const MANY_FILES = Object.fromEntries(Array.from({ length: 2000 }, (_, index) => [`src/parts/part-${index}.js`, ""]));

const cleanUp = await setup();
createRequire(import.meta.url)("../test/support/loopback-only.cjs");

async function sampleOf(server) {
  const { stdout } = await execa("du", ["-sk", server.scratch], { reject: false });
  const resident = /^process_resident_memory_bytes (\d+)/m.exec(await server.metrics())[1];
  return { disk: Number.parseInt(stdout, 10) / 1024, memory: Number(resident) / 2 ** 20 };
}

/** Large enough that the caches of renders are full by the middle of the run. */
const pageOf = (index) => manifest(configMap({ page: `edition ${index} of the page. `.repeat(2500) }, "page"));

/** The repositories take turns. Gives the test of whether the push got the right verdict. */
async function push(repositories, index) {
  const repository = repositories[index % REPOSITORIES];
  const number = 1 + Math.floor(index / REPOSITORIES / PUSHES_A_PULL);
  const earlier = repository.pulls.get(number - 1);
  if (earlier) earlier.state = "closed";
  const blocks = index % 3 === 0;
  const change = blocks ? DROP_CLAIM : newImage(index + 2);
  const noise = { "assets/noise.bin": randomBytes(NOISE_BYTES), "chart/templates/page.yaml": pageOf(index) };
  const sha = await repository.push(number, { ...change, ...noise });
  return () => repository.conclusion(sha) === (blocks ? "failure" : "success");
}

function summarise(samples, right) {
  const quarters = (field) =>
    [0, 1, 2, 3].map((part) =>
      samples.slice((samples.length * part) / 4, (samples.length * (part + 1)) / 4).map((sample) => sample[field]),
    );
  const disk = quarters("disk").map((values) => Math.max(...values));
  const memory = quarters("memory").map(median);
  const shown = (values) => `${values.map((value) => value.toFixed(1)).join(", ")} MiB`;
  const isBounded = Math.max(...disk) <= CACHE_MIB + SLACK_MIB;
  report("soak, verdicts", `${right} of ${PUSHES} right`, "all", right === PUSHES);
  report("soak, most disk in each quarter", shown(disk), `${CACHE_MIB + SLACK_MIB} MiB`, isBounded);
  report(
    "soak, median memory in each quarter",
    shown(memory),
    "the last within 3% of the third",
    memory[3] <= memory[2] * 1.03,
  );
  if (right < PUSHES || !isBounded) process.exitCode = 1;
}

const github = await new StandInGitHub().start();
Object.assign(github, { writesPerMinute: Infinity, requestsPerHour: 1_000_000 });
const settings = { limits: { gitCacheMiB: CACHE_MIB }, queue: { concurrency: 2, writesPerMinute: 100_000 } };
const server = await startServer(github, { settings, env: { LOG_LEVEL: "warn" } });
try {
  const repositories = Array.from({ length: REPOSITORIES }, (_, index) =>
    github.host(index === 0 ? { ...SHOP, ...MANY_FILES } : SHOP),
  );
  const samples = [];
  let right = 0;
  for (let index = 0; index < PUSHES; index += 2) {
    const pair = [index, index + 1].filter((it) => it < PUSHES);
    const verdicts = await Promise.all(pair.map((it) => push(repositories, it)));
    await server.idle();
    right += verdicts.filter((isRight) => isRight()).length;
    samples.push(await sampleOf(server));
  }
  summarise(samples, right);
} finally {
  await server.stop();
  github.stop();
  cleanUp();
}
