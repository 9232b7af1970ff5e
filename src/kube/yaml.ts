// js-yaml, not `yaml`: it reads manifests about nine times faster, and accepts the indentation that Helm accepts.
import yaml from "js-yaml";
import { isMap, type Json, mapValues } from "./json.ts";

export interface YamlLimits {
  yamlDepth: number;
  yamlNodes: number;
}

/** Says where the text is wrong, and never quotes it. */
export class YamlError extends Error {
  readonly line: number | undefined;

  constructor(reason: string, line?: number) {
    super(reason);
    this.line = line;
  }
}

const TRUE = /^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const INTEGER = /^[-+]?(0[xX][\da-fA-F]+|0[oO]?[0-7]+|0[bB][01]+|0|[1-9]\d*)$/;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?$/;

function numberFrom(text: string): number | undefined {
  if (!/^[-+.\d]/.test(text)) return undefined;
  const plain = text.replaceAll("_", "");
  if (!INTEGER.test(plain)) return FLOAT.test(plain) ? Number(plain) : undefined;
  const magnitude = Number(plain.replace(/^[-+]/, "").replace(/^0(?=\d)/, "0o"));
  return plain.startsWith("-") && magnitude !== 0 ? -magnitude : magnitude;
}

function scalarType(tag: string, read: (text: string) => Json | undefined): yaml.Type {
  return new yaml.Type(`tag:yaml.org,2002:${tag}`, {
    kind: "scalar",
    resolve: (text: string | null) => read(text ?? "") !== undefined,
    construct: (text: string | null) => read(text ?? ""),
  });
}

function schemaWith(scalars: yaml.Type[]): yaml.Schema {
  return yaml.FAILSAFE_SCHEMA.extend({
    implicit: [
      scalarType("null", (text) => (/^(|~|null|Null|NULL)$/.test(text) ? null : undefined)),
      ...scalars,
      scalarType("merge", (text) => (text === "<<" ? text : undefined)),
    ],
    explicit: [
      scalarType("int", numberFrom),
      scalarType("binary", (text) => Buffer.from(text, "base64").toString()),
      // go-yaml passes over tags that it does not know.
      ...(["scalar", "sequence", "mapping"] as const).map((kind) => new yaml.Type("", { kind, multi: true })),
    ],
  });
}

function typedScalars(yes: RegExp, no: RegExp): yaml.Type[] {
  const bool = scalarType("bool", (text) => (yes.test(text) || no.test(text) ? yes.test(text) : undefined));
  return [bool, scalarType("float", numberFrom)];
}

/** With `json`, the last value of a repeated key wins. Without, the key is refused. */
const DIALECTS = {
  /** Helm's and Kubernetes': `yes` and `on` are true, `0644` is octal, dates and `80:22` stay text. */
  "go-yaml-2": { schema: schemaWith(typedScalars(TRUE, FALSE)), json: true },
  /** helmfile's: `yes` and `on` are text. */
  "go-yaml-3": { schema: schemaWith(typedScalars(/^(true|True|TRUE)$/, /^(false|False|FALSE)$/)), json: false },
  /** Every scalar as it is spelled, which is what Go puts into a string. */
  text: { schema: schemaWith([]), json: true },
};
export type YamlDialect = keyof typeof DIALECTS;

/** A long text that is repeated counts as several nodes. */
const CHARACTERS_A_NODE = 64;

/** How many nodes aliases may still add. A thread does one review at a time. */
let aliasBudget = Number.POSITIVE_INFINITY;

/** Many small documents, each within the limits, would otherwise fill the memory together. */
export function startAliasBudget({ yamlNodes }: YamlLimits): void {
  aliasBudget = yamlNodes;
}

/** Copies parsed trees with their aliases written out. Without aliases, a text has fewer nodes than characters. */
function expand(documents: unknown[], characters: number, limits: YamlLimits): Json[] {
  let free = characters + 1;
  let nodes = 0;
  const copy = (node: unknown, depth: number): Json => {
    if (++nodes > limits.yamlNodes) throw tooLarge("it expands", limits);
    if (depth > limits.yamlDepth) throw tooDeep(limits);
    const size = 1 + (typeof node === "string" ? Math.floor(node.length / CHARACTERS_A_NODE) : 0);
    if (free > 0) free -= size;
    else if (aliasBudget >= size) aliasBudget -= size;
    else throw tooLarge("its aliases, with those read before, expand", limits);
    if (Array.isArray(node)) return node.map((item) => copy(item, depth + 1));
    return isMap(node) ? mapValues(node, (value) => copy(value, depth + 1)) : ((node ?? null) as Json);
  };
  return documents.map((document) => {
    nodes = 0;
    return copy(document, 0);
  });
}

function tooLarge(subject: string, limits: YamlLimits): YamlError {
  return new YamlError(`${subject} past the limit of ${limits.yamlNodes} nodes (yamlNodes)`);
}

function tooDeep(limits: YamlLimits): YamlError {
  return new YamlError(`it nests past the limit of ${limits.yamlDepth} levels (yamlDepth)`);
}

const BLOCK_HEADER = /^ *[|>][-+\d]{0,2}\s*(#.*)?$/;
const MOST_MOVED_HEADERS = 50;

/** Unlike YAML's specification, go-yaml lets a `|` stand right below its key, as `toYaml | indent` may put it. */
function loadAll(text: string, options: yaml.LoadOptions, moved: number[] = []): unknown[] {
  try {
    return yaml.loadAll(text, null, options);
  } catch (error) {
    const index = error instanceof yaml.YAMLException ? (error.mark?.line ?? -1) : -1;
    const lines = text.split("\n");
    const line = lines[index] ?? "";
    if (!BLOCK_HEADER.test(line) || moved.includes(index) || moved.length === MOST_MOVED_HEADERS) throw error;
    return loadAll(lines.with(index, ` ${line}`).join("\n"), options, [...moved, index]);
  }
}

/** Every document in the text. */
export function parseYaml(text: string, limits: YamlLimits, dialect: YamlDialect = "go-yaml-2"): Json[] {
  const options = { ...DIALECTS[dialect], maxDepth: limits.yamlDepth + 2, maxTotalMergeKeys: limits.yamlNodes };
  try {
    return expand(loadAll(text, options), text.length, limits);
  } catch (error) {
    if (!(error instanceof yaml.YAMLException)) throw error;
    if (error.reason.includes("maxDepth")) throw tooDeep(limits);
    // Some reasons go on to quote an alias or a tag, which may be a password that starts with * or !.
    const reason = /^[a-z ,;'-]+/i.exec(error.reason)?.[0].trim();
    throw new YamlError(`it is not valid YAML (${reason})`, error.mark && error.mark.line + 1);
  }
}
