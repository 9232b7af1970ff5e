import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument } from "yaml";
import type * as z from "zod";
import { code, listed } from "../text/phrases.ts";

/** A fault in a file that a person wrote, with its place. */
export class ConfigError extends Error {
  readonly file: string;
  readonly line: number;

  constructor(file: string, line: number, problem: string, options?: ErrorOptions) {
    super(`${code(`${file}:${line}`)}: ${problem}`, options);
    this.file = file;
    this.line = line;
  }
}

function describe(issue: z.core.$ZodIssue): { path: PropertyKey[]; problem: string } {
  const name = issue.path.map((step) => (typeof step === "number" ? `[${step}]` : `.${String(step)}`)).join("");
  const place = name ? code(name.slice(1)) : "the file";
  if (issue.code === "unrecognized_keys") {
    return {
      path: [...issue.path, ...issue.keys.slice(0, 1)],
      problem: `${place} has no setting ${listed(issue.keys.map(code))}`,
    };
  }
  const reason = issue.code === "invalid_key" ? (issue.issues[0]?.message ?? issue.message) : issue.message;
  const plain = reason.replace(/^Invalid (input|option): /, "").replace(", received undefined", ", but it is missing");
  return {
    path: issue.path,
    problem: `${place}: ${plain.replace(/\b(object|record)\b/g, "a mapping").replace(/\barray\b/g, "a list")}`,
  };
}

function parsePositioned(text: string): { document: Document; lineCounter: LineCounter } {
  const lineCounter = new LineCounter();
  const document = parseDocument(text.replace(/\r(?!\n)/g, "\n"), { lineCounter, merge: true, prettyErrors: false });
  return { document, lineCounter };
}

/** The line of the setting at `path`, or of the nearest one around it. */
export function lineOfSetting(text: string, path: PropertyKey[]): number {
  const { document, lineCounter } = parsePositioned(text);
  for (let depth = path.length; depth > 0; depth--) {
    const parent = depth > 1 ? document.getIn(path.slice(0, depth - 1), true) : document.contents;
    const pair = isMap(parent)
      ? parent.items.find(({ key }) => isScalar(key) && key.value === path[depth - 1])
      : undefined;
    const node = pair?.key ?? document.getIn(path.slice(0, depth), true);
    if (isNode(node)) return lineCounter.linePos(node.range?.[0] ?? 0).line;
  }
  return 1;
}

/** An empty file, or a key with nothing after it, sets nothing. */
export function parseConfigData(text: string, file: string): unknown {
  const { document, lineCounter } = parsePositioned(text);
  const [error] = document.errors;
  if (error) {
    const reason = error.code === "MULTIPLE_DOCS" ? "it holds more than one document" : error.message.split(/[:"]/)[0];
    throw new ConfigError(file, lineCounter.linePos(error.pos[0]).line, `not valid YAML: ${reason}`);
  }
  try {
    return document.toJS({ maxAliasCount: 10_000, reviver: (_, value) => value ?? undefined }) ?? {};
  } catch {
    throw new ConfigError(file, 1, "an alias has no anchor, or expands too far; quote a value that starts with `*`");
  }
}

/** `text` is that of the file in which a fault is looked for. */
export function validateConfig<Schema extends z.ZodType>(
  data: unknown,
  text: string,
  file: string,
  schema: Schema,
): z.output<Schema> {
  const result = schema.safeParse(data);
  if (result.success) return result.data;

  // A mistyped key also shows as a missing one; the typo is the cause.
  const { issues } = result.error;
  const [{ path, problem } = { path: [], problem: "not valid" }] = [
    ...issues.filter((issue) => issue.code === "unrecognized_keys"),
    ...issues,
  ].map(describe);
  throw new ConfigError(file, lineOfSetting(text, path), problem);
}

/** Reads YAML against a schema. */
export function parseConfigFile<Schema extends z.ZodType>(
  text: string,
  file: string,
  schema: Schema,
): z.output<Schema> {
  return validateConfig(parseConfigData(text, file), text, file, schema);
}
