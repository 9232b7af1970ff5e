// Values that reach the gate from outside git. Unlike committed ones, they are hidden even in an image or a name.

import { Hidden } from "../kube/hidden.ts";
import type { Json, Maybe } from "../kube/json.ts";
import { leavesOf } from "../kube/json.ts";
import type { ReviewReport } from "../report/report.ts";

export const SUPPLIED = "(supplied)";

const SHORTEST_WITHIN_WORDS = 6;
/** Hiding these would hide every count and switch. */
export const TOO_COMMON = /^(true|false|null|\d{0,3}|.)$/i;
const PROSE = /^(message|remedy|what|reason|notes|reasons)$/;
const OUR_WORDS =
  /^(id|kind|rule|severity|origin|conclusion|risk|mode|atDeploy|source|status|apply|takenAt|release|releaseNamespace|environment|commits|file)$/;

function patternOf(text: string): string {
  const literal = text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return text.length >= SHORTEST_WITHIN_WORDS ? literal : `(?<![a-z\\d])${literal}(?![a-z\\d])`;
}

function spellingsOf(text: string): string[] {
  const lines = text.split("\n").map((line) => line.trim());
  const plain = [text, ...lines].filter((it) => !TOO_COMMON.test(it));
  return plain.length > 0 ? [...plain, Buffer.from(text).toString("base64")] : [];
}

/** What templates have made of the given values. */
export interface Derived {
  /** Of values that are hidden whole. */
  digests: string[];
  /** Within names, images and other structural text. */
  words: string[];
}

export class GivenValues {
  readonly #spellings = new Set<string>();
  readonly #digests = new Set<string>();
  readonly #names: (string | undefined)[];
  #pattern: RegExp | undefined;
  readonly isEmpty: boolean;

  /** `names` are said openly on the same command line, such as the release's. */
  constructor(values: Json[], names: (string | undefined)[] = []) {
    this.#names = names;
    this.isEmpty = values.length === 0;
    this.#addTexts([...leavesOf(values)].map(String));
  }

  #addTexts(texts: string[]): void {
    const unsaid = texts.filter((text) => !this.#names.includes(text));
    for (const spelling of unsaid.flatMap(spellingsOf)) this.#spellings.add(spelling);
    const longestFirst = [...this.#spellings].sort((a, b) => b.length - a.length);
    this.#pattern = longestFirst.length > 0 ? new RegExp(longestFirst.map(patternOf).join("|"), "gi") : undefined;
  }

  add({ digests, words }: Derived): void {
    for (const digest of digests) this.#digests.add(digest);
    this.#addTexts(words.filter((word) => !this.isIn(word)));
  }

  isDerived(value: Maybe): boolean {
    return value instanceof Hidden && this.#digests.size > 0 && this.#digests.has(value.digest());
  }

  hide(text: string): string {
    return this.#pattern ? text.replace(this.#pattern, SUPPLIED) : text;
  }

  isIn(text: string): boolean {
    return this.hide(text) !== text;
  }

  #hideField(key: string, value: unknown): unknown {
    if (OUR_WORDS.test(key)) return value;
    if (Array.isArray(value)) return value.map((item) => this.#hideField(key, item));
    if (typeof value === "object" && value !== null) return this.#hideFields(value);
    if (typeof value !== "string") return value;
    // In our own sentences, users' text stands in backticks.
    return PROSE.test(key) ? value.replace(/`[^`]*`/g, (quoted) => this.hide(quoted)) : this.hide(value);
  }

  #hideFields<Fields extends object>(fields: Fields): Fields {
    const hidden = Object.entries(fields).map(([key, value]) => [key, this.#hideField(key, value)]);
    return { ...fields, ...Object.fromEntries(hidden) };
  }

  /** A diff and a receipt's hashes may hold what a template has made of a value, so they go whole. */
  hideInReport(report: ReviewReport): ReviewReport {
    if (this.isEmpty) return report;
    const releases = report.releases.map(({ name, namespace, diff, changes, receipt, ...rest }) => ({
      name,
      namespace,
      ...this.#hideFields(rest),
    }));
    return { ...this.#hideFields({ ...report, releases: [] }), releases };
  }
}
