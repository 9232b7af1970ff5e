import { cpSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import PQueue from "p-queue";
import { stringify } from "yaml";
import { startControlPlane } from "../scripts/control-plane.ts";
import { Repository, ROOT } from "../test/support/repository.ts";
import { report, runCli } from "./measure.ts";

/** 100 releases of the example chart on a real API server. The last one's record is damaged. */
export async function benchAudit() {
  const plane = await startControlPlane();
  try {
    const env = { KUBECONFIG: plane.kubeconfig };
    const releases = Array.from({ length: 100 }, (_, index) => ({
      name: `shop${index}`,
      chart: "chart",
      deployed: { cluster: "admin" },
    }));
    const repository = new Repository({ ".github/chart-drift.yml": stringify({ releases }) });
    cpSync(join(ROOT, "examples/shop/base/charts/shop"), join(repository.folder, "chart"), { recursive: true });
    repository.commit({});
    const install =
      ({ name }) =>
      () =>
        execa(process.env.HELM_BIN, ["install", name, "chart"], { cwd: repository.folder, env });
    await new PQueue({ concurrency: 2 }).addAll(releases.map(install));
    await execa(
      plane.kubectl,
      ["patch", "secret", "sh.helm.release.v1.shop99.v1", "-p", '{"stringData":{"release":"damaged"}}'],
      { env },
    );

    const { seconds, megabytes, stdout } = await runCli(["audit", "--repo", repository.folder], env, [2]);
    const { releases: audited, errors, findings } = JSON.parse(stdout);
    const measured = `${seconds.toFixed(1)} s, ${megabytes.toFixed(0)} MB; ${audited.length} audited with ${findings.length} findings, ${errors.length} unreadable`;
    report("Audit of 100 releases", measured, "60 s, 500 MB", seconds < 60 && megabytes < 500 && audited.length === 99);
  } finally {
    await plane.stop();
  }
}
