// Records what the real Flux and Argo CD do with each case. See README.md.
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { program } from "commander";
import pMap from "p-map";
import { temporaryFolder } from "../support/repository.ts";
import { readCases, writeRecording } from "./case.ts";
import { argocdCase } from "./generate/argocd.ts";
import { fluxCase } from "./generate/flux.ts";
import { withInstallation } from "./installation.ts";
import { generatedNameIn, recordCase } from "./record-case.ts";

program
  .argument("[cases...]", "files or folders of cases, or of recordings to make again")
  .requiredOption("--out <folder>", "where the recordings go")
  .option("--flux <count>", "how many cases to generate for Flux", Number, 0)
  .option("--argocd <count>", "how many cases to generate for Argo CD", Number, 0)
  .option("--seed <number>", "the first seed", Number, 1)
  .option("--at-once <count>", "how many generated cases run side by side", Number, 10)
  .parse();
const { out, flux, argocd, seed, atOnce } = program.opts();

const seeds = (length) => Array.from({ length }, (_, index) => seed + index);
const cases = [...readCases(...program.args), ...seeds(flux).map(fluxCase), ...seeds(argocd).map(argocdCase)];
const deployers = [...new Set(cases.map(({ deployer }) => deployer))];

async function record(cluster, example) {
  try {
    const recording = await recordCase(cluster, example);
    writeRecording(out, recording);
    console.log(`${example.name}: ${recording.outcome}`);
  } catch (error) {
    console.error(`${example.name} (${example.about}) is not recorded: ${error.message}`);
    process.exitCode = 1;
  }
}

function recordAll(cluster) {
  const generated = cases.filter(({ name }) => generatedNameIn(name));
  // These share their names, so they take turns.
  const written = cases.filter(({ name }) => !generatedNameIn(name));
  return Promise.all([
    pMap(generated, (example) => record(cluster, example), { concurrency: atOnce }),
    pMap(written, (example) => record(cluster, example), { concurrency: 1 }),
  ]);
}

mkdirSync(out, { recursive: true });
const logs = mkdtempSync(join(tmpdir(), "recorder-logs-"));
console.log(`The controllers' logs are in ${logs}`);
const scratch = temporaryFolder();
process.env.TMPDIR = scratch;
try {
  await withInstallation(deployers, logs, recordAll);
} catch (error) {
  console.error(error.message);
  process.exitCode = 2;
}
rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
// Cases may still be waiting for a controller that has ended.
process.exit();
