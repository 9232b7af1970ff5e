// The commands by which a step of GitHub Actions annotates its run.

import { annotationsOf } from "../github/outcome.ts";
import { groupBy } from "../kube/json.ts";
import type { ReviewReport } from "../report/report.ts";
import { verdictOf } from "../report/verdict.ts";
import { count, sentences } from "../text/phrases.ts";

type Annotation = ReturnType<typeof annotationsOf>[number];

/** Actions keeps a step's first ten of each level. One is left for the verdict, or for a word about the comment. */
const MOST_OF_A_LEVEL = 9;

/** One of the runner's commands, whose text cannot end it or start another. */
export function runnerCommand(name: string, message: string, properties: Record<string, string | number> = {}): string {
  const stated = Object.entries(properties).map(
    ([key, value]) => `${key}=${String(value).replace(/[%\r\n:,]/g, encodeURIComponent)}`,
  );
  return `::${[name, stated.join()].join(" ").trim()}::${message.replace(/[%\r\n]/g, encodeURIComponent)}\n`;
}

/** The rules take turns, so that one with many findings does not crowd out the others. */
function inTurns(annotations: Annotation[]): Annotation[] {
  const byRule = [...groupBy(annotations, ({ title }) => title).values()];
  const numbered = byRule.flatMap((group) => group.map((annotation, turn) => ({ annotation, turn })));
  return numbered.sort((a, b) => a.turn - b.turn).map(({ annotation }) => annotation);
}

function commandOf({ path, start_line, annotation_level, title, message }: Annotation): string {
  const level = annotation_level === "failure" ? "error" : annotation_level;
  return runnerCommand(level, message, { file: path, line: start_line, title });
}

export function annotationCommands(report: ReviewReport): string[] {
  const all = annotationsOf(report);
  const byLevel = [...groupBy(all, ({ annotation_level }) => annotation_level).values()];
  const kept = byLevel.flatMap((annotations) => inTurns(annotations).slice(0, MOST_OF_A_LEVEL));
  const leftOut = all.length - kept.length;
  const { text, tone } = verdictOf(report);
  if (tone === "good" && leftOut === 0) return kept.map(commandOf);

  // A job can only pass or fail, so a pass that is less than green says so.
  const verdict = sentences(text, leftOut > 0 && `The job's summary has ${count(leftOut, "more finding")}.`);
  const level = tone === "error" ? "error" : "warning";
  return [runnerCommand(level, verdict, { title: "Chart Drift" }), ...kept.map(commandOf)];
}
