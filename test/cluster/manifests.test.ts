// Releases without a chart. kubectl is real; the controllers' objects are given the shape that those leave behind.
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { shopRepository } from "../support/catalog.ts";
import { application, documents, fluxKustomization, PRUNING } from "../support/gitops.ts";
import { claim, configMap } from "../support/objects.ts";
import { cli, cliJson, temporaryFile, temporaryFolder } from "../support/repository.ts";
import { CONFIG_FILE } from "../support/shop.ts";
import { api, kubectl, newNamespace } from "./cluster.ts";
import { summary } from "./release.ts";

const apply = (objects, ...flags) => kubectl(["apply", "-f", temporaryFile(documents(...objects)), ...flags]);
const CONFIG = configMap({ MODE: "safe", SIZE: "2" }, "web");
const DATA = { ...claim(), metadata: { name: "data" } };
const FROM_CLUSTER = { [CONFIG_FILE]: "releases: [{from: [deploy, deploy.sh], deployed: {cluster: admin}}]" };
const HAND_EDIT = ["patch", "configmap/web", "-p", '{"data":{"MODE":"fast"}}'];

function opened(files) {
  const repository = shopRepository({ "web/config.yaml": documents(CONFIG), ...FROM_CLUSTER, ...files });
  const options = { cwd: repository.folder };
  const snapshot = async (...args) => {
    const file = join(temporaryFolder(), "state.json");
    expect(await cli(["snapshot", ...args, "-o", file], options)).toMatchObject({ status: 0, stderr: "" });
    return file;
  };
  return { repository, snapshot, run: (...args) => cliJson(args, options), text: (...args) => cli(args, options) };
}

async function define(group, version, kind) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const versions = [{ name: version, served: true, storage: true, schema }];
  const metadata = { name: `${plural}.${group}` };
  const spec = { group, scope: "Namespaced", names: { plural, kind }, versions };
  await api("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", { metadata, spec });
  await kubectl(["wait", "--for=condition=Established", "crd", metadata.name]);
}

beforeAll(async () => {
  await define("kustomize.toolkit.fluxcd.io", "v1", "Kustomization");
  await define("argoproj.io", "v1alpha1", "Application");
});

test("Flux's inventory shows a pending deletion, in the cluster and in a snapshot", async () => {
  const [home, target] = [await newNamespace(), await newNamespace()];
  const definition = fluxKustomization("web", "web", { targetNamespace: target });
  definition.metadata.namespace = home;
  const entries = ["web__ConfigMap", "data__PersistentVolumeClaim"].map((id) => ({ id: `${target}_${id}`, v: "v1" }));
  await apply([{ ...definition, status: { inventory: { entries } } }]);
  await apply([CONFIG, DATA], "-n", target, "--server-side", "--field-manager=kustomize-controller");
  const { run, snapshot } = opened({ "deploy/web.yaml": documents(definition) });

  const report = await run("check", "--all");
  expect(summary(report)).toEqual(["existing pending-deletion data"]);
  expect(report.releases).toMatchObject([{ stored: { source: "cluster" }, live: true }]);
  const file = await snapshot("--release", "web", "-n", home, "--deployer", "flux");
  expect(summary(await run("check", "--all", "--manifest", file))).toEqual(["existing pending-deletion data"]);
});

test("Argo CD's status shows a hand edit of a plain object", async () => {
  const [home, target] = [await newNamespace(), await newNamespace()];
  const destination = { server: "https://kubernetes.default.svc", namespace: target };
  const definition = application("web", { path: "web" }, { ...PRUNING, destination }, { namespace: home });
  const resources = [{ version: "v1", kind: "ConfigMap", namespace: target, name: "web" }];
  await apply([{ ...definition, status: { resources } }]);
  const annotations = { "argocd.argoproj.io/tracking-id": `web:/ConfigMap:${target}/web` };
  await apply(
    [{ ...CONFIG, metadata: { name: "web", annotations } }],
    "-n",
    target,
    "--field-manager=argocd-controller",
  );
  const { run } = opened({ "deploy/web.yaml": documents(definition) });

  expect(await run("audit")).toMatchObject({ conclusion: "success", findings: [] });
  await kubectl(["-n", target, ...HAND_EDIT]);
  expect(summary(await run("check", "--all"))).toEqual(["existing hand-edit-reverted MODE"]);
});

test("kubectl prunes what was predicted, though no file ever named it", async () => {
  const namespace = await newNamespace();
  const command = `apply -n ${namespace} -f web --prune --all`;
  const { repository, run, snapshot } = opened({ "deploy.sh": `kubectl ${command}` });
  const account = { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "spare" } };
  await apply([CONFIG, configMap({ A: "1" }, "stray"), account], "-n", namespace);
  await kubectl(["-n", namespace, "create", "configmap", "unmarked"]);

  const { releases } = await run("check", "--all");
  expect(releases[0].effects.deleted).toEqual(["ConfigMap/stray"]);
  const file = await snapshot("--release", "web", "-n", namespace, "--deployer", "kubectl");
  expect((await run("check", "--all", "--manifest", file)).releases[0].effects.deleted).toEqual(["ConfigMap/stray"]);
  const { stdout } = await kubectl(command.split(" "), { cwd: repository.folder });
  expect(stdout.match(/\S+(?= pruned)/g)).toEqual(["configmap/stray"]);
});

test("the audit of a server-side kubectl release finds a conflict, and speaks of no chart", async () => {
  const namespace = await newNamespace();
  const entry = `{name: web, namespace: ${namespace}, manifests: web, deployed: {cluster: admin}}`;
  const { repository, run, text } = opened({ [CONFIG_FILE]: `releases: [${entry}]` });
  await apply([CONFIG], "-n", namespace, "--server-side");
  await kubectl(["-n", namespace, ...HAND_EDIT]);

  const { stdout } = await text("audit");
  expect(stdout).toContain("fails on it");
  expect(stdout.replace(/chart.drift/gi, "")).not.toMatch(/chart|helm/i);
  const [command] = (await run("audit")).causes[0].chartWins.commands;
  await kubectl(command.split(" ").slice(1), { cwd: repository.folder });
  expect(await run("audit")).toMatchObject({ conclusion: "success", findings: [] });
});
