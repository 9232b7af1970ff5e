// Each predicted refusal is followed by the real upgrade.
import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { chart, configMap, definition, queue, secret, service } from "../support/objects.ts";
import { kubectl } from "./cluster.ts";
import { install } from "./release.ts";

const BASE = [configMap({ A: "1" }), secret({ password: "canary" })];

async function expectOutcome(release, head, words) {
  const report = await release.check(head);
  const failures = report.findings.filter(({ rule }) => rule === "upgrade-fails");
  expect(failures).toMatchObject(
    words ? [{ severity: "error", origin: "introduced", message: expect.stringContaining(words) }] : [],
  );
  expect(report.stdout).not.toContain("canary");
  const upgrade = await release.deploy();
  expect(upgrade.failed, upgrade.stderr).toBe(words !== undefined);
}

test("a guard on a key that the live Secret lacks", async () => {
  const guard = (key) => ({
    "chart/templates/guard.yaml": `{{ $_ := required "pass it" (get ((lookup "v1" "Secret" .Release.Namespace "outside").data | default dict) "${key}" | default (ternary "new" "" .Release.IsInstall)) }}`,
  });
  const release = await install(BASE);
  await release.kubectl("create", "secret", "generic", "outside", "--from-literal=old=canary");
  await expectOutcome(release, guard("token"), "a `required` or `fail` guard stops it");
  await expectOutcome(release, guard("old"), undefined);
});

test.each([
  [600_000, undefined],
  [900_000, "Helm can store 1 MiB"],
])("a file of %i random bytes in the release's record", async (bytes, words) => {
  await expectOutcome(await install(BASE), { "chart/logo.png": randomBytes(bytes) }, words);
});

test("a node port that another namespace holds", async () => {
  const onNode = service({ type: "NodePort", selector: null, ports: [{ port: 80, nodePort: 30_017 }] });
  const other = await install([onNode]);
  await expectOutcome(await install(BASE), chart([...BASE, onNode]), `in \`${other.namespace}\` holds`);
});

test("a kind that only crds/ brings, a required field, and a stored version", async () => {
  const queues = (versions) => definition({ required: ["size"], properties: { size: { type: "integer" } } }, versions);
  const crds = { "chart/crds/queue.yaml": JSON.stringify(queues(["v1"])) };
  await expectOutcome(await install(BASE), { ...crds, ...chart([...BASE, queue({ size: 1 })]) }, "only in `crds/`");

  const owner = await install([queues(["v1"])]);
  await kubectl(["wait", "--for=condition=established", "crd/queues.example.com"]);
  await expectOutcome(await install(BASE), chart([...BASE, queue({})]), "is required by its definition");
  await expectOutcome(owner, chart([queues(["v2"])]), "drops `v1`");
});

test("an emptied values file changes nothing, also once it is merged", async () => {
  const files = {
    "chart/templates/extra.yaml": `{{ if .Values.extra }}\n${JSON.stringify(configMap({ A: "1" }, "extra"), null, 1)}\n{{ end }}`,
    "prod.yaml": "extra: true",
  };
  const release = await install(BASE, { files, flags: ["-f", "prod.yaml"] });
  const flags = [
    "--chart",
    "chart",
    "-f",
    "prod.yaml",
    "--release",
    "web",
    "-n",
    release.namespace,
    "--kube-context",
    "admin",
  ];
  expect((await release.check({ "prod.yaml": "" }, ...flags)).findings).toMatchObject([
    { rule: "dead-value", key: "extra" },
  ]);
  release.repository.commit({});
  expect((await release.check({}, ...flags)).findings).toEqual([]);
  await release.deploy("upgrade", "-f", "prod.yaml");
  expect((await release.kubectl("get", "configmap", "extra", "-o", "name")).stdout).toBe("configmap/extra");
});

test("an audit sees no drift in a chart that tells an install from an upgrade", async () => {
  const files = {
    "chart/templates/first.yaml":
      "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: first}\ndata:\n  A: {{ .Release.IsInstall | quote }}",
  };
  const release = await install(BASE, { files });
  expect(await release.run("audit")).toMatchObject({ conclusion: "success", findings: [] });
  await release.deploy();
  expect(await release.run("audit")).toMatchObject({ conclusion: "success", findings: [] });
});
