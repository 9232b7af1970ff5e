// A bot's bump of the large chart, from a repository on loopback, with both downloads cached.
import { once } from "node:events";
import { createServer } from "node:http";
import { execa } from "execa";
import { stringify } from "yaml";
import { archive, sha256 } from "../test/support/chart-server.ts";
import { CHART } from "../test/support/objects.ts";
import { Repository, temporaryFile, temporaryFolder } from "../test/support/repository.ts";
import { bigChart, prodValues } from "./big-chart.ts";
import { inTurn, report, runCli, timed } from "./measure.ts";

const README = Array.from({ length: 500 }, (_, minor) => `### To 1.${minor}.0\n\n${"Some advice. ".repeat(30)}\n`);

const withNewImage = (values) => values.replaceAll("tag: 1.0.0", "tag: 1.1.0");
const BUMPS = {
  "A bump with its download cached": withNewImage,
  // Only a third render can tell what a flag does.
  "A bump that also flips a default flag": (values) => withNewImage(values).replace("enabled: false", "enabled: true"),
};

function packaged(version, edit = String) {
  const files = bigChart(26, "web");
  const content = archive(
    {
      ...files,
      "web/Chart.yaml": CHART.replace("1.0.0", version),
      "web/README.md": `## Upgrading\n\n${README.join("\n")}`,
      "web/values.yaml": edit(files["web/values.yaml"]),
    },
    { entries: ["web"] },
  );
  return { version, content, file: `web-${version}.tgz` };
}

async function serveCharts(charts) {
  const entries = charts.map(({ version, file, content }) => ({ version, urls: [file], digest: sha256(content) }));
  const pages = new Map(charts.map(({ file, content }) => [`/${file}`, content]));
  pages.set("/index.yaml", JSON.stringify({ entries: { web: entries } }));
  const server = createServer(({ url }, response) => response.end(pages.get(url)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { server, url: `http://127.0.0.1:${server.address().port}` };
}

const applicationOf = (repoURL, targetRevision) => ({
  apiVersion: "argoproj.io/v1alpha1",
  kind: "Application",
  metadata: { name: "web", namespace: "argocd" },
  spec: {
    destination: { namespace: "shop", server: "https://kubernetes.default.svc" },
    source: { repoURL, chart: "web", targetRevision, helm: { values: prodValues(0) } },
  },
});

async function benchOne(name, edit, rounds) {
  const charts = [packaged("1.0.0"), packaged("1.1.0", edit)];
  const { server, url } = await serveCharts(charts);
  const repository = new Repository({
    "prod.yaml": prodValues(0),
    ...Object.fromEntries(charts.map(({ file, content }) => [`archives/${file}`, content])),
    "apps/web.yaml": stringify(applicationOf(url, "1.0.0")),
  });
  repository.commit({ "apps/web.yaml": stringify(applicationOf(url, "1.1.0")) });
  const settings = temporaryFile(stringify({ chartRepositories: [{ url }] }));
  const args = ["check", "--repo", repository.folder, "--base", "HEAD~1", "--head", "HEAD", "--settings", settings];
  const env = { CHART_DRIFT_CACHE: temporaryFolder() };
  const template = ({ file }) =>
    execa(process.env.HELM_BIN, ["template", "web", `archives/${file}`, "-n", "shop", "-f", "prod.yaml"], {
      cwd: repository.folder,
    });
  try {
    const { releases } = JSON.parse((await runCli(args, env)).stdout);
    if (releases[0]?.charts.length !== 1) throw new Error("the bump was not reviewed");
    const floorOf = () => timed(async () => void [await template(charts[0]), await template(charts[1])]);
    const { floor, bump } = await inTurn({ floor: floorOf, bump: () => runCli(args, env) }, rounds);
    const ratio = bump.seconds / floor.seconds;
    const measured = `${ratio.toFixed(2)}× (${bump.seconds.toFixed(2)} s, ${bump.megabytes.toFixed(0)} MB)`;
    report(`${name}, against two renders`, measured, "2.5×", ratio <= 2.5);
  } finally {
    server.close();
  }
}

export async function benchBump(rounds) {
  for (const [name, edit] of Object.entries(BUMPS)) await benchOne(name, edit, rounds);
}
