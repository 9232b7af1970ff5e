// Each story predicts a deploy, and then runs it.
import { setTimeout as pause } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { chart, secret } from "../support/objects.ts";
import { summary } from "./release.ts";
import { CLAIM, DEFAULTS, decisive, story, TOUCH, web } from "./stories.ts";

const WITH_CLAIM = { "prod.yaml": "tag: v1\nstorageClass: fast\n" };
const WITHOUT_CLAIM = { "prod.yaml": "tag: v1\n" };

describe.each([true, false])("with a command that is known: %s", (isKnown) => {
  async function expectLossOfClaim(release) {
    for (const source of [[], await release.viaSnapshot()]) {
      const review = await release.check(TOUCH, ...source);
      expect(review).toMatchObject({
        conclusion: "neutral",
        releases: [{ effects: { deleted: ["PersistentVolumeClaim/data"] } }],
      });
      expect(summary(review)).toContain("existing pending-deletion data");
      expect(decisive(review)).toMatch(isKnown ? /`storageClass`/ : /`supplied: \[storageClass\]`/);
      expect(summary(await release.run("audit", ...source))).toEqual(["existing pending-deletion data"]);
    }
    expect(await release.lead("check")).toMatch(/PersistentVolumeClaim\/data/);
    expect(await release.hasClaim()).toBe(true);
    await release.deploy();
    expect(await release.hasClaim()).toBe(false);
  }

  test("a rollback brings back a claim, and the next deploy deletes it", async () => {
    const release = await story({ isKnown, files: WITH_CLAIM });
    await release.deploy();
    release.repository.commit(WITHOUT_CLAIM);
    await release.deploy();
    await release.helm("rollback", "web", "1");
    await expectLossOfClaim(release);
  });

  test("an old commit is promoted late, and the next deploy deletes its claim", async () => {
    const release = await story({ isKnown, files: WITH_CLAIM });
    release.repository.commit(WITHOUT_CLAIM);
    // Git keeps time in seconds.
    await pause(1100);
    release.repository.git("checkout", "-q", "HEAD~1");
    await release.deploy();
    release.repository.git("checkout", "-q", "main");
    await expectLossOfClaim(release);
  });

  test("a pull request that writes a one-off value down is green", async () => {
    const release = await story({ isKnown });
    await release.deploy("--set memory=4Gi");
    const review = await release.check({ "prod.yaml": "tag: v2\nmemory: 4Gi\n" });
    expect([review.conclusion, summary(review).filter((it) => !it.startsWith("resolved"))]).toEqual(["success", []]);
    await release.deploy();
    expect((await release.container()).resources.limits.memory).toBe("4Gi");
  });
});

describe("a one-off --set", () => {
  test.each([
    [3, "that git lacks", {}, "256Mi"],
    [4, "over a values file", { files: { "prod.yaml": "tag: v1\nmemory: 1Gi\n" } }, "1Gi"],
    [4, "over the command's", { flags: "--set memory=2Gi" }, "2Gi"],
  ])("by Helm %i %s is taken back by a known command", async (major, _, setting, limit) => {
    const release = await story({ major, ...setting });
    await release.deploy();
    await release.deploy("--set memory=4Gi,unread=1");
    for (const source of [[], await release.viaSnapshot()]) {
      expect((await release.check(TOUCH, ...source)).findings).toMatchObject([
        {
          rule: "hand-edit-reverted",
          origin: "existing",
          message: expect.stringMatching(`value .memory.,.*4Gi. becomes .${limit}`),
        },
      ]);
      expect(await release.run("audit", ...source)).toMatchObject({
        findings: [{ rule: "differs", message: expect.stringContaining("the deployed value `memory`") }],
        causes: [{ recommended: "cluster" }],
      });
    }
    expect(await release.lead("check")).toContain("undoes a hand edit");
    expect(await release.lead("explain", "memory")).toContain("does not pass it again");
    await release.deploy();
    expect((await release.container()).resources.limits.memory).toBe(limit);
  });

  test("under an unknown command is predicted both ways, until a line settles it", async () => {
    const release = await story({ isKnown: false });
    await release.deploy();
    await release.deploy("--set storageClass=fast,unread=1");
    for (const report of [await release.check(TOUCH), await release.run("audit")]) {
      expect(report).toMatchObject({ conclusion: "neutral", findings: [] });
      expect(decisive(report)).toMatch(/deletes `PersistentVolumeClaim\/data`.*`supplied: \[storageClass\]`/);
    }
    expect(await release.check(TOUCH, "--supplied", "storageClass")).toMatchObject({ conclusion: "success" });
    await release.deploy("--set storageClass=fast");
    expect(await release.hasClaim()).toBe(true);
    await release.deploy();
    expect(await release.hasClaim()).toBe(false);
  });

  test("over a values file is no evidence that an unknown command passes it", async () => {
    const release = await story({ isKnown: false, files: { "prod.yaml": "memory: 1Gi\n" } });
    await release.deploy();
    await release.deploy("--set memory=4Gi");
    for (const source of [[], await release.viaSnapshot()])
      expect(decisive(await release.check(TOUCH, ...source))).toContain("`supplied: [memory]`");
    await release.deploy();
    expect((await release.container()).resources.limits.memory).toBe("1Gi");
  });

  test("that goes into a Secret is named, and never shown", async () => {
    const release = await story({ files: chart([...web(), secret({ KEY: "{{ .Values.apiKey | default `none` }}" })]) });
    await release.deploy("--set apiKey=canary");
    const review = await release.check(TOUCH, "--show-values");
    expect(review.findings).toMatchObject([{ rule: "hand-edit-reverted", key: "KEY" }]);
    expect(review.stdout + (await release.snapshot())).not.toMatch(/canary|Y2FuYXJ5/);
    await release.deploy();
    expect((await release.kubectl("get", "secret/web-secrets", "-o", "jsonpath={.data.KEY}")).stdout).toBe(
      btoa("none"),
    );
  });

  test("that the chart demands stops a known command", async () => {
    const release = await story({ files: chart(web({ HOST: "{{ required `no` .Values.host }}" })) });
    await release.deploy("--set host=shop");
    expect(decisive(await release.check(TOUCH))).toContain("the chart demands the deployed value `host`");
    expect((await release.deploy()).exitCode).toBe(1);
    expect((await release.check({ "prod.yaml": "tag: v1\nhost: shop\n" })).conclusion).toBe("success");
    expect((await release.deploy()).exitCode).toBe(0);
  });
});

test("a value that came with each revision, and that git never held, is supplied", async () => {
  const release = await story({ isKnown: false });
  for (const tag of ["a1", "b2", "c3"]) await release.deploy(`--set tag=${tag},storageClass=fast`);
  for (const source of [[], await release.viaSnapshot()]) {
    const review = await release.check(TOUCH, ...source);
    expect(review).toMatchObject({
      conclusion: "success",
      findings: [],
      releases: [{ effects: { changed: [], deleted: [] } }],
    });
  }
  await release.deploy("--set tag=d4,storageClass=fast");
  expect(await release.hasClaim()).toBe(true);
});

describe.each([3, 4])("Helm %i", (major) => {
  const NEW_OPTION = {
    ...chart(web({ STATE: "{{ .Values.sync.state }}" })),
    "chart/values.yaml": `${DEFAULTS}sync: {state: git}\n`,
  };
  const SLOW = { "chart/values.yaml": DEFAULTS.replace("fast", "slow") };

  test("with --reuse-values keeps the old chart's defaults, and a value that git never held", async () => {
    const release = await story({ major, flags: "--reuse-values" });
    await release.deploy("--set storageClass=fast");
    const review = await release.check(SLOW);
    expect(review).toMatchObject({ conclusion: "success", releases: [{ effects: { changed: [], deleted: [] } }] });
    expect(summary(review)).toEqual(["introduced dead-value mode"]);
    await release.deploy();
    expect([await release.settings(), await release.hasClaim()]).toEqual([{ MODE: "fast" }, true]);

    // The defaults stay those of the install, however many charts have come since.
    release.repository.commit({});
    expect((await release.check(TOUCH)).releases[0].effects.changed).toEqual([]);
    await release.deploy();
    expect(await release.settings()).toEqual({ MODE: "fast" });

    expect(summary(await release.check(NEW_OPTION))).toEqual([expect.stringContaining("introduced render-fails")]);
    expect((await release.deploy()).stderr).toContain("nil pointer");
    release.repository.commit({});
    for (const source of [[], await release.viaSnapshot()])
      expect((await release.check({ "prod.yaml": "tag: v2" }, ...source)).conclusion).toBe("failure");
  });

  test("with --reset-then-reuse-values takes new defaults, and keeps every value until the flag goes", async () => {
    const release = await story({ major, flags: "--reset-then-reuse-values" });
    await release.deploy("--set storageClass=fast");
    expect(await release.check(NEW_OPTION)).toMatchObject({ conclusion: "success", findings: [] });
    await release.deploy();
    expect([await release.settings(), await release.hasClaim()]).toEqual([{ MODE: "fast", STATE: "git" }, true]);

    release.repository.commit({});
    expect(summary(await release.check({ "deploy.sh": release.command("") }))).toContain(
      "introduced pending-deletion data",
    );
    await release.deploy("");
    expect(await release.hasClaim()).toBe(false);
  });
});

test("the template of a claim that a reused value brings about cannot go unnoticed", async () => {
  const release = await story({ flags: "--reuse-values" });
  await release.deploy("--set storageClass=fast");
  expect(summary(await release.check({ [CLAIM]: null }))).toContain("introduced pending-deletion data");
  await release.deploy();
  expect(await release.hasClaim()).toBe(false);
});
