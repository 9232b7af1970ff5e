// 500 releases through an app-of-apps, and again through Flux overlays.
import { shopRepository } from "../test/support/catalog.ts";
import { application, documents, fluxKustomization, helmRelease, kustomization } from "../test/support/gitops.ts";
import { CHART } from "../test/support/objects.ts";
import { webChart } from "../test/support/web-chart.ts";
import { inTurn, report, runCli } from "./measure.ts";

const CLUSTERS = ["dev", "qa", "staging", "prod-eu", "prod-us"];
const NAMES = Array.from({ length: 100 }, (_, index) => `app${index}`);
const filesOf = (items, files) => Object.assign({}, ...items.map(files));

function appOfApps(mode) {
  const child = application("{{ .name }}", { helm: { values: "mode: {{ .mode }}" } });
  const modeOf = (cluster, name) => (cluster === "dev" && name === "app0" ? mode : "fast");
  return {
    "charts/apps/Chart.yaml": CHART.replace("web", "apps"),
    "charts/apps/templates/apps.yaml": `{{ range .Values.apps }}\n---\n${documents(child)}{{ end }}`,
    ...filesOf(CLUSTERS, (cluster) => ({
      [`roots/${cluster}.yaml`]: documents(
        application("root", { path: "charts/apps", helm: { valueFiles: [`/envs/${cluster}.yaml`] } }),
      ),
      [`envs/${cluster}.yaml`]: JSON.stringify({ apps: NAMES.map((name) => ({ name, mode: modeOf(cluster, name) })) }),
    })),
  };
}

function overlays(mode) {
  const patched = NAMES.slice(0, 10);
  return {
    ...filesOf(NAMES, (name) => ({
      [`apps/base/${name}/kustomization.yaml`]: kustomization({ resources: ["release.yaml"] }),
      [`apps/base/${name}/release.yaml`]: documents(helmRelease(name)),
    })),
    ...filesOf(CLUSTERS, (cluster) => ({
      [`clusters/${cluster}/apps.yaml`]: documents(fluxKustomization("apps", `./apps/${cluster}`)),
      [`apps/${cluster}/kustomization.yaml`]: kustomization({
        resources: NAMES.map((name) => `../base/${name}`),
        patches: patched.map((name) => ({ path: `${name}.yaml` })),
      }),
      ...filesOf(patched, (name) => ({
        [`apps/${cluster}/${name}.yaml`]: documents(
          helmRelease(name, { values: { mode: cluster === "dev" && name === "app0" ? mode : "fast" } }),
        ),
      })),
    })),
  };
}

function checkOf(base, head, reviewed) {
  const repository = shopRepository({ ...webChart(), ...base });
  repository.commit(head);
  return async () => {
    const result = await runCli(["check", "--repo", repository.folder, "--base", "HEAD~1", "--head", "HEAD"]);
    const names = JSON.parse(result.stdout).releases.map(({ name }) => name);
    if (names.join() !== reviewed) throw new Error(`the benchmark reviewed ${names}`);
    return result;
  };
}

export async function benchGitOps(rounds) {
  const DOCS = { "README.md": "Changed" };
  const alone = (mode) => ({ "web.yaml": documents(helmRelease("app0", { values: { mode } })) });
  const cases = {
    "one release alone": checkOf(alone("fast"), alone("slow"), "app0"),
    "one of 500 in an app-of-apps": checkOf(appOfApps("fast"), appOfApps("slow"), "root,app0"),
    "docs beside that app-of-apps": checkOf(appOfApps("fast"), DOCS, ""),
    "one of 500 in Flux overlays": checkOf(overlays("fast"), overlays("slow"), "app0"),
    "docs beside those overlays": checkOf(overlays("fast"), DOCS, ""),
  };
  const [[, floor], ...results] = Object.entries(await inTurn(cases, rounds));
  for (const [name, { seconds, megabytes }] of results) {
    const limit = name.startsWith("docs") ? 2 : 5;
    const measured = `${(seconds / floor.seconds).toFixed(2)}× one release alone (${seconds.toFixed(2)} s, ${megabytes.toFixed(0)} MB)`;
    report(`A change to ${name}`, measured, `${limit} s, 300 MB`, seconds < limit && megabytes < 300);
  }
}
