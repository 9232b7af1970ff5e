// How a setting's new text shows that a template found nothing where it looked.

export interface Blank {
  kind: "nil" | "empty" | "host";
  /** The part of the old text that was whole, and what has become of it. Neither may be printed. */
  was: string;
  now: string;
}

/** What `printf` and `toString` make of a missing value, a missing argument or one of the wrong type. */
const GO_FAULT = /%![a-zA-Z]\((?:<nil>|MISSING|\w+=)|%!\(EXTRA |(?<=^|[=:/@.-]|(?::|\w ?=) ?["']?)<nil>/gm;
const SETTING_LINE = /^(\s*(?:- |export )?["']?[\w.-]+["']?\s*[:=])(.*)$/;
const NOTHING = /^(""|'')?[,;]?$/;
const URL_START = /^([a-z][a-z\d+.:-]*):\/\/(?:[^/@]*@)?([^:/?]*)/i;
/** In these, an address without a host is a path, or a name for a resolver. */
const HOSTLESS_SCHEME = /file|unix|sqlite|dns|xds|passthrough|vault|secret|fs$/i;
/** Without its host, an address to listen on means the same or more. */
const LOCAL_HOST = /^(0\.0\.0\.0|127\.0\.0\.1|localhost|\[|\$|\*|$)/;
const WHOLE_HOST = /^[a-z\d][a-z\d-]*((\.[a-z\d-]+)+(:\d+)?|:\d+)(\/|$)/i;
const MAIMED_HOST = /^([.:-]|[^/]*(\.\.|-\.|\.-|[.-](:\d+)?(\/|$)))/;
const MOST_WORDS = 200;

function goFault(old: string, next: string): Blank | undefined {
  const faults = next.match(GO_FAULT) ?? [];
  const [now] = faults;
  return now && faults.length > (old.match(GO_FAULT)?.length ?? 0) ? { kind: "nil", was: old, now } : undefined;
}

const indentOf = (line: string): number => line.search(/\S/);

/** The value of each `key: value` or `key=value`, by its line's start. A key that opens a block has none. */
function valuesByKey(text: string): Map<string, string[]> {
  const lines = text.split(/\r?\n/).filter((line) => !/^\s*(#|$)/.test(line));
  const values = new Map<string, string[]>();
  for (const [index, line] of lines.entries()) {
    const [, key, value = ""] = SETTING_LINE.exec(line) ?? [];
    if (key === undefined) continue;
    const following = lines[index + 1] ?? "";
    const opensList = indentOf(following) === indentOf(line) && /^\s*- /.test(following) && !/^\s*- /.test(line);
    if (value.trim() === "" && (indentOf(following) > indentOf(line) || opensList)) continue;
    const known = values.get(key) ?? [];
    known.push(value.trim());
    values.set(key, known);
  }
  return values;
}

/** A flag or a line of a file that keeps its name and loses its value. */
function emptiedPart(old: string, next: string): Blank | undefined {
  const before = valuesByKey(old);
  for (const [key, values] of valuesByKey(next)) {
    const former = before.get(key);
    if (former?.length !== values.length) continue;
    const hadValue = (text: string): boolean => !NOTHING.test(text) && !/^(\{\}|\[\]|null|~|\|-?|>-?)$/.test(text);
    const was = former.find((text, index) => hadValue(text) && NOTHING.test(values[index] ?? "-"));
    if (was !== undefined) return { kind: "empty", was, now: "" };
  }
  return undefined;
}

/** By whole words only: a deployed value must not be open to guesses letter by letter. */
function isCutFrom(was: string, now: string): boolean {
  const [before = [], after = []] = [was, now].map((text) => text.split(/[.:/-]/).filter(Boolean));
  return after.length > 0 && after.length < before.length && after.every((word) => before.includes(word));
}

function losesHost(was: string, now: string): boolean {
  const [, oldScheme, oldHost = ""] = URL_START.exec(was) ?? [];
  const [, scheme, host = ""] = URL_START.exec(now) ?? [];
  if (scheme !== oldScheme) return false;
  if (scheme === undefined) {
    const isName = /[a-z]/i.test(was.split(/[:/]/)[0] ?? "") || /^[\d.]{7,}:\d+$/.test(was);
    return isName && WHOLE_HOST.test(was) && !LOCAL_HOST.test(was) && MAIMED_HOST.test(now) && isCutFrom(was, now);
  }
  if (HOSTLESS_SCHEME.test(scheme) || LOCAL_HOST.test(oldHost) || MAIMED_HOST.test(oldHost)) return false;
  // A socket's folder may take the host's place.
  return (host === "" && !/[?&](host|socket)=/.test(now)) || MAIMED_HOST.test(host);
}

function lostHost(old: string, next: string): Blank | undefined {
  const wordsIn = (text: string): Set<string> => new Set(text.split(/[\s"',;]+|=(?<!\?\S{0,200})/));
  const [before, after] = [wordsIn(old), wordsIn(next)];
  const onlyIn = (words: Set<string>, others: Set<string>): string[] =>
    [...words].filter((word) => word.length < 2000 && /[.:]/.test(word) && !others.has(word)).slice(0, MOST_WORDS);
  const gone = onlyIn(before, after);
  for (const now of onlyIn(after, before)) {
    const was = gone.find((word) => losesHost(word, now));
    if (was !== undefined) return { kind: "host", was, now };
  }
  return undefined;
}

/** `old` is empty for a new setting. */
export function blankIn(old: string, next: string): Blank | undefined {
  if (old === next) return undefined;
  if (old.trim() !== "" && next.trim() === "") return { kind: "empty", was: old, now: "" };
  return goFault(old, next) ?? lostHost(old, next) ?? emptiedPart(old, next);
}
