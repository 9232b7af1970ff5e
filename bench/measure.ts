import { execa } from "execa";
import { CLI } from "../test/support/repository.ts";

export const median = (numbers) => numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)];

export async function timed(action) {
  const start = performance.now();
  const result = await action();
  return { seconds: (performance.now() - start) / 1000, ...result };
}

const REPORT_MEMORY =
  'data:text/javascript,process.on("exit",()=>console.error("maxRSS",process.resourceUsage().maxRSS))';

/** One cold run of the command, with its own peak memory. Helm's is not included. */
export function runCli(args, env = {}, statuses = [0, 1]) {
  return timed(async () => {
    const { stdout, stderr, exitCode } = await execa(
      process.execPath,
      ["--import", REPORT_MEMORY, CLI, ...args, "--format", "json"],
      { env, reject: false },
    );
    if (!statuses.includes(exitCode)) throw new Error(stderr);
    return { megabytes: Number(/maxRSS (\d+)/.exec(stderr)[1]) / 1024, stdout };
  });
}

/** Runs the cases in turn, round after round, so that a slow spell of the machine hits them all. */
export async function inTurn(cases, rounds) {
  const runs = new Map(Object.keys(cases).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, run] of Object.entries(cases)) runs.get(name).push(await run(round));
  }
  const summary = (results) => ({
    seconds: median(results.map(({ seconds }) => seconds)),
    megabytes: Math.max(...results.map(({ megabytes = 0 }) => megabytes)),
  });
  return Object.fromEntries([...runs].map(([name, results]) => [name, summary(results)]));
}

export function report(name, measured, target, isMet) {
  console.log(
    `${isMet === undefined ? "     " : isMet ? "met  " : "SHORT"} ${name}: ${measured}${target ? ` (target: ${target})` : ""}`,
  );
}
