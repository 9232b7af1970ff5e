// Replays any recordings through the built command, and prints each miss and the agreement.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { Option, program } from "commander";
import pMap from "p-map";
import { readCases } from "../oracle/case.ts";
import { temporaryFolder } from "../support/repository.ts";
import { LOST_CLAIM, missesOf, whatHappened } from "./compare.ts";
import { replay, sidesOf } from "./replay.ts";

program
  .argument("<recordings...>", "files or folders")
  .option("--about <pattern>", "only recordings whose name or description matches", ".")
  .addOption(new Option("--side <side>", "only with the cluster, or only without").choices(["live", "git"]))
  .option("--verbose", "also print what agrees and, for a miss, what happened and what the report holds")
  .parse();
const options = program.opts();

function details(recording, { findings, releases, unread, notChecked }) {
  return [
    `happened: ${recording.outcome} ${JSON.stringify(whatHappened(recording))}`,
    ...releases.map(({ name, apply, effects }) => `release ${name} (${apply}): ${JSON.stringify(effects)}`),
    ...findings.map(({ origin, severity, rule, message }) => `${origin} ${severity} ${rule}: ${message}`),
    ...[...unread, ...notChecked].map(({ path, what, reason }) => `not checked: ${path ?? what}: ${reason}`),
  ];
}

async function score({ recording, side }) {
  const report = await replay(recording, side);
  const misses = missesOf(recording, report);
  if (misses.length === 0 && options.verbose) console.log(`${recording.name} (${side}) agrees`);
  if (misses.length > 0) {
    const lines = [...misses, ...(options.verbose ? details(recording, report) : [])];
    console.log([`${recording.name} (${side}): ${recording.about}`, ...lines].join("\n    "));
  }
  return { group: `${recording.deployer} (${side})`, misses };
}

const runs = readCases(...program.args)
  .filter(({ name, about }) => new RegExp(options.about).test(`${name} ${about}`))
  .flatMap((recording) => sidesOf(recording).map((side) => ({ recording, side })))
  .filter(({ side }) => side === (options.side ?? side));

const scratch = temporaryFolder();
Object.assign(process.env, { TMPDIR: scratch, CHART_DRIFT_CACHE: join(scratch, "cache") });
const results = await pMap(runs, score, { concurrency: 2 }).finally(() => rmSync(scratch, { recursive: true }));

for (const group of new Set(results.map((result) => result.group))) {
  const all = results.filter((result) => result.group === group).map(({ misses }) => misses);
  const agreed = all.filter((misses) => misses.length === 0).length;
  const lost = all.flat().filter((miss) => miss.startsWith(LOST_CLAIM)).length;
  console.log(`${group}: ${agreed} of ${all.length} agree; claims lost unforeseen: ${lost}`);
}
process.exitCode = results.length > 0 && results.every(({ misses }) => misses.length === 0) ? 0 : 1;
