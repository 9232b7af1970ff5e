import { expect, test } from "vitest";
import { newRelease, releaseKey } from "../../src/model/release.ts";
import { extraction } from "../../src/releases/extractor.ts";
import { judgeObstacles } from "../../src/review/obstacles.ts";

const REFUSAL = { file: "apps/web.yaml", line: 3, reason: "Flux stops `apps`", isCertain: true };
const DOUBT = { ...REFUSAL, isCertain: false };
const SUSPENDED = { file: "apps/web.yaml", reason: "`web` is suspended" };

const release = (source) =>
  newRelease({
    id: { name: "web", namespace: "shop" },
    source: { definition: { by: "flux", lineage: [] }, chart: { kind: "folder", path: "chart" }, ...source },
  });

function judge({ before = {}, after = {}, onBase = [], onHead = [], changed = [], isTouched = false }) {
  const tree = { find: (path) => path === "apps/web.yaml", changedSince: () => changed };
  const side = (source, refusals) => ({
    ...extraction({ refusals }),
    tree,
    releases: new Map([[releaseKey(release(source)), release(source)]]),
  });
  const comparison = { base: side(before, onBase), head: side(after, onHead) };
  return judgeObstacles(comparison, [{ head: release(after), isTouched }]).map(({ finding }) =>
    [finding.origin, finding.severity, finding.rule, finding.release].filter(Boolean).join(" "),
  );
}

test.each([
  ["a new refusal, with no release", { onHead: [REFUSAL] }, ["introduced error definition-refused"]],
  ["one that is in doubt", { onHead: [DOUBT] }, ["introduced warning definition-refused"]],
  ["a doubt that becomes certain", { onBase: [DOUBT], onHead: [REFUSAL] }, ["introduced error definition-refused"]],
  ["an old one, far from the change", { onBase: [REFUSAL], onHead: [REFUSAL], changed: ["README.md"] }, []],
  [
    "an old one, moved to another file and line",
    { onBase: [{ ...REFUSAL, file: "old.yaml", line: 9 }], onHead: [REFUSAL], changed: [REFUSAL.file] },
    ["existing error definition-refused"],
  ],
  [
    "a new one of an untouched release",
    { after: { refusals: [REFUSAL] } },
    ["introduced error definition-refused web"],
  ],
  [
    "one of a guessed release",
    { after: { refusals: [REFUSAL], definition: { by: "flux", lineage: [], isGuessed: true } } },
    ["introduced warning definition-refused web"],
  ],
  ["a new deferral", { after: { deferrals: [SUSPENDED] } }, ["introduced warning not-deployed web"]],
  ["an old one", { before: { deferrals: [SUSPENDED] }, after: { deferrals: [SUSPENDED] } }, []],
  [
    "an old one, of a touched release",
    { before: { deferrals: [SUSPENDED] }, after: { deferrals: [SUSPENDED] }, isTouched: true },
    ["existing notice not-deployed web"],
  ],
])("%s", (_, sides, findings) => {
  expect(judge(sides)).toEqual(findings);
});
