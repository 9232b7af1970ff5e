import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { startControlPlane } from "../../scripts/control-plane.ts";
import {
  chart,
  claim,
  configMap,
  deployment,
  env,
  FROM_CONFIG,
  FROM_SECRET,
  job,
  object,
  secret,
  service,
} from "../support/objects.ts";
import { freshGitHub } from "../support/recovery.ts";
import { cli, cliJson, ROOT, temporaryFile } from "../support/repository.ts";
import { api, installWidgets, kubectl } from "./cluster.ts";
import { install, summary } from "./release.ts";

const web = (inline = { A: "1" }) =>
  deployment({ envFrom: [...FROM_CONFIG, ...FROM_SECRET], env: inline && env(inline) });
const OBJECTS = [
  configMap({ MODE: "canary-fast", OLD: "canary-old", SPARE: "" }),
  secret({ TOKEN: "canary-token" }),
  web(),
];
const DOCUMENTED_ROLE = parse(
  /```yaml\n(apiVersion: rbac[\s\S]*?)```/.exec(readFileSync(`${ROOT}/docs/operating.md`, "utf8"))[1],
);

async function grant({ namespace, kubectl: inNamespace }, ...without) {
  const rules = DOCUMENTED_ROLE.rules
    .map((rule) => ({
      ...rule,
      resources: rule.resources.filter((name) => !without.includes(name)),
    }))
    .filter(({ resources }) => resources.length > 0);
  await api("POST", `/apis/rbac.authorization.k8s.io/v1/namespaces/${namespace}/roles`, {
    ...DOCUMENTED_ROLE,
    metadata: { name: "reader" },
    rules,
  });
  await inNamespace("create", "rolebinding", "reader", "--role=reader", "--user=reader");
}

test.each([
  [3, "client", ["introduced pending-deletion MODE", "introduced pending-deletion A", "resolved env-shadow MODE"]],
  [4, "server", ["existing env-shadow MODE", "introduced pending-deletion A"]],
])(
  "under exactly the documented role, a Helm %i release is reviewed %s-side, with reads only",
  async (major, apply, expected) => {
    const release = await install(OBJECTS, { major, cluster: "reader", flags: ["--set", "db.password=canary"] });
    await grant(release);
    await release.kubectl("set", "env", "deployment/web", "MODE=canary-slow");
    const report = await release.check(chart([...OBJECTS.slice(0, 2), web(null)]));
    expect(report).toMatchObject({
      errors: [],
      releases: [{ apply, live: true, stored: { source: "cluster", revision: 1 } }],
    });
    expect(summary(report).sort()).toEqual(expected.sort());
    expect(report.notChecked).toMatchObject([{ what: "the deployed value `db.password`" }]);
    expect(report.stdout).not.toContain("canary");
    const events = readFileSync(process.env.AUDIT_LOG, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(new Set(events.filter(({ user }) => user.username === "reader").map(({ verb }) => verb))).toEqual(
      new Set(["get", "list"]),
    );
  },
);

test("the first release's Role leaves the surroundings unknown, and the check green", async () => {
  const release = await install(OBJECTS, { cluster: "reader" });
  await grant(release, "namespaces", "resourcequotas", "limitranges", "pods");
  const report = await release.check(chart([...OBJECTS, service({ selector: { tier: "other" } }, "other")]));
  expect(report).toMatchObject({ conclusion: "success", findings: [] });
  expect(report.notChecked.map(({ what }) => what)).toEqual([
    `the Pod Security level, quotas and limit ranges of \`${release.namespace}\``,
    "whether `Service/other` selects any pods",
  ]);
});

test("the documented Role shows the namespace's level, its pods and its accounts", async () => {
  const release = await install(OBJECTS, { cluster: "reader" });
  await grant(release);
  await release.kubectl("run", "stray", "--image=stray", "--labels=tier=stray");
  await release.kubectl("label", "namespace", release.namespace, "pod-security.kubernetes.io/enforce=baseline");
  const services = ["stray", "other"].map((tier) => service({ selector: { tier } }, tier));
  const worker = deployment({}, { name: "worker", pod: { hostPID: true, serviceAccountName: "worker" } });
  const report = await release.check(chart([...OBJECTS, worker, ...services]));
  const findings = report.findings.filter(({ rule }) => rule !== "access-changes");
  expect(summary({ ...report, findings })).toEqual([
    "introduced rollout-stalls worker",
    "introduced broken-route other",
    "introduced missing-reference worker",
  ]);
  expect(new Set(findings.map(({ severity }) => severity))).toEqual(new Set(["error"]));
});

describe("what cannot be read is never absent", () => {
  test("a forbidden kind of the release's own fails the check, unless the operator excludes it", async () => {
    const release = await install([...OBJECTS, claim()], { cluster: "reader" });
    await grant(release, "persistentvolumeclaims");
    expect(await release.check({})).toMatchObject({
      status: 2,
      errors: [{ message: "reading `PersistentVolumeClaim/data` is forbidden" }],
    });
    const settings = temporaryFile("clusters: {reader: {context: reader, excludeKinds: [PersistentVolumeClaim]}}");
    const report = await release.check(chart(OBJECTS), "--settings", settings);
    expect([report.errors, summary(report)]).toEqual([[], ["introduced pending-deletion data"]]);
  });

  test("a forbidden kind that is only referred to is not checked", async () => {
    const release = await install([deployment({ envFrom: FROM_CONFIG })], { cluster: "reader" });
    await grant(release, "configmaps");
    const report = await release.check({});
    expect(report).toMatchObject({ conclusion: "success", findings: [] });
    expect(report.notChecked).toContainEqual(
      expect.objectContaining({ what: "live `ConfigMap/web-config`", reason: "reading it is forbidden" }),
    );
  });

  test("no rights at all, or a server that has stopped, is a failure", async () => {
    const release = await install(OBJECTS, { cluster: "reader" });
    expect(await release.check({})).toMatchObject({
      conclusion: "failure",
      errors: [{ message: expect.stringContaining("forbidden") }],
    });

    const plane = await startControlPlane();
    onTestFinished(plane.stop);
    const { clusters, ...rest } = JSON.parse(readFileSync(plane.kubeconfig, "utf8"));
    const { server, "certificate-authority": authority } = clusters[0].cluster;
    const KUBECONFIG = temporaryFile(
      JSON.stringify({
        ...rest,
        clusters: [
          { name: "local", cluster: { server, "certificate-authority": temporaryFile(readFileSync(authority)) } },
        ],
      }),
    );
    const run = () =>
      cliJson(["check", "--all", "--kube-context", "admin"], { cwd: release.repository.folder, env: { KUBECONFIG } });
    expect(await run()).toMatchObject({
      conclusion: "neutral",
      notChecked: [{ reason: expect.stringMatching(/first install or the name is mistyped/) }],
    });
    await plane.stop();
    expect(await run()).toMatchObject({
      conclusion: "failure",
      errors: [{ message: "the cluster could not be reached (ECONNREFUSED)" }],
    });
  });

  test("a record that unpacks past the limit is refused", async () => {
    const release = await install(OBJECTS);
    const stringData = { release: gzipSync(Buffer.alloc(2 ** 26 + 1)).toString("base64") };
    await api(
      "PATCH",
      `/api/v1/namespaces/${release.namespace}/secrets/sh.helm.release.v1.web.v1`,
      { stringData },
      "application/merge-patch+json",
    );
    expect((await release.check({})).errors).toMatchObject([{ message: expect.stringContaining("(releaseMiB)") }]);
  });
});

describe("the stored release", () => {
  test("after a failed upgrade is the deployed revision, and the render gets the next number", async () => {
    const revisioned = job("step-{{ .Release.Revision }}");
    const release = await install([configMap({ OLD: "1" }), job("once"), revisioned]);
    release.repository.write(chart([configMap({ OLD: "1" }), job("once", { image: "web:2" })]));
    expect((await release.deploy()).failed).toBe(true);
    const report = await release.check(chart([configMap({}), job("once"), revisioned]));
    expect([report.releases[0].stored.revision, summary(report)]).toEqual([1, ["introduced pending-deletion OLD"]]);
    expect(Object.keys(report.releases[0].receipt.workloads)).toContain("Job/step-3");
  });

  test("may be kept in ConfigMaps, and stops every upgrade while it is pending", async () => {
    const release = await install(OBJECTS, { env: { HELM_DRIVER: "configmap" } });
    await release.kubectl("label", "configmap", "sh.helm.release.v1.web.v1", "status=pending-upgrade", "--overwrite");
    expect(summary(await release.check({}))).toEqual(["existing upgrade-fails"]);
    expect(await release.run("audit")).toMatchObject({
      findings: [],
      notChecked: [{ reason: expect.stringContaining("pending-upgrade") }],
    });
  });
});

test("an unserved API, an object of another owner and another release's ConfigMap are all seen", async () => {
  const release = await install([deployment()]);
  await release.kubectl("create", "configmap", "web-config", "--from-literal=MODE=a");
  await release.kubectl("create", "configmap", "taken");
  const report = await release.check(
    chart([
      deployment({ envFrom: FROM_CONFIG, env: env({ MODE: "b" }) }),
      configMap({}, "taken"),
      object("nothing.example/v1", "Thing", "thing"),
    ]),
  );
  expect(summary(report)).toEqual([
    "introduced upgrade-fails taken",
    "introduced upgrade-fails thing",
    "introduced env-shadow MODE",
  ]);
});

test.each([3, 4])("a snapshot of a Helm %i release holds no value, and finds what the cluster does", async (major) => {
  await installWidgets();
  const widget = object("example.com/v1", "Widget", "gadget", { spec: { parts: env({ "canary-part": "canary" }) } });
  const others = [widget, job("once", { env: env({ B: "canary" }) })];
  const release = await install([...OBJECTS, ...others], { major, flags: ["--set", "password=canary"] });
  await release.kubectl("set", "env", "deployment/web", "MODE=canary-slow");
  await kubectl(["-n", release.namespace, "apply", "-f", "-"], { input: JSON.stringify(OBJECTS[1]) });
  const { stdout } = await cli(["snapshot", "--release", "web", "-n", release.namespace]);
  expect(stdout).not.toMatch(/canary|Y2FuYXJ5|[\da-f]{40}/);

  const fromSnapshot = ["--manifest", temporaryFile(stdout)];
  expect(summary(await release.check({}, ...fromSnapshot))).toEqual(["existing env-shadow MODE"]);
  const head = chart([
    configMap({ MODE: "canary-fast" }),
    OBJECTS[1],
    web({ TOKEN: "x" }),
    widget,
    job("once", { env: env({ B: "other" }) }),
  ]);
  const [cluster, snapshot] = [await release.check(head), await release.check(head, ...fromSnapshot)];
  const graded = ({ findings }) => findings.map(({ id, rule, origin, severity }) => [id, rule, origin, severity]);
  expect(graded(snapshot)).toEqual(graded(cluster));
  expect(new Set(cluster.findings.map(({ rule }) => rule))).toEqual(
    new Set(["upgrade-fails", "env-shadow", "pending-deletion"]),
  );
  expect((await cli(["check", ...fromSnapshot], { cwd: release.repository.folder })).stdout).toContain(
    "snapshot 1 min old",
  );
});

test("the App reads only the namespaces that the operator granted to the repository", async () => {
  const release = await install(OBJECTS);
  const grants = [
    { repositories: ["acme/shop"], namespaces: [release.namespace] },
    { repositories: ["acme/other"], namespaces: ["elsewhere"] },
  ];
  const { github, start } = await freshGitHub({ settings: { clusters: { admin: { context: "admin", grants } } } });
  const server = await start();
  const [shop, other] = ["shop", "other"].map((name) => github.host(release.files, { name }));
  const prying = chart([
    ...OBJECTS,
    configMap({}, "extension-apiserver-authentication", { metadata: { namespace: "kube-system" } }),
  ]);
  const sha = await shop.push(1, chart([...OBJECTS, configMap({}, "new")]));
  await shop.push(2, prying);
  await other.push(1, prying);
  await server.idle();
  expect([shop.conclusion(sha), shop.ownComments(1)[0].body]).toEqual([
    "success",
    expect.stringContaining("revision 1, live cluster"),
  ]);
  expect(shop.ownComments(2)[0].body).toContain("has not granted this repository the namespace `kube-system`");
  expect(other.ownComments(1)[0].body).toContain(
    `has not granted this repository the namespace \`${release.namespace}\``,
  );
});
