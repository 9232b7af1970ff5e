import { mkdtempSync, rmSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";
import { ensureHelm, ensureKustomize } from "../../scripts/tools.ts";

export default async function setup() {
  // Suites that run together share one set-up.
  if (process.env.KUBECONFIG?.includes("drift-tests-")) return () => undefined;
  const folder = mkdtempSync(join(tmpdir(), "drift-tests-"));
  const outer = process.env.TMPDIR ?? tmpdir();
  Object.assign(process.env, {
    HELM_BIN: await ensureHelm(),
    KUSTOMIZE_BIN: await ensureKustomize(),
    TMPDIR: folder,
    CHART_DRIFT_CACHE: join(folder, "cache"),
    KUBECONFIG: join(folder, "no-kubeconfig"),
    GIT_CONFIG_GLOBAL: devNull,
  });
  return () => {
    process.env.TMPDIR = outer;
    rmSync(folder, { recursive: true, force: true });
  };
}
