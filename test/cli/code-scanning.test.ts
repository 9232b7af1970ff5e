import { expect, test } from "vitest";
import { annotationCommands } from "../../src/cli/annotations.ts";
import { emptyReport } from "../../src/report/report.ts";
import { sarifOf } from "../../src/report/sarif.ts";

const finding = (rule, severity, line) => ({
  id: `${rule}-${line}`,
  rule,
  severity,
  origin: "introduced",
  statement: "",
  message: "It breaks.",
  remedy: "Mend it.",
  file: { path: "values.yaml", line },
});
const many = (rule, severity) => Array.from({ length: 12 }, (_, index) => finding(rule, severity, index + 1));
const reportOf = (parts) => ({ ...emptyReport("review"), conclusion: "failure", ...parts });

test("annotations stay within what Actions keeps, with the verdict first and every rule among them", () => {
  const findings = [
    ...many("upgrade-fails", "error"),
    finding("pending-deletion", "error", 1),
    ...many("downtime", "warning"),
  ];
  const commands = annotationCommands(reportOf({ findings }));
  expect(commands[0]).toMatch(/^::error title=Chart Drift::.*The job's summary has 7 more findings\.\n$/);
  expect(commands.filter((it) => it.startsWith("::error"))).toHaveLength(10);
  expect(commands.filter((it) => it.startsWith("::warning"))).toHaveLength(9);
  expect(commands[2]).toContain("title=pending-deletion");
});

test("every SARIF rule has the texts that code scanning requires", () => {
  const { rules } = sarifOf(reportOf({}), "1.0.0").runs[0].tool.driver;
  expect(rules.map(({ id }) => id)).toEqual(
    expect.arrayContaining(["upgrade-fails", "could-not-check", "not-checked"]),
  );
  for (const { shortDescription, fullDescription, help } of rules) {
    expect(shortDescription.text).toMatch(/^.{1,1024}$/);
    expect(fullDescription.text).toMatch(/^.{1,1024}$/);
    expect(help.text).toMatch(/\w/);
  }
});

test("SARIF results at one line have fingerprints of their own, which stay when the line moves", () => {
  const gap = (release) => ({ release, what: "the hooks", reason: "they are not run", rulesOutSuccess: true });
  const fingerprintsAt = (line) => {
    const file = { path: "values.yaml", line };
    const report = reportOf({
      findings: [1, 2].map((index) => ({ ...finding("downtime", "warning", index), file })),
      errors: [{ id: "0a1b2c3d", message: "it cannot be read", file }],
      unread: ["a.yaml", "b.yaml"].map((path) => ({ path, reason: "nothing reads it" })),
      notChecked: [gap("web"), gap("cache")],
    });
    return sarifOf(report, "1.0.0").runs[0].results.map((it) => it.partialFingerprints.primaryLocationLineHash);
  };
  expect(new Set(fingerprintsAt(1)).size).toBe(7);
  expect(fingerprintsAt(9)).toEqual(fingerprintsAt(1));
});
