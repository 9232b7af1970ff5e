// Terraform's functions on text and encodings.

import { createHash } from "node:crypto";
import { posix } from "node:path";
import { stringify } from "yaml";
import { keepWithin } from "../limits.ts";
import type { Value } from "./value.ts";
import { asBoolean, asList, asNumber, asText, fail, isKnown, jsonOf, sortedEntries, Unknown } from "./value.ts";

/** Gives undefined where it cannot tell the result, which is then unknown. */
export type TerraformFunction = (args: Value[]) => Value | undefined;

function onText(work: (...texts: string[]) => Value | undefined): TerraformFunction {
  return (args) => (args.length === work.length ? work(...args.map(asText)) : fail());
}

/** Go escapes what could be taken for HTML. */
function jsonencode(value: Value): string {
  return jsonOf(value).replace(/[<>&\u2028\u2029]/g, (it) => `\\u${it.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

function inKeyOrder(value: Value): unknown {
  if (value instanceof Map) return new Map(sortedEntries(value).map(([key, child]) => [key, inKeyOrder(child)]));
  if (value instanceof Unknown) return value.standIn;
  return Array.isArray(value) ? value.map(inKeyOrder) : value;
}

function yamlencode(value: Value): string {
  const quoted = {
    defaultStringType: "QUOTE_DOUBLE",
    defaultKeyType: "QUOTE_DOUBLE",
    doubleQuotedAsJSON: true,
  } as const;
  return stringify(inKeyOrder(value), { ...quoted, indentSeq: false, lineWidth: 0, aliasDuplicateObjects: false });
}

function formatted(verb: string, value: Value): string | undefined {
  if (verb === "%s" || (verb === "%v" && typeof value !== "object")) return asText(value);
  if (verb === "%q") return jsonencode(asText(value));
  if (!isKnown(value)) return /^%[vdt]$/.test(verb) ? asText(value) : undefined;
  if (verb === "%t") return String(asBoolean(value));
  const width = /^%(0\d)?d$/.exec(verb);
  if (!width) return undefined;
  const number = asNumber(value);
  return Number.isInteger(number) && number >= 0 ? String(number).padStart(Number(width[1] ?? 0), "0") : undefined;
}

function format([pattern, ...values]: Value[]): string | undefined {
  if (pattern instanceof Unknown) return undefined;
  let next = 0;
  const pieces = asText(pattern)
    .split(/(%[^a-zA-Z%]{0,20}[a-zA-Z%])/)
    .map((piece, index) => {
      if (index % 2 === 0) return piece;
      if (piece === "%%") return "%";
      const value = values[next++];
      return value === undefined ? undefined : formatted(piece, value);
    });
  return pieces.includes(undefined) ? undefined : pieces.join("");
}

function joined(texts: string[], separator: string): string {
  keepWithin("size", texts.length * separator.length);
  return texts.join(separator);
}

function indent([width, text]: Value[]): string | undefined {
  if (!isKnown(width ?? null)) return undefined;
  keepWithin("size", asNumber(width));
  return joined(asText(text).split("\n"), "\n".padEnd(asNumber(width) + 1));
}

function substr([text, offset, length]: Value[]): string {
  const rest = [...asText(text)].slice(asNumber(offset));
  return (asNumber(length) < 0 ? rest : rest.slice(0, asNumber(length))).join("");
}

function trim(text: string, cutset: string): string {
  const characters = [...text];
  const cut = new Set(cutset);
  const isKept = (character: string): boolean => !cut.has(character);
  return characters.slice(characters.findIndex(isKept), characters.findLastIndex(isKept) + 1).join("");
}

function chomp(text: string): string {
  let end = text.length;
  while (text[end - 1] === "\n" || text[end - 1] === "\r") end--;
  return text.slice(0, end);
}

function replace(text: string, old: string, next: string): string | undefined {
  const isPattern = old.length > 1 && old.startsWith("/") && old.endsWith("/");
  return isPattern || old === "" ? undefined : joined(text.split(old), next);
}

const hash = (algorithm: string): TerraformFunction => onText((it) => createHash(algorithm).update(it).digest("hex"));

/** A stand-in passes through these as the text that it stands for would. */
export const KEEPING_STAND_INS: Record<string, TerraformFunction> = {
  basename: onText((path) => posix.basename(path)),
  chomp: onText(chomp),
  format,
  indent,
  join: ([separator, ...lists]) => {
    if (lists.some((list) => list instanceof Unknown)) return undefined;
    return joined(lists.flatMap(asList).map(asText), asText(separator));
  },
  jsonencode: ([value = null]) => (value instanceof Unknown ? undefined : jsonencode(value)),
  trimspace: onText((text) => text.trim()),
  yamlencode: ([value = null]) => (value instanceof Unknown ? undefined : yamlencode(value)),
};

export const ON_KNOWN_TEXT: Record<string, TerraformFunction> = {
  base64decode: onText((text) => (/^[\w+/\s]*={0,2}\s*$/.test(text) ? Buffer.from(text, "base64").toString() : fail())),
  base64encode: onText((text) => Buffer.from(text).toString("base64")),
  dirname: onText((path) => posix.dirname(path)),
  endswith: onText((text, suffix) => text.endsWith(suffix)),
  lower: onText((text) => text.toLowerCase()),
  md5: hash("md5"),
  replace: onText(replace),
  sha1: hash("sha1"),
  sha256: hash("sha256"),
  split: onText((separator, text) => (separator === "" ? [...text] : text.split(separator))),
  startswith: onText((text, prefix) => text.startsWith(prefix)),
  strcontains: onText((text, part) => text.includes(part)),
  substr,
  title: onText((text) => text.replace(/(?<![\p{L}\p{N}_])\p{L}/gu, (letter) => letter.toUpperCase())),
  trim: onText(trim),
  trimprefix: onText((text, prefix) => (text.startsWith(prefix) ? text.slice(prefix.length) : text)),
  trimsuffix: onText((text, suffix) => (text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text)),
  upper: onText((text) => text.toUpperCase()),
};
