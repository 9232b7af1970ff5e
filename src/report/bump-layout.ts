// The parts of a review that only a chart's new version has.

import { groupBy } from "../kube/json.ts";
import { code, count, listed, sentences } from "../text/phrases.ts";
import type { Block, Item } from "./blocks.ts";
import { fold } from "./blocks.ts";
import type { Bump, ChangedDefault, ChartNote, ChartVersions, CrdChange } from "./bump.ts";
import type { ReleaseSummary, ReviewReport } from "./report.ts";
import type { Room } from "./sections.ts";
import { limitedList, scopeLabel, scopeOfSummary } from "./sections.ts";

type Bumped = ReleaseSummary & { charts: ChartVersions[]; bump: Bump };

const MOST_LINES = 4;
const MOST_CHARTS = 8;
const MOST_QUOTED_LINES = 200;
const WRAP = /.{1,110}(?=\s|$)|.{110}/gu;

export const bumpedIn = ({ releases }: ReviewReport): Bumped[] =>
  releases.filter((release): release is Bumped => release.bump !== undefined);

/** One item for each text, named after the releases that share it. */
function itemsBy(report: ReviewReport, textsOf: (release: Bumped) => string[]): Item[] {
  const bumped = bumpedIn(report);
  const all = bumped.flatMap((release) => textsOf(release).map((text) => ({ text, release })));
  return [...groupBy(all, ({ text }) => text)].map(([text, group]) => {
    const scopes = group.map(({ release }) => scopeOfSummary(release));
    return { label: group.length === report.releases.length ? undefined : scopeLabel(scopes, report), text };
  });
}

function paragraphs(items: Item[]): Block[] {
  const more = items.length - MOST_LINES;
  const shown =
    more > 1 ? [...items.slice(0, MOST_LINES), { text: `${more} more of the kind are in the JSON.` }] : items;
  return shown.map((item) => ({ type: "text", ...item }));
}

function moveSentence({ name, from, to }: ChartVersions, { major, backwards }: Bump): string {
  const start = `${code(name)} ${code(from)} → ${code(to)}`;
  if (backwards.includes(name)) return `${start}, which goes back${major.includes(name) ? " a major version" : ""}.`;
  if (!major.includes(name)) return `${start}.`;
  const isEarly = /^v?0\./.test(to);
  return `${start}, ${isEarly ? "a minor version before 1.0, which counts as a major version" : "a major version"}.`;
}

function notesSentence({ charts, bump: { notes } }: Bumped): string | undefined {
  const named = ({ chart, version }: ChartNote): string => code(charts.length > 1 ? `${chart} ${version}` : version);
  const upgrades = notes.filter(({ kind }) => kind === "upgrade").map(named);
  if (upgrades.length > 0) return `The chart's notes have a section on upgrading to ${listed(upgrades)}.`;
  const unread = notes.filter(({ kind }) => kind === "unread").map(({ file }) => code(file));
  if (unread.length > 0) return `The chart's notes in ${listed(unread)} are too long to read.`;
  return notes.length > 0 ? "The chart's changelog is quoted below." : undefined;
}

export function versionLines(report: ReviewReport): Block[] {
  const textOf = (release: Bumped): string[] => {
    const moves = release.charts.map((chart) => moveSentence(chart, release.bump));
    const more = moves.length > MOST_CHARTS && `And ${moves.length - MOST_CHARTS} more.`;
    return [sentences(...moves.slice(0, MOST_CHARTS), more, notesSentence(release))];
  };
  return paragraphs(itemsBy(report, textOf));
}

function defaultText({ key, from, to }: ChangedDefault): string {
  if (to === undefined) return code(key);
  return `${code(key)} (${from === undefined ? "now" : `${code(String(from))} →`} ${code(String(to))})`;
}

function crdSentence({ name, served, stored, lost }: CrdChange): string[] {
  const versions = (names: string[]): string => listed(names.map(code)) || "nothing";
  const facts = [
    served && `serves ${versions(served.to)} (before: ${versions(served.from)})`,
    stored && `stores ${code(stored.to)} (before: ${code(stored.from)})`,
    ...[...groupBy(lost, ({ field }) => field)].map(
      ([field, uses]) => `drops ${code(field)} (used by ${listed(uses.map(({ object }) => code(object)))})`,
    ),
  ].filter((fact) => fact !== undefined);
  return facts.length > 0 ? [`The CRD ${code(name)} now ${listed(facts, 5)}.`] : [];
}

function crdSentences({ bump: { crds } }: Bumped): string[] {
  const quiet = crds.filter((change) => crdSentence(change).length === 0);
  const rest = `${count(quiet.length, "CRD changes", "CRDs change")} no version, and no field that was seen in use is dropped.`;
  return [...crds.flatMap(crdSentence), ...(quiet.length > 0 ? [rest] : [])];
}

/** Why the bump is not routine, and what comes with it. */
export function consequenceLines(report: ReviewReport): Block[] {
  // Environments differ in a reason or two, and would each get a line of their own.
  const bumped = bumpedIn(report).filter(({ effects }) => !effects?.fails);
  const namesObject = (reason: string): number => Number(reason.startsWith("`"));
  const reasons = bumped
    .flatMap(({ assessment }) => assessment?.reasons ?? [])
    .sort((a, b) => namesObject(b) - namesObject(a));
  const defaults = bumped.flatMap(({ bump }) => bump.defaults.filter(({ isConfirmed }) => isConfirmed));
  const texts = [
    reasons.length > 0 && `Not routine: ${listed(reasons, 8)}.`,
    defaults.length > 0 && `New defaults that apply: ${listed(defaults.map(defaultText), 5)}.`,
  ].filter((text) => text !== false);
  return [...paragraphs(texts.map((text) => ({ text }))), ...paragraphs(itemsBy(report, crdSentences))];
}

function notesFold(report: ReviewReport, room: Room): Block[] {
  const notes = bumpedIn(report).flatMap(({ bump }) => bump.notes.filter(({ lines }) => lines.length > 0));
  const blocks: Block[] = [];
  let left = Math.min(MOST_QUOTED_LINES, room.diffLines);
  for (const { chart, version, file, lines } of new Map(notes.map((it) => [JSON.stringify(it), it])).values()) {
    const wrapped = lines.flatMap((line) =>
      (line.match(WRAP) ?? []).map((part, index) => (index > 0 ? `  ${part.trim()}` : part)),
    );
    left -= wrapped.length;
    if (left < 0) break;
    blocks.push({ type: "text", text: `${code(`${chart} ${version}`)}, from ${code(file)}:` });
    blocks.push({ type: "code", language: "text", lines: wrapped });
  }
  if (left < 0) blocks.push({ type: "text", text: "The rest is in the chart itself." });
  return fold("What the chart's makers say", blocks);
}

/** Only where the lead has not said it all. */
function defaultsFold(report: ReviewReport, room: Room): Block[] {
  const items = itemsBy(report, ({ bump }) =>
    bump.defaults.map((it) => `${defaultText(it)}${it.isConfirmed ? "" : ", which no render has confirmed"}`),
  );
  const isInLead = items.length <= 5 && items.every(({ label, text }) => !label && !text.endsWith("confirmed"));
  return isInLead ? [] : fold(`New defaults that are not overridden (${items.length})`, [limitedList(items, room)]);
}

export const bumpFolds = (report: ReviewReport, room: Room): Block[] => [
  ...notesFold(report, room),
  ...defaultsFold(report, room),
];
