import { isFileLike } from "../../kube/conceal.ts";
import { differences } from "../../kube/difference.ts";
import { fieldsIn, linesIn, openableText } from "../../kube/embedded.ts";
import type { Json, Maybe } from "../../kube/json.ts";
import { isLeaf } from "../../kube/json.ts";
import type { Mask, SecretFinder } from "../../kube/mask.ts";
import { formatPath } from "../../kube/path.ts";
import { ANY } from "../../kube/shape.ts";
import type { ItemPair } from "./list-items.ts";
import { changedItems } from "./list-items.ts";
import { changedLines, fromFirstDifference } from "./text-lines.ts";

// Words one changed field, going down to the smallest part of it that differs.

/** Who reads the diff. */
export interface Reader {
  audience: "reviewers" | "terminal";
  mask: Mask;
  secrets: SecretFinder;
}

/** The lines of one change. */
type Lines = string[];

function spell(value: Json): string {
  // The ellipsis is escaped, since V8 would otherwise hold the whole bundle at two bytes a character.
  const isPlain =
    typeof value === "string" &&
    /^[a-z(/\u2026][^\n]*$|^\d[\d.]*[a-z%][^\n]*$|^\d+(\.\d+){2}|^--?[a-z][^\n]*$/i.test(value) &&
    !/^(true|false|null)$/.test(value);
  return isPlain ? value : JSON.stringify(value);
}

/** `joint` stands between `name` and a field below it. */
function changesBelow(name: string, joint: string, before: Maybe, after: Maybe, reader: Reader): Lines[] {
  return differences(before, after, ANY).flatMap((difference) => {
    const below = formatPath(difference.path);
    const place = name + (below === "" || below.startsWith("[") ? "" : joint) + below;
    return difference.certain ? fieldChanges(place, difference.before, difference.after, reader) : [];
  });
}

function listChanges(name: string, before: Json[], after: Json[], reader: Reader): Lines[] {
  const pairs = changedItems(before, after, reader.mask);
  const itemChanges = (pair: ItemPair): Lines[] =>
    changesBelow(`${name}[${pair.label}]`, ".", pair.before, pair.after, reader);
  // An argument means something only beside its neighbours.
  if (pairs.some(({ isMoved }) => isMoved) && [...before, ...after].every(isLeaf)) {
    const [old, next] = [before, after].map((list) => spell(reader.mask(list)));
    if (old !== next) return [[`- ${name}: ${old}`, `+ ${name}: ${next}`]];
  }
  const values = pairs
    .filter(({ label }) => label === "")
    .flatMap(itemChanges)
    .flat();
  const items = pairs.filter(({ label }) => label !== "").flatMap(itemChanges);
  const order = pairs.some(({ isMoved }) => isMoved) ? [`! ${name}: reordered`] : [];
  return [values, ...items, order].filter((lines) => lines.length > 0);
}

/** Undefined unless the value is a file that the reader may look into. */
function fileChanges(name: string, before: Maybe, after: Maybe, reader: Reader): Lines[] | undefined {
  const { audience, secrets, mask } = reader;
  const [old, next] = [before, after].map((side) =>
    side === undefined || side === "" ? "" : openableText(side, audience, secrets),
  );
  if (old === undefined || next === undefined || !(isFileLike(old) || isFileLike(next))) return undefined;

  const [oldFields, nextFields] = old && next ? [fieldsIn(old, secrets), fieldsIn(next, secrets)] : [];
  const byField = oldFields && nextFields ? changesBelow(name, " › ", oldFields, nextFields, reader) : [];
  if (byField.length > 0) return byField;
  const lines = changedLines(old ? linesIn(old) : [], next ? linesIn(next) : [], mask);
  const sign = before === undefined ? "+" : after === undefined ? "-" : " ";
  return lines.length > 0 ? [[`${sign} ${name}:`, ...(old && next ? lines : opening(lines))]] : [];
}

const OPENING_LINES = 8;

/** Of a file that is new or gone as a whole. */
function opening(lines: Lines): Lines {
  const more = lines.length - OPENING_LINES;
  return more > 1 ? [...lines.slice(0, OPENING_LINES), `    … ${more} more lines`] : lines;
}

export function fieldChanges(name: string, before: Maybe, after: Maybe, reader: Reader): Lines[] {
  if (Array.isArray(before) && Array.isArray(after)) return listChanges(name, before, after, reader);
  const inFile = fileChanges(name, before, after, reader);
  if (inFile) return inFile;

  let [old, next]: Maybe[] = [before, after].map((side) => (side === undefined ? undefined : reader.mask(side)));
  if (JSON.stringify(old) === JSON.stringify(next)) return [[`! ${name}: changed (hidden)`]];
  if (typeof old === "string" && typeof next === "string") [old, next] = fromFirstDifference(old, next);
  const side = (sign: string, value: Maybe): Lines => (value === undefined ? [] : [`${sign} ${name}: ${spell(value)}`]);
  return [[...side("-", old), ...side("+", next)]];
}
