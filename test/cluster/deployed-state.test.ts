// Each story predicts a deploy, and then runs it.
import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { startControlPlane } from "../../scripts/control-plane.ts";
import { chart, service } from "../support/objects.ts";
import { cli, cliJson, Repository, temporaryFile, temporaryFolder } from "../support/repository.ts";
import { CONFIG_FILE } from "../support/shop.ts";
import { helm, kubectl } from "./cluster.ts";
import { summary } from "./release.ts";
import { decisive, story, TOUCH, WEB, web } from "./stories.ts";

test("a switch to server-side apply introduces its conflict", async () => {
  const release = await story({ flags: "--server-side=false" });
  await release.deploy();
  await release.kubectl("set", "image", "deployment/web", "app=registry.example/web:hotfix");
  const review = await release.check({ "deploy.sh": release.command("--server-side=true") });
  expect([review.status, summary(review)]).toEqual([1, expect.arrayContaining(["introduced upgrade-fails web"])]);

  const config = readFileSync(`${release.repository.folder}/${CONFIG_FILE}`, "utf8");
  const applied = (apply) => ({
    "deploy.sh": null,
    [CONFIG_FILE]: config.replace('"chart":', `"apply":"${apply}","chart":`),
  });
  release.repository.commit(applied("client"));
  expect(summary(await release.check(applied("server")))).toContain("introduced upgrade-fails web");
  expect((await release.deploy("--server-side=true")).stderr).toContain("conflict");
});

test("a failed revision, and then a pending one, is said before the first fold", async () => {
  const release = await story();
  await release.deploy();
  release.repository.write(chart([...web(), service({ ports: [{ port: 99_999 }] })]));
  expect((await release.deploy()).exitCode).toBe(1);
  const review = await release.check({ ...WEB, ...TOUCH });
  expect(review).toMatchObject({
    findings: [],
    releases: [{ stored: { revision: 1, unfinished: { revision: 2, status: "failed" } } }],
  });
  expect(await release.lead("check", ...(await release.viaSnapshot()))).toContain("The last revision, 2, failed.");
  expect((await release.deploy()).exitCode).toBe(0);
  expect((await release.check({})).releases[0].stored.unfinished).toBeUndefined();

  // No controller runs, so this waits until it is ended.
  const waiting = release.deploy("--set tag=v2 --wait --timeout 5m");
  const statuses = async () =>
    (await release.kubectl("get", "secrets", "-l", "status=pending-upgrade", "-o", "name")).stdout;
  await expect.poll(statuses).toContain("web.v4");
  waiting.kill("SIGKILL");
  await waiting;
  expect(await release.lead("check")).toMatch(/The last revision, 4, is `pending-upgrade`/);
  expect((await release.check({})).releases[0].effects.fails).toBe(true);
  expect((await release.deploy()).stderr).toContain("another operation");
});

test("an old snapshot misses what the deploy does, and is neutral", async () => {
  const release = await story();
  await release.deploy();
  const snapshot = await release.snapshot();
  await release.deploy("--set storageClass=fast");
  const aged = (days) => {
    const takenAt = new Date(Date.now() - days * 86_400_000).toISOString();
    return ["--manifest", temporaryFile(snapshot.replace(/"takenAt":"[^"]+"/, `"takenAt":"${takenAt}"`))];
  };
  expect((await release.check(TOUCH, ...aged(13))).conclusion).toBe("success");
  for (const report of [await release.check(TOUCH, ...aged(15)), await release.run("audit", ...aged(15))])
    expect([report.conclusion, decisive(report)]).toEqual(["neutral", expect.stringContaining("older than 14 days")]);
  await release.deploy();
  expect(await release.hasClaim()).toBe(false);
});

/** A kubeconfig with a context for each of two real API servers. */
async function twoClusters(names) {
  const second = await startControlPlane();
  onTestFinished(second.stop);
  const parts = [process.env.KUBECONFIG, second.kubeconfig].map((path) => JSON.parse(readFileSync(path, "utf8")));
  const entries = names.flatMap((aliases, index) => aliases.map((name) => ({ name, part: parts[index] })));
  const config = {
    apiVersion: "v1",
    kind: "Config",
    clusters: entries.map(({ name, part }) => ({ ...part.clusters[0], name })),
    users: entries.map(({ name, part }) => ({ ...part.users[0], name })),
    contexts: entries.map(({ name }) => ({ name, context: { cluster: name, user: name } })),
  };
  return temporaryFile(JSON.stringify(config));
}

test("--kube-context compares only the releases that go to that cluster", async () => {
  const KUBECONFIG = await twoClusters([["blue", "gke_shop_prod", "other"], ["green"]]);
  const { namespace } = await story();
  const clusters = { prod: "blue", staging: "green" };
  const entries = (more) =>
    Object.keys(clusters).map((environment) => ({
      name: "web",
      namespace,
      environment,
      chart: "chart",
      values: `${environment}.yaml`,
      ...more(environment),
    }));
  const configured = (more = () => ({})) => ({ [CONFIG_FILE]: JSON.stringify({ releases: entries(more) }) });
  const repository = new Repository({ ...WEB, "staging.yaml": "tag: v2\n", ...configured() });
  const options = { cwd: repository.folder, env: { KUBECONFIG, HOME: temporaryFolder() } };
  const command = (environment) =>
    `upgrade --install web ./chart -n ${namespace} --create-namespace -f ${environment}.yaml --kube-context ${clusters[environment]}`;
  const deploy = (environment) => helm(3, command(environment).split(" "), options);
  const inProd = (...args) => kubectl(["--kubeconfig", KUBECONFIG, "--context", "blue", "-n", namespace, ...args]);
  await Promise.all([deploy("prod"), deploy("staging")]);
  await inProd("set", "image", "deployment/web", "app=registry.example/web:hotfix");

  const blamed = async (context, ...more) => {
    const flags = ["--kube-context", context, ...more];
    const reports = await Promise.all([["check", "--all"], ["audit"]].map((it) => cliJson([...it, ...flags], options)));
    return reports.map(({ findings }) => findings.map(({ environment }) => environment).join());
  };
  expect(await blamed("gke_shop_prod")).toEqual(["prod", "prod"]);
  expect(await blamed("other", "--environment", "prod")).toEqual(["prod", "prod"]);
  const unsure = await cliJson(["check", "--all", "--kube-context", "other"], options);
  expect([unsure.conclusion, unsure.findings, decisive(unsure)]).toEqual([
    "neutral",
    [],
    expect.stringContaining("`--environment prod`"),
  ]);
  expect((await cli(["audit", "--kube-context", "other"], options)).stderr).toContain("--environment prod");
  expect((await cli(["explain", "tag", "--kube-context", "other"], options)).stdout).toContain("--environment prod");

  repository.commit(configured((environment) => ({ deployed: { cluster: clusters[environment] } })));
  expect([await blamed("blue"), await blamed("other"), await blamed("green")]).toEqual([
    ["prod", "prod"],
    ["prod", "prod"],
    ["", ""],
  ]);
  expect(await cliJson(["audit", "--kube-context", "green"], options)).toMatchObject({
    conclusion: "success",
    releases: [{ environment: "staging" }],
  });

  repository.commit({ ...configured(), "deploy.sh": `helm ${command("prod")}\nhelm ${command("staging")}\n` });
  expect([await blamed("blue"), await blamed("green")]).toEqual([
    ["prod", "prod"],
    ["", ""],
  ]);

  const image = async () => (await inProd("get", "deployment/web", "-o", "jsonpath={..image}")).stdout;
  await deploy("staging");
  expect(await image()).toBe("registry.example/web:hotfix");
  await deploy("prod");
  expect(await image()).toBe("registry.example/web:v1");
});
