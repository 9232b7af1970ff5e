// Speed and memory, as ratios from one run. docs/performance.md has the method.

import { createRequire } from "node:module";
import { ensureHelm, ensureKubernetes } from "../scripts/tools.ts";
import setup from "../test/support/setup.ts";
import { benchAudit } from "./audit.ts";
import { benchBump } from "./bump.ts";
import { benchChart } from "./chart.ts";
import { benchFleet } from "./fleet.ts";
import { benchGitOps } from "./gitops.ts";
import { benchKustomization, benchPlainFolder } from "./objects.ts";

const ROWS = {
  chart: benchChart,
  bump: benchBump,
  gitops: benchGitOps,
  kustomization: benchKustomization,
  folder: benchPlainFolder,
  fleet: benchFleet,
  audit: benchAudit,
};

const ROUNDS = Number(process.env.ROUNDS ?? 9);
const named = process.argv.slice(2).filter((word) => word !== "--no-audit");
const unknown = named.filter((name) => !Object.hasOwn(ROWS, name));
if (unknown.length > 0) {
  console.error(`No such rows: ${unknown.join(", ")}. Choose among ${Object.keys(ROWS).join(", ")}.`);
  process.exit(2);
}
const skipped = process.argv.includes("--no-audit") ? "audit" : undefined;
const chosen = (named.length > 0 ? named : Object.keys(ROWS)).filter((name) => name !== skipped);

process.env.HELM_BIN = await ensureHelm();
if (chosen.includes("audit")) await ensureKubernetes();
const cleanUp = await setup();
createRequire(import.meta.url)("../test/support/loopback-only.cjs");
// The guard stays on in this process; a timed command should start as it does for users.
delete process.env.NODE_OPTIONS;
delete process.env.NODE_EXTRA_CA_CERTS;

try {
  for (const name of chosen) await ROWS[name](ROUNDS);
} finally {
  cleanUp();
}
