import { describe, expect, test } from "vitest";
import { decidingEntries } from "../../src/config/approvers.ts";
import { loadConfig } from "../../src/config/extends.ts";
import { parseRepositoryConfig } from "../../src/config/repository.ts";
import { markdownOf } from "../../src/report/markdown.ts";
import { exitStatus } from "../../src/report/report.ts";
import { hasSomethingToSay, layoutReview } from "../../src/report/review-layout.ts";
import { ALL } from "../../src/report/sections.ts";
import { verdictOf } from "../../src/report/verdict.ts";
import { reviewOf } from "../support/catalog.ts";
import { Repository } from "../support/repository.ts";
import { CONFIG_FILE, config, DROP_CLAIM, newImage, RELEASE, SHOP } from "../support/shop.ts";

const under = (policy, release = {}) => ({ ...SHOP, ...config(release, policy) });
const ending = (report) => [report.conclusion, exitStatus(report)];
const acknowledgedBy = (...given) => ({
  request: { acknowledgementOf: () => given.map((it) => ({ reason: "intended", ...it })) },
});
const UNREAD = { "other/values-qa.yaml": "image: {tag: 2}\nreplicaCount: 3\nresources: {}\n" };

describe("observe mode", () => {
  test("reports what would block, and lets it through", async () => {
    const report = await reviewOf(under({ mode: "observe" }), { ...DROP_CLAIM, ...config() });
    expect([...ending(report), report.introduced]).toEqual(["neutral", 0, ["error pending-deletion data"]]);
    expect(verdictOf(report).text).toBe("Observe mode, or this would be blocked: 1 error");
  });

  test("lets an unreadable input through, but not a bad policy", async () => {
    const gone = await reviewOf(under({ mode: "observe" }, { deployed: { ref: "gone" } }), newImage(2));
    const bad = await reviewOf(under({ mode: "observe", unread: "stop" }), newImage(2));
    expect([ending(gone), ending(bad)]).toEqual([
      ["neutral", 0],
      ["failure", 2],
    ]);
  });
});

test("`unread: block` fails the check until the files are acknowledged", async () => {
  const base = under({ unread: "block" });
  expect(ending(await reviewOf(base, UNREAD))).toEqual(["failure", 1]);
  expect(ending(await reviewOf(base, UNREAD, acknowledgedBy({ by: "ada" })))).toEqual(["neutral", 0]);
});

describe("a change to the configuration", () => {
  test("is spelled out, and does not apply to itself", async () => {
    const other = { ...RELEASE, name: "copy", deployed: undefined };
    const base = under({ releases: [RELEASE, other], acknowledge: [{ by: "ada" }] });
    const next = {
      mode: "observe",
      rules: { "pending-deletion": "off" },
      ignore: [{ rule: "*", environment: "prod", reason: "noise" }],
      acknowledge: [{ by: ["@acme/platform"], author: false }],
    };
    const report = await reviewOf(base, { ...DROP_CLAIM, ...config({ deployed: { ref: "x" } }, next) });
    expect(report.conclusion).toBe("failure");
    expect(report.policyChanges).toEqual([
      "`mode` goes from `enforce` to `observe`.",
      "The rule `pending-deletion` is switched off.",
      "`acknowledge` gains an entry by which any finding may be accepted by a member of `@acme/platform`, but not the pull request's author.",
      "`acknowledge` loses an entry by which any finding may be accepted by `ada`.",
      "`ignore` gains `*` for environment `prod`, with the reason `noise`.",
      "Release `web (prod)`: `deployed.file` is no longer set.",
      "Release `web (prod)`: `deployed.ref` is set to `x`.",
      "Release `copy (prod)`: no longer reviewed.",
    ]);
  });

  test("that only respells it opens no comment", async () => {
    const text = `# Ours\n${config({}, { mode: "enforce" })[CONFIG_FILE]}`;
    expect(hasSomethingToSay(await reviewOf(SHOP, { [CONFIG_FILE]: text }))).toBe(false);
  });
});

describe("a broken policy", () => {
  const BROKEN = { ...SHOP, [CONFIG_FILE]: "mode: enforce\nacknowledge:\n  - rules: [pending-deletions]\n" };

  test("names its line, and cannot be waved through", async () => {
    const report = await reviewOf(BROKEN, DROP_CLAIM, acknowledgedBy({ by: "ada" }));
    expect([report.conclusion, report.errors]).toMatchObject(["failure", [{ file: { path: CONFIG_FILE, line: 3 } }]]);
  });

  test("can be mended by a change to nothing else", async () => {
    expect(ending(await reviewOf(BROKEN, config()))).toEqual(["neutral", 0]);
    expect(ending(await reviewOf(BROKEN, { ...config(), ...DROP_CLAIM }))).toEqual(["failure", 2]);
  });
});

describe("who may acknowledge", () => {
  const acknowledge = [{ environments: ["prod"], rules: ["pending-deletion"], by: ["Ada"], author: false }];

  test.each([
    [{ rule: "pending-deletion", environments: ["prod-eu", "prod"] }, [0]],
    [{ rule: "pending-deletion", environments: ["dev"] }, [1]],
    [{ rule: "downtime", environments: ["prod"] }, [1]],
    [{ environments: ["prod"] }, [0, 1]],
  ])("%j is decided by the entries %j", (subject, expected) => {
    const text = JSON.stringify({ acknowledge: [...acknowledge, { by: "bob" }, { by: "eve" }] });
    const entries = parseRepositoryConfig(text, "config").acknowledge;
    expect(decidingEntries(entries, subject).map((entry) => entries.indexOf(entry))).toEqual(expected);
  });

  test("a refused one does not hide an allowed one", async () => {
    const report = await reviewOf(under({ acknowledge }), DROP_CLAIM, acknowledgedBy({ by: "bob" }, { by: "ada" }));
    expect([report.conclusion, report.findings[0].acknowledged.by]).toEqual(["success", "ada"]);
  });

  test("calling the environment something else does not escape the policy", async () => {
    const head = { ...DROP_CLAIM, ...config({ environment: "dev" }, { acknowledge }) };
    const report = await reviewOf(under({ acknowledge }), head, acknowledgedBy({ by: "ada", isByAuthor: true }));
    expect([report.conclusion, report.findings[0].refused]).toMatchObject(["failure", [{ by: "ada" }]]);
  });
});

describe("extends", () => {
  const load = (text, others) =>
    loadConfig({ name: "own.yml", text }, async (name) =>
      others[name] ? { name: "policy.yml", text: others[name] } : new Error("it is gone"),
    );

  test("merges mappings and replaces lists, and no default hides a setting", async () => {
    const { config } = await load(
      "extends: acme/a\nrules: {downtime: error}\nunrelated: [own]\naudit: {everyHours: 2}",
      {
        "acme/a": "extends: acme/b\nrules: {downtime: off, stale-pods: off}\nunrelated: [a]",
        "acme/b": "mode: observe\naudit: {enabled: true}",
      },
    );
    expect(config).toMatchObject({
      mode: "observe",
      rules: { downtime: "error", "stale-pods": "off" },
      unrelated: ["own"],
      audit: { enabled: true, everyHours: 2 },
    });
  });

  test.each([
    [{}, "`own.yml:2`: the policy of `acme/a` cannot be read: it is gone"],
    [{ "acme/a": "\n\nmode: watch" }, "`own.yml:2`: it extends `acme/a/policy.yml:3`: `mode`"],
    [{ "acme/a": "extends: Acme/A" }, "`extends` leads back to `acme/a`"],
  ])("names the file and line of a fault in %j", async (others, message) => {
    await expect(load("mode: enforce\nextends: acme/a", others)).rejects.toThrow(message);
  });

  test("fails the check where a clone has no way to the repository", async () => {
    const report = await reviewOf(new Repository(under({ extends: "acme/policies", mode: "observe" })), newImage(2));
    expect([...ending(report), report.errors[0].message]).toEqual([
      "failure",
      2,
      expect.stringContaining("gitRepositories"),
    ]);
  });
});

describe("always", () => {
  test("tells a change to the code of what its deploy runs into, and is otherwise silent", async () => {
    const base = under({}, { always: true });
    const pending = await reviewOf({ ...base, ...DROP_CLAIM }, { "README.md": "Hello" });
    expect(pending.findings).toMatchObject([{ rule: "pending-deletion", origin: "existing" }]);
    const [lead] = markdownOf(layoutReview(pending, { room: ALL, now: 0 })).split("<details");
    expect(lead).toContain("PersistentVolumeClaim/data");
    const calm = await reviewOf(base, { "src/main.js": "run();" });
    expect([calm.reviewed, calm.conclusion, hasSomethingToSay(calm)]).toEqual([["shop/web"], "success", false]);
  });

  test.each([
    ["push", true],
    ["{push: {branches: [main]}}", true],
    ["{push: {paths: [chart/**]}}", false],
    ["{push: {tags: [v*]}}", false],
  ])("is suggested for a workflow on %s: %s", async (on, isSuggested) => {
    const workflow = `on: ${on}\njobs:\n  deploy:\n    steps:\n      - run: helm upgrade --install web chart -n shop\n`;
    const { notes } = await reviewOf({ ...SHOP, ".github/workflows/deploy.yml": workflow }, newImage(2));
    expect(notes.join().includes("`always: true`")).toBe(isSuggested);
  });
});
