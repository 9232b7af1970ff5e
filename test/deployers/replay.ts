import { CHARTS, ORIGIN, withAddress } from "../oracle/case.ts";
import { serveCharts } from "../oracle/servers.ts";
import { cliJson, Repository } from "../support/repository.ts";
import { serveRecordedCluster } from "./recorded-cluster.ts";

/** Without the cluster, a hand edit cannot be known. */
export const sidesOf = ({ byHand }) => (byHand ? ["live"] : ["live", "git"]);

/** The report of `chart-drift check` on a recording's commits: with the recorded cluster (`live`), or without (`git`). */
export async function replay(original, side) {
  const charts = await serveCharts(original.charts);
  const recording = withAddress(original, CHARTS, charts.url);
  const cluster = await serveRecordedCluster(recording);
  const commits = [...Object.entries(recording.tags ?? {}), [undefined, recording.base], [undefined, recording.head]];
  const repository = new Repository({});
  repository.git("remote", "add", "origin", ORIGIN);
  for (const [tag, files] of commits) {
    repository.commit(files);
    if (tag) repository.git("tag", tag);
  }
  const args = ["check", "--repo", repository.folder, "--base", "HEAD~1", "--head", "HEAD"];
  if (side === "live") args.push("--kube-context", "prod");
  try {
    return await cliJson(args, { env: { KUBECONFIG: cluster.kubeconfig } });
  } finally {
    cluster.close();
    charts.close();
  }
}
