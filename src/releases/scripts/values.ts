// The values of a Helm command. What the script cannot know is supplied.

import type { Assignment } from "../../model/assignment.ts";
import { assignment, keysOfPath, splitAssignment } from "../../model/assignment.ts";
import type { ReleaseSource, ValuesLayer } from "../../model/release.ts";
import { standInFor } from "../../model/stand-in.ts";
import { isKnownPath } from "../../sources/known-path.ts";
import { code } from "../../text/phrases.ts";
import { inlineLayer } from "../extractor.ts";
import { STANDARD_INPUT } from "./arguments.ts";
import type { ScriptFiles } from "./files.ts";
import { filledIn } from "./filters.ts";
import type { HelmCommand } from "./helm-command.ts";
import { keepWithin } from "./limits.ts";
import type { Filter, Printed } from "./printed.ts";
import {
  fillUnknowns,
  isKnown,
  repositoryPath,
  soleUnknown,
  spelledOut,
  variableName,
  withFallbacks,
} from "./unknowns.ts";
import type { World } from "./world.ts";

/** Where a command runs. */
export interface CommandPlace {
  /** The file that holds it. */
  file: string;
  folder: string;
  files: ScriptFiles;
  world: World;
}

export interface CommandValues extends Pick<ReleaseSource, "values" | "set" | "supplied"> {
  /** For each path whose value only the deploy knows, how the script comes by it. */
  origins: Record<string, string>;
  /** The committed files of `--set-file`. */
  inputs: string[];
}

/** Linux passes no longer argument to a program than 128 KiB. */
const LARGEST_SET_FILE = 100_000;
const ASSIGNING = ["set-json", "set", "set-string", "set-file", "set-literal"] as const;

const withStandIns = (text: string): string => fillUnknowns(text, ({ name }) => standInFor(name));

export const valuesArguments = ({ flags }: HelmCommand): string[] =>
  flags.flatMap(([name, value]) =>
    name === "values" ? value.split(",").map((it) => it.replace(/^secrets:\/\//, "")) : [],
  );

/** Puts the committed file in the place of each values argument that holds what was printed of it. */
export function withPrintedValues(command: HelmCommand, printedAt: (word: string) => Printed | undefined): HelmCommand {
  const words = valuesArguments(command);
  const sources = words.map(printedAt).map((printed) => (printed?.files.length === 1 ? printed : undefined));
  if (!sources.some(Boolean)) return command;
  const values = words.map((word, index): [string, string] => ["values", sources[index]?.files[0] ?? word]);
  return {
    ...command,
    flags: [...command.flags.filter(([name]) => name !== "values"), ...values],
    filters: sources.map((printed) => printed?.filters),
  };
}

function filledLayer(path: string, filters: Filter[], { files, world }: CommandPlace): ValuesLayer {
  const stated = files.read(path);
  const text = stated === undefined ? undefined : filledIn(filters, stated, world)?.text;
  if (text === undefined) return { kind: "unknown", what: `${code(path)}, which is filled in when the script runs` };
  return text === stated ? { kind: "file", path } : { kind: "evaluated", path, text };
}

/** Points at an argument without quoting it. A line would move with every comment above it, and so alter the release. */
const argumentAt = (flag: string, index: number, file: string): string =>
  `${code(`--${flag}`)} number ${index + 1} of the Helm command in ${code(file)}`;

function layersOf(argument: string, index: number, command: HelmCommand, place: CommandPlace): ValuesLayer[] {
  const { file, folder, files } = place;
  if (STANDARD_INPUT.test(argument) && command.stdin !== undefined) {
    const standsForLines = command.stdin.split("\n").some((line) => soleUnknown(line.trim()));
    if (!standsForLines) return inlineLayer(file, withStandIns(command.stdin));
  }
  const path = repositoryPath(folder, withFallbacks(argument));
  const filters = command.filters?.[index];
  if (path !== undefined && files.tree.file(path))
    return [filters ? filledLayer(path, filters, place) : { kind: "file", path }];
  const isName = isKnownPath(files.tree, folder, withStandIns(spelledAsPath(argument)));
  const name = isName ? code(spelledOut(path ?? argument)) : variableName(argument);
  return [{ kind: "unknown", what: `${name ?? argumentAt("values", index, file)}, which is not in the repository` }];
}

const spelledAsPath = (argument: string): string => repositoryPath("", argument) ?? argument;

function addSetFile(found: CommandValues, key: string, argument: string, { folder, files }: CommandPlace): void {
  const path = repositoryPath(folder, withFallbacks(argument));
  const text = files.read(path);
  if (path !== undefined && files.tree.file(path)) found.inputs.push(path);
  if (text !== undefined && Buffer.byteLength(text) <= LARGEST_SET_FILE) {
    found.set.push(assignment(key, text));
    return;
  }
  found.set.push({ flag: "set-string", text: `${key}=${standInFor(key)}` });
  found.origins[key] = `${argument} ${path && files.tree.file(path)?.id}`;
}

function addAssignment(found: CommandValues, part: Assignment, path: string, value: string): void {
  if (!isKnown(value)) found.origins[path] = value;
  const isWholeValue = part.flag === "set" && soleUnknown(value) && !path.includes("[");
  const { followsComma } = part;
  if (isWholeValue || (part.flag === "set-json" && !isKnown(value)))
    found.supplied.push({ path: keysOfPath(path), ...(followsComma && { followsComma }) });
  else found.set.push({ ...part, text: withStandIns(part.text) });
}

export function valuesOfCommand(command: HelmCommand, place: CommandPlace): CommandValues {
  keepWithin("words", valuesArguments(command).length);
  const values = valuesArguments(command).flatMap((argument, index) => layersOf(argument, index, command, place));
  const found: CommandValues = { values, set: [], supplied: [], origins: Object.create(null), inputs: [] };
  for (const flag of ASSIGNING) {
    const stated = command.flags.flatMap(([name, text]) => (name === flag ? text : []));
    for (const [index, text] of stated.entries()) {
      const parts = splitAssignment({ flag: flag === "set-file" ? "set-string" : flag, text });
      keepWithin("words", parts.length);
      for (const part of parts) {
        const [, path = part.text, value = ""] = /^([^=]*)=(.*)$/s.exec(part.text) ?? [];
        keepWithin("keys", path.split(/(?<!\\)\./).length - 1);
        if (!isKnown(path)) values.push({ kind: "unknown", what: argumentAt(flag, index, place.file) });
        else if (flag === "set-file") addSetFile(found, path, value, place);
        else addAssignment(found, part, path, value);
      }
    }
  }
  return found;
}
