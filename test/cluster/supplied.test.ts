import { expect, test } from "vitest";
import { chart, claim, configMap, deployment, FROM_SECRET, manifest } from "../support/objects.ts";
import { cli, temporaryFile } from "../support/repository.ts";
import { CONFIG_FILE } from "../support/shop.ts";
import { install, summary } from "./release.ts";

const CLAIM_TEMPLATE = "chart/templates/claim.yaml";
const SECRET =
  "apiVersion: v1\nkind: Secret\nmetadata: {name: web-secrets}\ndata: {DB: {{ required `no` .Values.db.password | b64enc }}}";
const objects = (mode) => [
  configMap({ MODE: mode, WORKERS: "{{ .Values.workers }}" }),
  SECRET,
  deployment({ image: "registry.example/web:{{ .Values.image.tag }}", envFrom: FROM_SECRET }),
];
const classed = claim({ spec: { ...claim().spec, storageClassName: "{{ .Values.storageClass }}" } });
const FILES = { [CLAIM_TEMPLATE]: `{{ if .Values.storageClass }}\n${manifest(classed)}\n{{ end }}` };
const SET = ["--set", "image.tag=4f2a9c1,db.password=canary,storageClass=gp3,workers=7"];

test.each([3, 4])("values that Helm %i is given by --set each time stay as deployed", async (major) => {
  const release = await install(objects("fast"), { major, files: FILES, flags: SET });
  await release.deploy("upgrade", ...SET);
  const snapshot = (await cli(["snapshot", "--release", "web", "-n", release.namespace])).stdout;
  expect(snapshot).not.toContain("canary");
  for (const source of [[], ["--manifest", temporaryFile(snapshot)]]) {
    expect(await release.run("audit", ...source)).toMatchObject({ conclusion: "success", findings: [] });
    const harmless = await release.check({ ...FILES, ...chart(objects("slow")) }, "--diff", ...source);
    expect(harmless).toMatchObject({ conclusion: "success", findings: [] });
    const blocked = await release.check({ [CLAIM_TEMPLATE]: null }, ...source);
    expect([blocked.status, summary(blocked)]).toEqual([
      1,
      expect.arrayContaining(["introduced pending-deletion data"]),
    ]);
    expect(harmless.stdout + blocked.stdout).not.toContain("canary");
  }

  await release.kubectl("set", "image", "deployment/web", "app=registry.example/web:hotfix");
  expect(summary(await release.run("audit"))).toEqual(["existing differs web"]);
});

test("a value that a commit removed since the deploy is not supplied, and one that --set overrides is", async () => {
  const files = { ...FILES, "prod.yaml": "storageClass: gp3\nimage: {tag: latest}\n" };
  const flags = ["-f", "prod.yaml", "--set", "image.tag=4f2a9c1,db.password=canary,workers=7"];
  const release = await install(objects("fast"), { files, flags });
  const entry = {
    name: "web",
    namespace: release.namespace,
    chart: "chart",
    values: "prod.yaml",
    deployed: { cluster: "admin" },
  };
  release.repository.commit({ [CONFIG_FILE]: JSON.stringify({ releases: [entry] }) });
  expect((await release.run("audit")).findings).toEqual([]);
  release.repository.commit({ "prod.yaml": "image: {tag: latest}\n" });
  expect(summary(await release.run("audit"))).toEqual(["existing pending-deletion data"]);
});
