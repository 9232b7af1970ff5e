import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "vitest";
import { shopRepository } from "../support/catalog.ts";
import { application, documents, fluxKustomization } from "../support/gitops.ts";
import { chart, claim, configMap, deployment, secret, service } from "../support/objects.ts";
import { cli, cliJson, temporaryFile, temporaryFolder } from "../support/repository.ts";
import { CONFIG_FILE } from "../support/shop.ts";
import { api, helm, kubectl, newNamespace } from "./cluster.ts";
import { install } from "./release.ts";

const predictionFile = () => join(temporaryFolder(), "prediction.json");
const verify = (file, ...flags) => cliJson(["verify", "--prediction", file, ...flags]);
const places = ({ differences }) => differences.map(({ object, path, found }) => `${object.kind} ${path} ${found}`);
const POD_NAME = { name: "POD", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } };
const web = (mode, more = []) => [
  deployment({ image: "web:{{ .Values.tag | default 1 }}", env: [POD_NAME] }),
  service(),
  configMap({ MODE: mode }),
  secret({ TOKEN: "{{ .Values.token | default 1 }}-x" }),
  ...more,
];

test.concurrent.for([3, 4])(
  "Helm %i: a merged deletion stops the gate, and verify tells which deploy followed",
  async (major, { expect }) => {
    const release = await install(web("safe", [claim()]), { major, flags: ["--set", "tag=first"] });
    const comment = await release.check(chart(web("fast")), "--supplied", "tag");
    const { id } = comment.findings.find(({ rule }) => rule === "pending-deletion");
    release.repository.commit({});
    const file = predictionFile();
    const flags = ["--set", "tag=canary-tag", "-f", temporaryFile("token: canary-token")];

    const stopped = await release.run("gate", ...flags);
    expect(stopped).toMatchObject({ status: 1, findings: [{ id, origin: "introduced" }] });
    const passed = await release.run("gate", ...flags, "--accept", id, "--save", file);
    expect(passed).toMatchObject({ status: 0, conclusion: "success" });
    expect(stopped.stdout + passed.stdout + readFileSync(file, "utf8")).not.toContain("canary");

    expect(places(await verify(file))).toEqual(
      expect.arrayContaining(["Release status not deployed", "PersistentVolumeClaim  present"]),
    );
    await release.deploy("upgrade", ...flags);
    const asController = ["annotate", "deployment/web", "revision=2", "--field-manager=kube-controller-manager"];
    await release.kubectl(...asController);
    expect(await verify(file)).toMatchObject({ status: 0, conclusion: "success", differences: [] });

    release.repository.write(chart(web("other", [configMap({}, "extra")])));
    await release.deploy("upgrade", "--set", "tag=canary-other");
    const other = await verify(file);
    expect(other.status).toBe(1);
    expect(places(other).sort()).toEqual([
      "ConfigMap  present",
      "ConfigMap data.MODE (hidden)",
      "Deployment spec.template.spec.containers[app].image (hidden)",
    ]);
  },
);

test.concurrent("verify waits for a pending release, and reports one that failed", async ({ expect }) => {
  const release = await install([configMap({ MODE: "safe" })]);
  const file = predictionFile();
  await release.run("gate", "--save", file);
  await release.deploy();
  const setStatus = (status) =>
    release.kubectl("label", "secret/sh.helm.release.v1.web.v2", `status=${status}`, "--overwrite");
  await setStatus("pending-upgrade");
  expect(await verify(file, "--wait", "1")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("still pending"),
  });
  const waiting = verify(file, "--wait", "300");
  await setStatus("failed");
  expect(places(await waiting)).toEqual(["Release status failed"]);
});

const objectsWith = (mode) => [deployment({ env: [POD_NAME] }), configMap({ MODE: mode })];
const FROM_CLUSTER = { [CONFIG_FILE]: "releases: [{from: [deploy, deploy.sh], deployed: {cluster: admin}}]" };

async function define(group, version, kind) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const versions = [{ name: version, served: true, storage: true, schema }];
  const metadata = { name: `${plural}.${group}` };
  const spec = { group, scope: "Namespaced", names: { plural, kind }, versions };
  await api("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", { metadata, spec });
  await kubectl(["wait", "--for=condition=Established", "crd", metadata.name]);
}

const apply = (objects, ...flags) => kubectl(["apply", "-f", temporaryFile(documents(...objects)), ...flags]);

// The controllers' objects are given the shape that those leave behind.
const DEPLOYERS = {
  kubectl: async (namespace) => ({
    files: { "deploy.sh": `kubectl apply -n ${namespace} -f web/\n` },
    deploy: (objects) => apply(objects, "-n", namespace),
  }),
  async flux(namespace) {
    await define("kustomize.toolkit.fluxcd.io", "v1", "Kustomization");
    const definition = fluxKustomization("web", "web", { targetNamespace: namespace });
    definition.metadata.namespace = namespace;
    const entries = ["web_apps_Deployment", "web-config__ConfigMap"].map((id) => ({
      id: `${namespace}_${id}`,
      v: "v1",
    }));
    await apply([{ ...definition, status: { inventory: { entries } } }]);
    return {
      files: { "deploy/web.yaml": documents(definition) },
      deploy: (objects) => apply(objects, "-n", namespace, "--server-side", "--field-manager=kustomize-controller"),
    };
  },
  async argocd(namespace) {
    await define("argoproj.io", "v1alpha1", "Application");
    const destination = { server: "https://kubernetes.default.svc", namespace };
    const definition = application("web", { path: "web" }, { destination }, { namespace });
    const resources = [
      { group: "apps", version: "v1", kind: "Deployment", name: "web", namespace },
      { version: "v1", kind: "ConfigMap", name: "web-config", namespace },
    ];
    await apply([{ ...definition, status: { resources } }]);
    const annotations = { "argocd.argoproj.io/tracking-id": "web:any" };
    const tracked = (object) => ({ ...object, metadata: { ...object.metadata, annotations } });
    return {
      files: { "deploy/web.yaml": documents(definition) },
      deploy: (objects) => apply(objects.map(tracked), "-n", namespace, "--field-manager=argocd-controller"),
    };
  },
};

test.concurrent.for(Object.keys(DEPLOYERS))(
  "plain manifests are gated and verified under %s",
  async (name, { expect }) => {
    const namespace = await newNamespace();
    const { files, deploy } = await DEPLOYERS[name](namespace);
    await deploy(objectsWith("safe"));
    const { folder } = shopRepository({ ...files, ...FROM_CLUSTER, "web/all.yaml": documents(...objectsWith("fast")) });
    const file = predictionFile();
    expect(await cli(["gate", "--save", file], { cwd: folder })).toMatchObject({ status: 0 });
    expect(places(await verify(file))).toEqual(["ConfigMap data.MODE (hidden)"]);
    await deploy(objectsWith("fast"));
    expect(await verify(file)).toMatchObject({ status: 0, differences: [] });
    await kubectl(["set", "env", "deployment/web", "DEBUG=1", "-n", namespace]);
    expect(places(await verify(file))).toEqual(["Deployment spec.template.spec.containers[app].env[DEBUG] (set)"]);
  },
);

test.concurrent("a release that the cluster lacks is a first install", async ({ expect }) => {
  const namespace = await newNamespace();
  const { folder } = shopRepository(chart([configMap({ FIRST: "is-{{ .Release.IsInstall }}" })]));
  const file = predictionFile();
  const flags = ["--chart", "chart", "--release", "web", "-n", namespace, "--kube-context", "admin", "--save", file];
  const report = await cliJson(["gate", ...flags], { cwd: folder });
  expect(report).toMatchObject({ status: 0, releases: [{ effects: { created: ["ConfigMap/web-config"] } }] });
  expect((await cli(["gate", ...flags], { cwd: folder })).stdout).toContain("Nothing blocks this first install");
  await helm(3, ["install", "web", "./chart", "-n", namespace], { cwd: folder });
  expect(await verify(file)).toMatchObject({ status: 0 });
});
