import { describe, expect, test } from "vitest";
import { repositoryConfigSchema } from "../../src/config/repository.ts";
import { annotationsOf } from "../../src/github/outcome.ts";
import { applyPolicy } from "../../src/pipeline/policy.ts";
import { conclude, emptyReport } from "../../src/report/report.ts";

const acknowledged = { by: "maintainer", reason: "intended" };
const finding = (more = {}) => ({
  id: "1",
  rule: "pending-deletion",
  severity: "error",
  origin: "introduced",
  release: "web",
  environment: "prod",
  object: { kind: "ConfigMap", namespace: "shop", name: "web" },
  key: "MODE",
  path: "data.MODE",
  message: "It goes.",
  remedy: "Keep it.",
  file: { path: "chart/a.yaml" },
  ...more,
});
const reportWith = (fields, kind = "review") => ({ ...emptyReport(kind), ...fields });

test.each([
  ["an introduced error", { findings: [finding()] }, "failure"],
  ["an acknowledged error", { findings: [finding({ acknowledged })] }, "success"],
  ["an existing error", { findings: [finding({ origin: "existing" })] }, "success"],
  ["a warning", { findings: [finding({ severity: "warning" })] }, "success"],
  ["an input that failed", { errors: [{}] }, "failure"],
  ["an input whose failure is acknowledged", { errors: [{ acknowledged }] }, "neutral"],
  ["something that waits for a maintainer", { waiting: [{}] }, "action_required"],
  ["an error beside something that waits", { findings: [finding()], waiting: [{}] }, "failure"],
  ["an unread file", { unread: [{}] }, "neutral"],
  ["a gap that rules out success", { notChecked: [{ rulesOutSuccess: true }] }, "neutral"],
  ["a release that was not consulted", { releases: [{ stored: { source: "base" } }] }, "neutral"],
])("the conclusion of a review with %s", (_, fields, conclusion) => {
  expect(conclude(reportWith(fields))).toBe(conclusion);
});

test("an audit fails for an error of any origin", () => {
  expect(conclude(reportWith({ findings: [finding({ origin: "existing" })] }, "audit"))).toBe("failure");
});

test("only what is introduced and not acknowledged is annotated", () => {
  const levels = (more) => annotationsOf(reportWith({ findings: [finding(more)] })).map((it) => it.annotation_level);
  expect([levels({}), levels({ acknowledged }), levels({ origin: "existing" })]).toEqual([["failure"], [], []]);
});

describe("an `ignore` entry", () => {
  const ENTRY = {
    rule: "pending-deletion",
    release: "web",
    environment: "prod",
    object: "ConfigMap/web",
    key: "MODE",
    path: "data.MODE",
    reason: "intended",
  };
  const leftBy = (entry) => {
    const config = repositoryConfigSchema.parse({ ignore: [entry] });
    return applyPolicy([finding()], config, { skipped: [], idleRules: [] }).findings;
  };

  test.each([
    { rule: "left-behind" },
    { release: "db" },
    { environment: "staging" },
    { object: "Secret/web" },
    { key: "OTHER" },
    { path: "data.OTHER" },
  ])("does not hold with %o", (other) => {
    expect([leftBy(ENTRY), leftBy({ ...ENTRY, ...other })]).toEqual([[], [finding()]]);
  });
});
