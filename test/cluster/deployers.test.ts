// Neither controller runs here. Each release is given the shape that its controller leaves behind.
import { beforeAll, expect, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { ORIGIN, shopRepository } from "../support/catalog.ts";
import { application, applicationSet, documents, fluxKustomization, helmRelease, holder } from "../support/gitops.ts";
import { cli, cliJson, temporaryFile } from "../support/repository.ts";
import { CONFIG_FILE } from "../support/shop.ts";
import { webChart } from "../support/web-chart.ts";
import { helm, kubectl, newNamespace } from "./cluster.ts";
import { summary } from "./release.ts";

const SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: web}\nstringData: {PASSWORD: canary}";
const CHART = { ...webChart(), "charts/web/templates/secret.yaml": SECRET };
const FROM_CLUSTER = { [CONFIG_FILE]: "releases: [{from: deploy, deployed: {cluster: admin}}]" };
const apply = (objects, ...flags) => kubectl(["apply", "-f", temporaryFile(documents(...objects)), ...flags]);

function opened(files) {
  const repository = shopRepository({ ...CHART, ...FROM_CLUSTER, ...files });
  const run = (...args) => cliJson(args, { cwd: repository.folder });
  const check = async (head, ...args) => {
    repository.write(head);
    const report = await run("check", ...args);
    repository.git("checkout", "--", ".");
    return report;
  };
  return { repository, run, check };
}

beforeAll(async () => {
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const spec = {
    group: "argoproj.io",
    scope: "Namespaced",
    names: { plural: "applications", kind: "Application" },
    versions: [{ name: "v1alpha1", served: true, storage: true, schema }],
  };
  const metadata = { name: "applications.argoproj.io" };
  await apply([{ apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", metadata, spec }]);
  await kubectl(["wait", "--for=condition=Established", "crd", metadata.name]);
});

test("a Flux-shaped release audits clean, and its upgrade forces conflicts and takes ownership", async () => {
  const [home, target] = [await newNamespace(), await newNamespace()];
  const release = (values) => ({
    "deploy/apps/web.yaml": documents(
      helmRelease("web", { releaseName: "web", targetNamespace: target, values }, { namespace: home }),
    ),
  });
  const { repository, run, check } = opened({
    ...release({}),
    "deploy/apps.yaml": documents(fluxKustomization("apps", "deploy/apps")),
  });
  await helm(4, ["install", "web", "charts/web", "-n", target], { cwd: repository.folder });
  const labels = ["helm.toolkit.fluxcd.io/name=web", `helm.toolkit.fluxcd.io/namespace=${home}`];
  await kubectl([
    "label",
    "-n",
    target,
    "deployment/web",
    "configmap/web",
    "secret/web",
    "pvc/web-data",
    "--field-manager=helm-controller",
    ...labels,
  ]);
  const record = ["-n", target, "secret", "sh.helm.release.v1.web.v1"];
  const { metadata, ...content } = JSON.parse((await kubectl(["get", ...record, "-o", "json"])).stdout);
  await apply([{ ...content, metadata: { name: metadata.name, labels: metadata.labels, namespace: home } }]);
  await kubectl(["delete", ...record]);

  expect(await run("audit")).toMatchObject({ conclusion: "success", findings: [], releases: [{ name: "web" }] });
  expect(await check(release({ mode: "slow" }))).toMatchObject({ conclusion: "success", findings: [] });
  expect(summary(await check(release({ persistence: false })))).toEqual(["introduced pending-deletion web-data"]);

  await kubectl(["set", "image", "-n", target, "deployment/web", "app=registry.example/web:hotfix"]);
  await apply([holder("ConfigMap", "extra", {}, target)]);
  const forced = await check({
    "charts/web/templates/extra.yaml": documents(holder("ConfigMap", "extra", { a: "1" }, target)),
  });
  expect(forced.findings.map(({ rule }) => rule).sort()).toEqual(["hand-edit-reverted", "not-deployed"]);

  const snapshot = await cli([
    "snapshot",
    "--release",
    "web",
    "-n",
    target,
    "--deployer",
    "flux",
    "--storage-namespace",
    home,
  ]);
  expect(JSON.parse(snapshot.stdout).stored).toHaveLength(4);
});

async function syncedByArgo(syncOptions) {
  const [home, target] = [await newNamespace(), await newNamespace()];
  const stated = (values, spec = {}, automated = {}) =>
    application(
      "shop-web",
      { helm: { releaseName: "web", valuesObject: values } },
      { destination: { name: "in-cluster", namespace: target }, syncPolicy: { syncOptions, automated }, ...spec },
      { namespace: home },
    );
  const files = (...args) => ({ "deploy/web.yaml": documents(stated(...args)) });
  const release = opened(files({}));
  const { stdout } = await helm(4, ["template", "web", "charts/web", "-n", target], { cwd: release.repository.folder });
  const objects = parseAllDocuments(stdout).flatMap((document) => document.toJS() ?? []);
  const resources = objects.map(({ apiVersion, kind, metadata }) => {
    const [version, group] = apiVersion.split("/").reverse();
    metadata.annotations = {
      "argocd.argoproj.io/tracking-id": `${home}_shop-web:${group ?? ""}/${kind}:${target}/${metadata.name}`,
    };
    return { group, version, kind, namespace: target, name: metadata.name };
  });
  await apply(objects, "-n", target, "--field-manager=argocd-controller", `--server-side=${syncOptions.length > 0}`);
  await apply([{ ...stated({}), status: { resources } }]);
  return { ...release, files, home, target };
}

test.each([[[]], [["ServerSideApply=true"]]])(
  "an Argo-shaped release with %j audits clean, and reviews right",
  async (syncOptions) => {
    const { repository, run, check, files, home, target } = await syncedByArgo(syncOptions);
    const flags = ["--release", "web", "-n", target, "--application", "shop-web", "--storage-namespace", home];
    const snapshot = (await cli(["snapshot", ...flags])).stdout;
    expect(snapshot).not.toMatch(/canary|Y2FuYXJ5/);
    for (const source of [[], ["--manifest", temporaryFile(snapshot)]]) {
      expect(await run("audit", ...source)).toMatchObject({
        conclusion: "success",
        findings: [],
        releases: [{ name: "web" }],
      });
      expect(await check(files({ mode: "slow" }), ...source)).toMatchObject({ conclusion: "success", findings: [] });
      expect(summary(await check(files({ persistence: false }), ...source))).toEqual([
        "introduced pending-deletion web-data",
      ]);
    }

    await kubectl(["set", "image", "-n", target, "deployment/web", "app=registry.example/web:hotfix"]);
    const severities = async () => (await run("audit")).findings.map(({ rule, severity }) => `${severity} ${rule}`);
    expect(await severities()).toEqual(["warning differs"]);
    expect((await check(files({ mode: "slow" }))).findings).toMatchObject([{ rule: "hand-edit-reverted" }]);

    repository.commit(files({}, {}, { selfHeal: true }));
    expect(await severities()).toEqual(["notice differs"]);
    expect((await check(files({ mode: "slow" }, {}, { selfHeal: true }))).findings).toEqual([]);

    const container = ".spec.template.spec.containers[].image";
    for (const rule of [
      { jsonPointers: ["/spec/template/spec/containers/0/image"] },
      { jqPathExpressions: [container] },
      { managedFieldsManagers: ["kubectl-set"] },
    ]) {
      repository.commit(files({}, { ignoreDifferences: [{ group: "apps", kind: "Deployment", ...rule }] }));
      expect(await severities()).toEqual([]);
    }

    repository.commit(files({ persistence: false }));
    expect(summary(await run("audit"))).toContain("existing pending-deletion web-data");
  },
);

test("a `clusters` generator takes names and labels from the granted cluster, and nothing else", async () => {
  const home = await newNamespace();
  const secret = holder("Secret", "eu", { name: "eu", server: "https://canary.example", config: "canary" }, home);
  await apply([
    {
      ...secret,
      metadata: { ...secret.metadata, labels: { "argocd.argoproj.io/secret-type": "cluster", tier: "live" } },
    },
  ]);
  const source = { repoURL: ORIGIN, helm: { values: "mode: '{{server}}'" } };
  const set = applicationSet([{ clusters: { selector: { matchLabels: { tier: "live" } } } }], "web-{{name}}", source);
  const { run } = opened({ "deploy/set.yaml": documents({ ...set, metadata: { name: "set", namespace: home } }) });
  expect((await run("releases")).releases).toMatchObject([{ name: "web-eu" }]);
  expect((await run("check", "--all", "--diff", "--show-values")).stdout).not.toContain("canary.example");
});
