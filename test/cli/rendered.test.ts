import { expect, test } from "vitest";
import { documents } from "../support/gitops.ts";
import { claim, configMap } from "../support/objects.ts";
import { cli, cliJson, temporaryFolder, writeTree } from "../support/repository.ts";

const secret = (PASSWORD) => ({ apiVersion: "v1", kind: "Secret", metadata: { name: "db" }, stringData: { PASSWORD } });
const cwd = writeTree(temporaryFolder(), {
  "old.yaml": documents(configMap({ A: "1" }), claim(), secret("canary-1")),
  "new/config.json": JSON.stringify(configMap({ A: "2" })),
  "new/below/secret.yaml": documents(secret("canary-2")),
  "new/manifest.json": '{"config.json": "environments/prod"}',
  "empty.yaml": "",
  "broken.yaml": "kind: ConfigMap\ndata: [\n",
});
const check = (...args) => cliJson(["check", "--rendered", ...args], { cwd });
const rulesOf = ({ findings }) => findings.map(({ rule }) => rule);

test("a file is compared with a folder, outside any repository, as the deployer would apply them", async () => {
  const report = await check("old.yaml", "new", "--release", "web", "-n", "shop");
  expect(report).toMatchObject({ status: 0, unread: [], releases: [{ name: "web", manifests: ["new"] }] });
  expect(rulesOf(report)).toContain("left-behind");
  expect(report.stdout).not.toContain("canary");
  const pruned = await check("old.yaml", "new", "--deployer", "flux", "--manifest", "old.yaml");
  expect(pruned.status).toBe(1);
  expect(rulesOf(pruned)).toContain("pending-deletion");
});

test.each([
  [["old.yaml", "empty.yaml"], "`empty.yaml` holds no objects"],
  [["broken.yaml", "new"], "`broken.yaml` cannot be read: at line"],
  [["old.yaml"], "takes two files or folders"],
])("%j cannot be evaluated", async (args, message) => {
  const { status, stderr } = await cli(["check", "--rendered", ...args], { cwd });
  expect(status).toBe(2);
  expect(stderr.replaceAll("`", "")).toContain(message.replaceAll("`", ""));
});
