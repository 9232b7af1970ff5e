// Loads one state file for one environment: its parts in turn, each on top of its bases.

import { posix } from "node:path";
import type { JsonMap, Maybe } from "../../kube/json.ts";
import { isEmpty, isMap, listAt, mapAt, mapValues, newMap, textAt } from "../../kube/json.ts";
import { hasStandIn } from "../../model/stand-in.ts";
import { mergeValues, parseValues } from "../../model/values-paths.ts";
import { InputError } from "../../sources/errors.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { isKnownPath, isPlainReference, pathAtLine } from "../../sources/known-path.ts";
import { code } from "../../text/phrases.ts";
import { keysOnly } from "../../values/encrypted.ts";
import { documentsOrFault } from "../argocd/generator-sources.ts";
import type { ExtractionContext } from "../extractor.ts";
import { StateTemplates, withoutLookups } from "./templates.ts";

const MOST_BASES_DEEP = 10;
const MOST_BASES = 200;
/** A state file of helmfile 0.x is a template whatever its name. */
const LEGACY_TEMPLATE = /\{\{/;
const ASKS_FOR_DEFAULT = /\beq\s+(\.Environment\.Name\s+"default"|"default"\s+\.Environment\.Name)/;
const ENVIRONMENTS_BLOCK = /^environments:[^\n]*\n([ \t\r#][^\n]*\n?|\n)*/m;

export interface StateRequest {
  path: string;
  environment: string;
  /** What the parent state passes down. */
  overrides: JsonMap;
}

/** Maps merge, and a base's lists grow. */
export function layeredState(under: JsonMap, over: JsonMap): JsonMap {
  const merged = mapValues(over, (value, key) => {
    const below = under[key];
    if (Array.isArray(below) && Array.isArray(value)) return [...below, ...value];
    return isMap(below) && isMap(value) ? layeredState(below, value) : (value ?? below);
  });
  return newMap(under, merged);
}

export class HelmfileState {
  readonly request: StateRequest;
  readonly folder: string;
  readonly templates: StateTemplates;
  /** The environments that it declares, as far as it was read. */
  readonly declared = new Set<string>();
  content: JsonMap = newMap();
  readonly #context: ExtractionContext;
  /** The texts of the state file and its bases. */
  readonly #texts = new Map<string, string>();
  #basesLoaded = 0;
  #defaults: JsonMap = newMap();
  #values: JsonMap = newMap();

  constructor(context: ExtractionContext, request: StateRequest, hasEnvironment: boolean) {
    this.#context = context;
    this.request = request;
    this.folder = cleanPath(request.path, "..");
    this.templates = new StateTemplates(context, hasEnvironment);
  }

  get values(): JsonMap {
    return [this.#defaults, this.#values, this.request.overrides].reduce(mergeValues);
  }

  /** What a template sees. */
  get data(): JsonMap {
    const { values, request } = this;
    const kubeContext = textAt(this.content, "environments", request.environment, "kubeContext") ?? "";
    const environment = { Name: request.environment, Values: values, KubeContext: kubeContext };
    return { Environment: environment, Values: values, StateValues: values, Namespace: "" };
  }

  parse(text: string, path: string): JsonMap {
    const documents = documentsOrFault(text, path, this.#context.engine.limits);
    return documents.filter(isMap).reduce(layeredState, newMap());
  }

  /** Whether it tests for the environment `default` by name. */
  get asksForDefault(): boolean {
    return [...this.#texts.values()].some((text) => ASKS_FOR_DEFAULT.test(text));
  }

  #placeOf(entry: string): string {
    const texts = [...this.#texts];
    const [path, text] = texts.find(([, it]) => it.includes(entry.trim().split("\n", 1)[0] ?? "")) ?? [];
    return path && text ? `${pathAtLine(text, entry)} of ${code(path)}` : "a path that it computes";
  }

  /** The files that an entry names, which may be a glob. */
  filesNamed(entry: string, mayBeMissing = false): string[] {
    const { tree } = this.#context;
    const path = cleanPath(this.folder, entry);
    if (/^([\w+-]+:\/\/|git::)/.test(entry)) throw new InputError("it names a URL, which is never fetched");
    if (!isKnownPath(tree, this.folder, entry) && !(hasStandIn(entry) && isPlainReference(entry))) {
      const matches = /^[\w./*-]{1,500}$/.test(entry) ? tree.glob(path) : [];
      if (mayBeMissing || matches.length > 0) return matches;
      throw new InputError(`${this.#placeOf(entry)} names no file`);
    }
    if (posix.isAbsolute(entry) || tree.find(path) === "outside")
      throw new InputError(`${code(entry)} leads outside the repository`);
    return path.includes("*") ? tree.glob(path) : [path];
  }

  /** Merges a list of maps and files. */
  async valuesIn(entries: Maybe, mayBeMissing = false): Promise<JsonMap> {
    let values = newMap();
    for (const entry of listAt(entries)) {
      if (isMap(entry)) values = mergeValues(values, entry);
      for (const path of typeof entry === "string" ? this.filesNamed(entry, mayBeMissing) : []) {
        if (mayBeMissing && !this.#context.tree.file(path)) continue;
        const seen = mergeValues(this.values, values);
        values = mergeValues(values, this.parse(await this.templates.read(path, { ...this.data, Values: seen }), path));
      }
    }
    return values;
  }

  async #secretsIn(entries: Maybe): Promise<JsonMap> {
    const { tree, engine } = this.#context;
    let values = newMap();
    for (const path of listAt(entries).flatMap((entry) => this.filesNamed(String(entry), true))) {
      const keys = tree.file(path) && keysOnly(await tree.bytes(path), engine.limits);
      this.templates.inputs.add(path);
      if (keys) values = mergeValues(values, parseValues(keys.content, engine.limits));
    }
    return values;
  }

  async #learnValues(part: JsonMap): Promise<void> {
    for (const name of Object.keys(mapAt(part, "environments"))) this.declared.add(name);
    const own = mapAt(part, "environments", this.request.environment);
    const mayBeMissing = (own.missingFileHandler ?? "Error") !== "Error";
    const defaults = [await this.valuesIn(part.values), await this.valuesIn(own.defaults, mayBeMissing)];
    this.#defaults = [this.#defaults, ...defaults].reduce(mergeValues);
    const values = [await this.valuesIn(own.values, mayBeMissing), await this.#secretsIn(own.secrets)];
    this.#values = [this.#values, ...values].reduce(mergeValues);
  }

  /** In a plain state file, braces are for the releases' own templates, or for their charts. */
  async #evaluatePart(text: string, path: string): Promise<JsonMap> {
    const isTemplate = path.endsWith(".gotmpl");
    if (!isTemplate && !LEGACY_TEMPLATE.test(text)) return this.parse(withoutLookups(text), path);
    try {
      // helmfile 0.x let a part use its own environments.
      const block = ENVIRONMENTS_BLOCK.exec(text)?.[0];
      if (block && !block.includes("{{") && !/\s\*\w/.test(block)) await this.#learnValues(this.parse(block, path));
      return this.parse(await this.templates.evaluate(text, path, this.data), path);
    } catch (error) {
      const needsTemplate =
        isTemplate || /^\s*\{\{|: *\{\{/m.test(text.replace(/: *[|>][-+]?\n( +).*\n(\1.*\n|\n)*/g, ":\n"));
      if (needsTemplate) throw error;
      return this.parse(withoutLookups(text), path);
    }
  }

  async #loadFile(path: string, ancestors: string[]): Promise<JsonMap> {
    if (ancestors.includes(path)) throw new InputError(`its \`bases\` lead back to ${code(path)}`);
    if (ancestors.length > MOST_BASES_DEEP)
      throw new InputError(`its \`bases\` nest past the limit of ${MOST_BASES_DEEP} levels`);
    if (this.#basesLoaded++ > MOST_BASES)
      throw new InputError(`its \`bases\` load more than the limit of ${MOST_BASES} files`);
    this.templates.inputs.add(path);
    const source = await this.#context.tree.text(path);
    this.#texts.set(path, source);
    let whole = newMap();
    for (const text of source.split(/^---[ \t]*\r?\n/m)) {
      const part = await this.#evaluatePart(text, path);
      let based = newMap();
      for (const base of listAt(part, "bases").flatMap((entry) => this.filesNamed(String(entry)))) {
        based = layeredState(based, await this.#loadFile(base, [...ancestors, path]));
      }
      await this.#learnValues(part);
      // A later part's lists replace an earlier one's.
      whole = mergeValues(
        whole,
        mapValues(layeredState(based, part), (value) => (isEmpty(value) ? undefined : value)),
      );
    }
    return whole;
  }

  async load(): Promise<void> {
    this.content = await this.#loadFile(this.request.path, []);
  }
}
