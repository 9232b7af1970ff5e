import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { WEB } from "../support/check.ts";
import { cli, Repository, temporaryFile, temporaryFolder } from "../support/repository.ts";
import { CONFIG_FILE, DROP_CLAIM, SHOP } from "../support/shop.ts";

test.each([
  [
    "a mistyped setting",
    { [CONFIG_FILE]: "releases:\n  - chart: chart\n    valeus: []\n" },
    [],
    {},
    "`.github/chart-drift.yml:3`: `releases[0]` has no setting `valeus`",
  ],
  [
    "an ignore entry with no reason",
    { [CONFIG_FILE]: "ignore:\n  - rule: env-shadow\n" },
    [],
    {},
    ":2`: `ignore[0].reason`: expected a reason",
  ],
  ["broken YAML", { [CONFIG_FILE]: "rules: [\n" }, [], {}, "not valid YAML"],
  ["UTF-16", { [CONFIG_FILE]: Buffer.from("\uFEFFrules: {}", "utf16le") }, [], {}, "is not UTF-8 text"],
  ["a missing Helm", {}, [], { HELM_BIN: "/no/helm" }, "HELM_BIN names `/no/helm`"],
  ["a wrong ref", {}, ["--base", "nope"], {}, "the ref `nope` does not exist"],
  ["a missing manifest", {}, [...WEB, "--manifest", "nope.yaml"], {}, "`nope.yaml` does not exist"],
  ["an empty manifest", {}, [...WEB, "--manifest", temporaryFile("# nothing\n")], {}, "holds no objects"],
  [
    "an empty live file",
    {},
    [...WEB, "--manifest", temporaryFile(SHOP["state/web.yaml"]), "--live", temporaryFile("")],
    {},
    "holds no objects",
  ],
  ["a missing values file", {}, [...WEB, "-f", "nope.yaml"], {}, "`nope.yaml` does not exist"],
  ["a missing chart", {}, ["--chart", "nope"], {}, "`nope` does not exist"],
  ["a folder that is no chart", {}, ["--chart", "state"], {}, "relative to the repository's root"],
  ["an unknown release", {}, ["--release", "nope"], {}, "no release matches `nope`"],
  ["an unknown context", {}, [...WEB, "--kube-context", "nope"], {}, "kubeconfig"],
  ["no repository", {}, ["--repo", temporaryFolder()], {}, "is not a git repository"],
  ["a wrong flag", {}, ["--apply", "nope"], {}, "Allowed choices"],
])("%s gives one clear line and status 2", async (_, files, args, env, message) => {
  const repository = new Repository({ ...SHOP, ...files });
  repository.write(DROP_CLAIM);
  const { status, stderr } = await cli(["check", ...args], { cwd: repository.folder, env });
  expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
  // On a slow machine, a line of progress may come first.
  expect(stderr.split("\n").filter((line) => !line.endsWith("…"))).toHaveLength(1);
});

test("a cluster that does not answer is a failure, never an absent release", async () => {
  const silent = createServer(() => undefined);
  await once(silent.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void silent.close().closeAllConnections());
  const cluster = { server: `http://127.0.0.1:${silent.address().port}`, "insecure-skip-tls-verify": true };
  const kubeconfig = {
    clusters: [{ name: "c", cluster }],
    users: [{ name: "u" }],
    contexts: [{ name: "slow", context: { cluster: "c", user: "u" } }],
  };
  const args = [
    "check",
    "--all",
    "--kube-context",
    "slow",
    "--settings",
    temporaryFile("limits: {clusterSeconds: 0.2}"),
  ];
  const { status, stderr } = await cli(args, {
    cwd: new Repository(SHOP).folder,
    env: { KUBECONFIG: temporaryFile(JSON.stringify(kubeconfig)) },
  });
  expect([status, stderr]).toEqual([2, expect.stringContaining("did not answer within 0.2 s")]);
});

test.each([
  ["--repo", temporaryFolder()],
  ["--apply", "nope"],
])("with a wrong %s, JSON is still a report", async (...flags) => {
  const { status, stdout } = await cli(["check", ...flags, "--format", "json"]);
  expect([status, JSON.parse(stdout)]).toMatchObject([
    2,
    { version: 1, conclusion: "failure", findings: [], errors: [{}] },
  ]);
});
