// The parts that a review and an audit share.

import { groupBy } from "../kube/json.ts";
import { oncePer } from "../kube/memo.ts";
import { releaseTitle } from "../model/release.ts";
import { code, count, duration, listed } from "../text/phrases.ts";
import { type Block, fold, type Item } from "./blocks.ts";
import type { Acknowledgeable, NotChecked, ReleaseSummary, Report, Scope } from "./report.ts";

/** How much of a report there is room for. */
export interface Room {
  rows: number;
  diffLines: number;
  /** Where the rest is. */
  elsewhere: string;
}

export interface LayoutOptions {
  room: Room;
  now: number;
  /** Set where `/drift` can be used. */
  commands?: boolean;
  /** Set where there is room for the proof to ask for, and for what became of each changed file. */
  listsFiles?: boolean;
}

export const ALL: Room = { rows: Infinity, diffLines: Infinity, elsewhere: "" };

export function limitedList(items: Item[], room: Room): Block {
  const left = items.length - room.rows;
  return {
    type: "list",
    items: left > 0 ? [...items.slice(0, room.rows), { text: `${left} more left out; see ${room.elsewhere}.` }] : items,
  };
}

const releaseNames = oncePer(
  ({ releases, findings, errors }: Report) =>
    new Set([...releases.map(({ name }) => name), ...[...findings, ...errors].flatMap(({ release }) => release ?? [])]),
);

const namesakesIn = oncePer(({ releases }: Report) => {
  const byTitle = [...groupBy(releases, releaseTitle)];
  return new Set(byTitle.flatMap(([title, all]) => (all.some((it) => it.namespace !== all[0].namespace) ? title : [])));
});

export const scopeOfSummary = ({ name, namespace, environment }: ReleaseSummary): Scope => ({
  release: name,
  releaseNamespace: namespace,
  environment,
});

/** The release is named only where the report covers several. */
export function scopeLabel(scopes: Scope[], report: Report): string | undefined {
  const names = releaseNames(report);
  const labels = scopes.flatMap(({ release, releaseNamespace, environment }) => {
    if (!release) return [];
    const title = releaseTitle({ name: release, environment });
    if (releaseNamespace && namesakesIn(report).has(title)) return `${title} in ${releaseNamespace}`;
    return environment && names.size <= 1 ? environment : title;
  });
  return listed(labels.map((label) => (/^[a-z\d ()-]+$/i.test(label) ? label : code(label)))) || undefined;
}

export function approverLines({ approvers, refused = [] }: Acknowledgeable): NonNullable<Item["lines"]> {
  if (!approvers) return [];
  const refusals = refused.map(({ by, why }): [string, string] => [
    "Refused:",
    `the acknowledgement by ${code(by)}, since ${why}.`,
  ]);
  return [["Who may accept it:", `${approvers}.`], ...refusals];
}

export function problemItems(report: Report, { commands }: LayoutOptions): Item[] {
  return [...groupBy(report.errors, ({ message, acknowledged }) => message + acknowledged?.by).values()].map(
    (problems) => {
      const [{ message, acknowledged, passing, id }] = problems;
      const accept = id ? `, or accept it with ${code(`/drift ack ${id} REASON`)}` : "";
      const advice = `${passing ? "Comment `/drift` to retry" : "Mend it, then comment `/drift` to retry"}${accept}.`;
      const lines: Item["lines"] = acknowledged
        ? [["Accepted by", `${code(acknowledged.by)}: ${code(acknowledged.reason)}`]]
        : commands
          ? [["Next:", advice], ...approverLines(problems[0])]
          : [];
      return {
        tone: acknowledged ? "good" : "error",
        label: scopeLabel(problems, report),
        text: `Could not check: ${message}.`,
        lines,
      };
    },
  );
}

export function uncheckedItems(entries: NotChecked[], report: Report): Item[] {
  const coversAll = (group: Scope[]): boolean =>
    group.every(({ release, environment }) =>
      report.releases.some((it) => it.name === release && it.environment === environment),
    ) && new Set(group.map(({ release, environment }) => `${release} ${environment}`)).size === report.releases.length;
  return [...groupBy(entries, ({ reason }) => reason)].map(([reason, group]) => ({
    label: coversAll(group) ? undefined : scopeLabel(group, report),
    text: `${listed(group.map(({ what }) => what))}: ${reason}.`.replace(/^[a-z]/, (letter) => letter.toUpperCase()),
  }));
}

export function caveats(report: Report, room: Room): Block[] {
  const unchecked = uncheckedItems(report.notChecked, report);
  return [
    ...fold(`Not checked (${unchecked.length})`, [limitedList(unchecked, room)]),
    ...fold(`Notes (${report.notes.length})`, [
      limitedList(
        report.notes.map((text) => ({ text })),
        room,
      ),
    ]),
  ];
}

export function footer(report: Report, { now, commands }: LayoutOptions): Block[] {
  const states = report.releases.map(({ stored, live, apply }) => {
    const age =
      stored.takenAt &&
      `snapshot ${duration(Math.max(60, Math.round((now - Date.parse(stored.takenAt)) / 60_000) * 60))} old`;
    const source = {
      cluster: "live cluster, just read",
      snapshot: age,
      file: live ? "manifest and live files" : "manifest file",
      ref: "deployed ref",
      base: "no release consulted",
    };
    const read = stored.source === "cluster" && !live ? "stored release only" : source[stored.source];
    return [
      stored.revision && `revision ${stored.revision}`,
      read,
      `${apply.replace(/^\w+/, "$&-side").replace("-force", " forced")} apply`,
    ]
      .filter(Boolean)
      .join(", ");
  });
  const parts = [...groupBy(report.releases.entries(), ([index]) => states[index] ?? "")].map(
    ([state, group], _, all) =>
      all.length > 1
        ? `${scopeLabel(
            group.map(([, it]) => scopeOfSummary(it)),
            report,
          )}: ${state}`
        : state,
  );
  const commit = report.kind === "audit" ? report.commits?.base : report.commits?.head;
  const shown = parts.length > 4 ? [...parts.slice(0, 3), count(parts.length - 3, "more release")] : parts;
  const text = [
    commit && `Commit ${code(commit.slice(0, 7))}`,
    ...shown,
    commands && "`/drift` re-runs",
    commands && report.kind === "review" && "`/drift help`",
  ]
    .filter(Boolean)
    .join(" · ");
  return text ? [{ type: "text", text, small: true }] : [];
}
