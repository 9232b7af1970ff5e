import { expect, test } from "vitest";
import { crossedVersion } from "../../src/review/bump/crossing.ts";
import { newReadingBudget, notesOf } from "../../src/review/bump/notes.ts";
import { isRoutineImage } from "../../src/review/risk/images.ts";
import { LIMITS } from "../support/objects.ts";

const SPAN = { older: "2.1.0", newer: "3.0.1" };
const notes = (files) =>
  notesOf(
    new Map(Object.entries(files).map(([name, text]) => [name, Buffer.from(text)])),
    SPAN,
    LIMITS,
    newReadingBudget(),
  );

test.each([
  ["To 3.0.0", "3.0.0"],
  ["From 2.x to 3.x", "3.x"],
  ["2.1.x -> 2.2.x", "2.2.x"],
  ["Upgrading to v3", "v3"],
  ["Upgrading from 2.x", "3.0.1"],
  ["To 4.0.0 (and 2.5.1)", "2.5.1"],
  ["[v3.0.1](https://example.com/compare/v9.0.0) - 2025-03-20", "v3.0.1"],
  ["To 2.1.0", undefined],
  ["From 1.x to 2.x", undefined],
  ["From 3.x to 4.x", undefined],
  ["Upgrading from 3.x", undefined],
  ["Helm 3", undefined],
])("the heading %s crosses %s", (heading, version) => {
  expect(crossedVersion(heading, SPAN)).toBe(version);
});

test.each([
  ["as it is", (text) => text],
  ["with a byte order mark and CRLF", (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`],
  ["underlined", (text) => text.replace("## Upgrading", "Upgrading\n====").replace(/### (.*)/g, "$1\n---")],
  ["in bold", (text) => text.replace(/### (.*)/g, "**$1**")],
])("only the section of a crossed version is quoted, %s", (_, saved) => {
  const readme =
    "## Upgrading\n\n### 3.0.0\n\nRead [this](a.md) ![x](b.png)\n```\n# To 3.0.1\n```\n### 2.0.0\n\nOld.\n";
  expect(notes({ "README.md": saved(readme) })).toEqual([
    { kind: "upgrade", file: "README.md", version: "3.0.0", lines: ["Read this (a.md)", "# To 3.0.1"] },
  ]);
});

test("a changelog counts as a note on upgrading only where it says that something breaks", () => {
  const found = notes({
    "README.md": "## Using Redis 3.0\n\nText.",
    "CHANGELOG.md": "## 3.0.1\n- No breaking changes\n## 3.0.0\n### Breaking\n- Ports",
    "Chart.yaml": "annotations:\n  artifacthub.io/changes: |\n    - kind: fixed\n      description: A typo\n",
  });
  expect(found.map(({ kind, lines }) => [kind, ...lines])).toEqual([
    ["changelog", "- No breaking changes"],
    ["upgrade", "Breaking:", "- Ports"],
    ["changelog", "- A typo"],
  ]);
});

test.each([
  ["one line", `# To 3.0.0\n${"[".repeat(3e6)}`],
  ["many lines", `# To 3.0.0\n${"word\n".repeat(2e5)}`],
  ["many sections", "# To 3.0.0\nword\n".repeat(5e4)],
])("a note of %s takes little room", (_, text) => {
  const found = notes({ "UPGRADING.md": text });
  expect(found[0].kind).toBe("upgrade");
  expect(JSON.stringify(found).length).toBeLessThan(10_000);
});

test("a file past the limit is said to be unread", () => {
  expect(notes({ "README.md": "x".repeat(5e6) })).toMatchObject([{ kind: "unread" }]);
});

test.each([
  ["web:1.4.2", "web:1.5.0", true],
  ["web:v0.4.2", "web:v0.4.3", true],
  ["web:7.2.4-debian-12-r9", "web:7.2.5-debian-12-r0", true],
  ["web:latest@sha256:a", "web:latest@sha256:b", true],
  ["web:0.4.2", "web:0.5.0", false],
  ["web:1.4.2", "web:2.0.0", false],
  ["web:1.4.2", "web:1.4.1", false],
  ["web:1.4.2", "other:1.4.3", false],
  ["web:1.4.2", "web:1.4.3-distroless", false],
  ["web:1.4.2", "web:1.5.0-rc.1", false],
  ["web:2024.1.0", "web:2024.2.0", false],
  ["web:15", "web:16", false],
  ["web:1.4.2", "web:latest", false],
  ["web:1.4.2@sha256:a", "web:1.4.2", false],
])("from %s to %s is routine: %s", (from, to, isRoutine) => {
  expect(isRoutineImage(from, to)).toBe(isRoutine);
});
