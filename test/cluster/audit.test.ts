import { cpSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { chart, claim, configMap, deployment, env, FROM_CONFIG, job, object, secret } from "../support/objects.ts";
import { freshGitHub } from "../support/recovery.ts";
import { cliJson, Repository, ROOT, temporaryFile } from "../support/repository.ts";
import { api, helm, installWidgets, kubectl, newNamespace } from "./cluster.ts";
import { install, summary } from "./release.ts";

const web = (image = "web:1") =>
  deployment({ image, envFrom: FROM_CONFIG, env: env({ A: "1" }) }, { spec: { replicas: 2 } });
const WIDGET = object("example.com/v1", "Widget", "gadget", { spec: { size: 1 } });
const patch = (release, target, body, ...more) =>
  release.kubectl("patch", target, "--type=merge", "-p", JSON.stringify(body), ...more);

test.each([3, 4])("under Helm %i, each class of drift is found, and the printed commands clear it", async (major) => {
  await installWidgets();
  const rest = [secret({ TOKEN: "canary" }), WIDGET, configMap({}, "removed-by-hand")];
  const release = await install([configMap({ MODE: "canary", OLD: "canary" }), web(), ...rest], { major });
  expect(await release.run("audit")).toMatchObject({ conclusion: "success", findings: [] });

  release.repository.commit(chart([configMap({ MODE: "canary", NEW: "canary" }), web("web:2"), ...rest]));
  await release.kubectl("set", "env", "deployment/web", "MODE=canary-slow", "A=canary-hotfix", "mode=canary");
  await patch(release, "configmap/web-config", {
    data: { EXTRA: "canary" },
    metadata: { annotations: { "example.com/note": "canary" } },
  });
  await patch(release, "deployment/web", { spec: { template: { spec: { terminationGracePeriodSeconds: 5 } } } });
  await patch(release, "widget/gadget", { spec: { size: 5, steps: ["canary"] } });
  await release.kubectl("delete", "configmap/removed-by-hand");
  await release.kubectl("create", "deployment", "stray", "--image=stray");

  const report = await release.run("audit", "--audit-log", process.env.AUDIT_LOG);
  const of = (rule) =>
    report.findings
      .filter((finding) => finding.rule === rule)
      .map(({ key, path, object: { name } }) => key ?? path ?? name)
      .sort();
  expect([...new Set(report.findings.map(({ rule }) => rule))]).toEqual([
    "env-collision",
    "env-shadow",
    "pending-deletion",
    "cluster-only",
    "chart-only",
    "differs",
  ]);
  expect([of("pending-deletion"), of("chart-only")]).toEqual([["OLD"], ["NEW", "removed-by-hand"]]);
  expect(of("differs")).toEqual(["A", "spec.size", "spec.template.spec.containers[app].image"]);
  expect(of("cluster-only")).toEqual([
    "EXTRA",
    "MODE",
    'metadata.annotations["example.com/note"]',
    "mode",
    "spec.steps",
    "spec.template.spec.terminationGracePeriodSeconds",
  ]);
  expect(report.causes[0].author).toMatch(/`kubectl-set` \(a person's tool\), last at .* The audit log names `admin`/);
  expect([report.status, report.unmanaged]).toEqual([1, [`${release.namespace}/Deployment/stray`]]);
  expect(report.stdout).not.toContain("canary");

  const { plan } = await release.run("audit", "--plan", "--revert", ...report.causes.map(({ id }) => id));
  const PATH = [process.env[`HELM${major}_BIN`], process.env.KUBECTL].map(dirname).concat(process.env.PATH).join(":");
  for (const command of plan.flatMap(({ commands }) => commands))
    await execa("sh", ["-c", command], {
      cwd: release.repository.folder,
      env: { PATH, HOME: release.repository.folder },
    });
  expect(summary(await release.run("audit"))).toEqual([]);
});

test("accidental sources are recognised, marked as inferred, and a controller's are folded away", async () => {
  const release = await install([configMap({}), web(), claim({}, "2Gi"), job("once")]);
  await patch(
    release,
    "deployment/web",
    { spec: { replicas: 7 } },
    "--subresource=scale",
    "--field-manager=kube-controller-manager",
  );
  const injected = {
    containers: [{ name: "istio-proxy", image: "proxy" }],
    tolerations: [{ key: "node.kubernetes.io/not-ready", operator: "Exists" }],
  };
  await release.kubectl(
    "patch",
    "deployment/web",
    "--field-manager=helm",
    "-p",
    JSON.stringify({ spec: { template: { spec: injected } } }),
  );
  await patch(release, "configmap/web-config", { data: { X: "1" } }, "--field-manager=mystery");
  release.repository.commit(chart([configMap({}), web(), claim({}, "1Gi"), job("once")]));
  const { causes } = await release.run("audit");
  expect(
    causes
      .map(({ author, byController, recommended }) => [
        /looks like (\w+ \w+)|not a known/.exec(author)?.[0],
        byController,
        recommended,
      ])
      .sort(),
  ).toEqual([
    ["looks like a scheduling", true, "cluster"],
    ["looks like a volume", false, "cluster"],
    ["looks like an autoscaler", true, "cluster"],
    ["looks like something that", true, "cluster"],
    ["not a known", false, "chart"],
  ]);
  release.repository.commit(chart([configMap({}), web(), claim({}, "3Gi"), job("once")]));
  await patch(release, "deployment/web", { status: { observedGeneration: 1 } }, "--subresource=status");
  const { stdout } = await release.run("audit");
  expect(stdout).toContain("a claim that is smaller than declared");
  expect(stdout).toContain("the rollout is unfinished");
});

test.each([
  [3, "examples/shop/base/charts/shop", "uploads: {enabled: true}"],
  [4, "examples/shop/base/charts/shop", "uploads: {enabled: true}"],
  [3, "deploy/chart-drift", "rbac: {namespaces: [NAMESPACE]}"],
  [
    4,
    "deploy/chart-drift",
    "rbac: {namespaces: [NAMESPACE], clusterRules: [{apiGroups: [storage.k8s.io], resources: [storageclasses]}]}",
  ],
])("under Helm %i, a fresh install of %s audits and reviews clean", async (major, source, values) => {
  const namespace = await newNamespace();
  const repository = new Repository({ "values.yaml": values.replace("NAMESPACE", namespace) });
  cpSync(join(ROOT, source), join(repository.folder, "chart"), { recursive: true });
  repository.commit({});
  await kubectl(["-n", namespace, "create", "secret", "generic", "chart-drift", "--from-literal=APP_ID=1"]);
  await helm(major, ["install", "web", "chart", "-n", namespace, "-f", "values.yaml"], { cwd: repository.folder });
  const flags = [
    "--repo",
    repository.folder,
    "--chart",
    "chart",
    "-f",
    "values.yaml",
    "--release",
    "web",
    "-n",
    namespace,
    "--kube-context",
    "admin",
  ];
  const audit = await cliJson(["audit", ...flags]);
  expect(audit).toMatchObject({ conclusion: "success", findings: [], notChecked: [] });
  expect(audit.releases[0].fieldsCompared).toBeGreaterThan(30);
  expect(await cliJson(["check", "--all", ...flags])).toMatchObject({
    conclusion: "success",
    findings: [],
    notChecked: [],
  });
  if (!source.startsWith("deploy")) return;
  const { body } = await api(
    "GET",
    `/apis/rbac.authorization.k8s.io/v1/namespaces/${namespace}/roles/${namespace}-web`,
  );
  expect(body.rules).toEqual(
    parse(/```yaml\n(apiVersion: rbac[\s\S]*?)```/.exec(readFileSync(`${ROOT}/docs/operating.md`, "utf8"))[1]).rules,
  );
});

test("the App keeps one audit issue: opened on schedule, updated by /drift, closed when clean", async () => {
  const release = await install([configMap({ A: "1" })]);
  await patch(release, "configmap/web-config", { data: { FIRST: "canary" } });
  const kubeconfig = temporaryFile(readFileSync(process.env.KUBECONFIG));
  const clusters = { admin: { kubeconfig, grants: [{ repositories: ["acme/*"], namespaces: ["*"] }] } };
  const { github, start } = await freshGitHub({ settings: { clusters } });
  const [repository, open] = [
    github.host(release.files),
    Object.assign(github.host(release.files), { isPrivate: false }),
  ];
  const server = await start();
  await expect.poll(() => repository.issues.length).toBe(1);
  const rerun = async () => {
    await repository.say(repository.issues[0].number, "maintainer", "/drift");
    await server.idle();
    return repository.issues;
  };
  expect(repository.issues).toMatchObject([{ state: "open", body: expect.stringContaining("`data.FIRST`") }]);

  await patch(release, "configmap/web-config", { data: { FIRST: null, SECOND: "canary" } });
  expect(await rerun()).toMatchObject([
    { body: expect.stringMatching(/\*\*New.*SECOND[\s\S]*Cleared since the last run \(1\)[\s\S]*FIRST/) },
  ]);
  await patch(release, "configmap/web-config", { data: { SECOND: null } });
  expect(await rerun()).toMatchObject([{ state: "closed" }]);
  await execa("rm", [kubeconfig]);
  expect(await rerun()).toMatchObject([
    { state: "open", body: expect.stringContaining("the kubeconfig cannot be read") },
  ]);
  expect([open.issues, server.log]).toEqual([[], expect.stringContaining("the repository is public")]);
});
