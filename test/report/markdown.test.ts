import fc from "fast-check";
import { fromMarkdown } from "mdast-util-from-markdown";
import { expect, test } from "vitest";
import { fittedMarkdown, markdownOf } from "../../src/report/markdown.ts";
import { emptyReport } from "../../src/report/report.ts";
import { layoutReview } from "../../src/report/review-layout.ts";
import { ALL } from "../../src/report/sections.ts";
import { terminalText } from "../../src/report/terminal.ts";
import { code } from "../../src/text/phrases.ts";

const nodesOf = (node) => [node, ...(node.children ?? []).flatMap(nodesOf)];

function reportWith(names) {
  const findings = names.map((name, index) => ({
    id: String(index),
    rule: "env-shadow",
    severity: "error",
    origin: "introduced",
    release: name,
    environment: name,
    key: name,
    message: `Finding ${index} is about ${code(name)}.`,
    remedy: "Mend it.",
    table: [
      ["Environment", "After"],
      [name, name],
    ],
  }));
  const releases = [
    { name: names[0], stored: { source: "file" }, apply: "client", diff: names.map((name) => `+ ${name}`) },
  ];
  return { ...emptyReport("review"), conclusion: "failure", findings, releases };
}

test("no name can make a mention, a link, HTML, a broken table or a terminal escape", () => {
  const piece = fc.constantFrom(
    "`",
    "```",
    "\n",
    "|",
    "\\",
    "@team",
    "#12",
    "<img src=x>",
    "[a](https://x.example)",
    "www.x.example",
    "</details>",
    "\u001b[2J",
    "*",
    " ",
    "a",
  );
  const property = fc.property(fc.array(piece, { minLength: 1 }), (pieces) => {
    const blocks = layoutReview(reportWith([pieces.join("")]), { room: ALL, now: 0 });
    const markdown = markdownOf(blocks);
    const nodes = nodesOf(fromMarkdown(markdown));
    expect(nodes.filter(({ type }) => /link|image|emphasis/.test(type))).toEqual([]);
    expect(nodes.filter(({ type, value }) => type === "text" && /@|#\d|:\/\/|www/.test(value))).toEqual([]);
    expect(nodes.filter(({ type }) => type === "html").map(({ value }) => value.slice(0, 5))).toEqual([
      "<deta",
      "</det",
      "<sub>",
      "</sub",
    ]);
    expect(
      markdown
        .split("\n")
        .filter((line) => /^ +\|/.test(line))
        .map((line) => line.match(/(?<!\\)(\\\\)*\|/g).length),
    ).toEqual([3, 3, 3]);
    expect(terminalText(blocks, { color: false })).not.toContain("\u001b");
  });
  fc.assert(property, { seed: 3, numRuns: 400 });
});

test.each([60_000, 5000, 1200])(
  "within %i bytes the verdict and totals stay, fences close, and the cut is named",
  (bytes) => {
    const report = reportWith(Array.from({ length: 900 }, (_, index) => `é-${index}`));
    const text = fittedMarkdown((room) => layoutReview(report, { room, now: 0 }), bytes, "the check run");
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(bytes);
    expect(text).toMatch(/Blocked: 900 errors[\s\S]*Finding 0 [\s\S]*more left out; see the check run/);
    expect((text.match(/^```/gm)?.length ?? 0) % 2).toBe(0);
  },
);
