// What a chart's makers say of the versions that a bump crosses, from the files of the newer chart.

import type { Limits } from "../../config/operator.ts";
import { MIB } from "../../config/operator.ts";
import { at, listAt, textAt } from "../../kube/json.ts";
import { tryParseValues } from "../../model/values-paths.ts";
import type { ChartNote } from "../../report/bump.ts";
import type { Span } from "./crossing.ts";
import { crossedVersion, versionsIn } from "./crossing.ts";
import type { Section } from "./sections.ts";
import { sectionsOf } from "./sections.ts";

type Note = Omit<ChartNote, "chart">;

/** For all the notes of one release. */
export interface ReadingBudget {
  bytes: number;
}

export const newReadingBudget = (): ReadingBudget => ({ bytes: 4 * MIB });

const MOST_NOTES_A_FILE = 50;
const MOST_LINES = 12;
const MOST_CHARACTERS = 900;
const CHANGES_ANNOTATION = "artifacthub.io/changes";

const README = /^readme(\.(md|markdown|txt|rst))?$/i;
const UPGRADE_GUIDE = /^(docs?\/)?(upgrad|migrat|breaking)[\w-]*(\.(md|markdown|txt|rst)|\/[^/]+\.md)?$/i;
const CHANGELOG =
  /^(docs?\/)?(change-?log|changes|history|releases?([-_]notes)?)(\.(md|markdown|txt|rst)|\/[^/]+\.md)?$/i;
const OF_UPGRADES = /upgrad|migrat|breaking|change ?log|changes|release notes|^\W*(to|from)\b/i;
const BREAKING = /(?<!\b(non|no|not an?|without)[- ])\bbreaking\b|\baction required\b/i;

/** Images are left out, and a link becomes its words and its address. */
function plainLine(line: string): string {
  return line
    .replace(/!\[[^\][]*\]\([^()]*\)|<img\b[^<>]*>/gi, "")
    .replace(/\[([^\][]*)\]\(([^()]*)\)/g, "$1 ($2)")
    .trimEnd();
}

function quotation(all: string[]): string[] {
  const lines: string[] = [];
  let room = MOST_CHARACTERS;
  for (const line of all.slice(0, MOST_LINES).map(plainLine)) {
    if (room <= 0) break;
    lines.push(line.slice(0, room));
    room -= line.length;
  }
  const isCut = room < 0 || lines.length < all.length;
  return [...lines.filter(Boolean), ...(isCut ? ["…"] : [])];
}

/** With its subsections, up to one that is about another version. */
function bodyOf(sections: Section[], index: number): string[] {
  const [own, ...following] = sections.slice(index, index + MOST_LINES);
  if (!own) return [];
  const end = following.findIndex(({ level, heading }) => level <= own.level || versionsIn(heading).length > 0);
  const parts = end < 0 ? following : following.slice(0, end);
  return [own.lines, ...parts.map(({ heading, lines }) => [`${heading}:`].concat(lines))].flat();
}

function notesIn(file: string, text: string, span: Span): Note[] {
  const sections = sectionsOf(text);
  const notes: Note[] = [];
  for (const [index, { heading, parents }] of sections.entries()) {
    if (notes.length === MOST_NOTES_A_FILE) break;
    const version = crossedVersion(heading, span);
    if (!version) continue;
    if (README.test(file) && ![heading, ...parents].some((it) => OF_UPGRADES.test(it))) continue;
    const body = bodyOf(sections, index);
    const isUpgrade = !CHANGELOG.test(file) || body.some((line) => BREAKING.test(line) || /^upgrad.*:$/i.test(line));
    notes.push({ kind: isUpgrade ? "upgrade" : "changelog", file, version, lines: quotation(body) });
  }
  return notes;
}

/** The annotation is YAML in a string: a list of texts, or of entries with a description. */
function announcedChanges(metadata: Buffer | undefined, { newer }: Span, limits: Limits): Note[] {
  const text = metadata && textAt(tryParseValues(metadata, limits), "annotations", CHANGES_ANNOTATION);
  if (!text?.trim()) return [];
  const entries = listAt(tryParseValues(Buffer.from(`changes:\n${text}`), limits), "changes");
  const described = entries.map((entry) => `- ${at(entry, "description") ?? entry}`);
  const lines = (described.length > 0 ? described : text.split("\n", MOST_LINES + 1)).map((line) =>
    line.slice(0, MOST_CHARACTERS),
  );
  const kind = lines.some((line) => BREAKING.test(line)) ? "upgrade" : "changelog";
  return [{ kind, file: CHANGES_ANNOTATION, version: newer, lines: quotation(lines) }];
}

export function notesOf(files: Map<string, Buffer>, span: Span, limits: Limits, budget: ReadingBudget): Note[] {
  const named = [UPGRADE_GUIDE, README, CHANGELOG].flatMap((name) => [...files].filter(([path]) => name.test(path)));
  const written = named.flatMap(([file, content]): Note[] => {
    if (content.length > budget.bytes) return [{ kind: "unread", file, version: span.newer, lines: [] }];
    budget.bytes -= content.length;
    return notesIn(file, content.toString(), span);
  });
  return [...written, ...announcedChanges(files.get("Chart.yaml"), span, limits)];
}
