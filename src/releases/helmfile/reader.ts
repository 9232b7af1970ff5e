// Loads one state file for one environment: its parts in turn, each on top of its bases.

import type { JsonMap } from "../../kube/json.ts";
import { isMap, listAt, mapAt, newMap } from "../../kube/json.ts";
import { InputError } from "../../sources/errors.ts";
import { code } from "../../text/phrases.ts";
import type { ExtractionContext } from "../extractor.ts";
import { StateFiles } from "./files.ts";
import { wrongKeys } from "./keys.ts";
import { appendFields, onBase, overlayValues, replaceFields } from "./merge.ts";
import type { Objection } from "./refusal.ts";
import { lineOfKey, Refused, UNLESS_STATE_VALUES } from "./refusal.ts";
import type { Environment } from "./state-values.ts";
import { templateData, valuesOf, withValuesOf } from "./state-values.ts";
import type { Source } from "./syntax.ts";
import { asSpelled, documentsIn, needsTemplate, objectionToOrder } from "./syntax.ts";
import { StateTemplates, withoutLookups } from "./templates.ts";

const MOST_BASES_DEEP = 10;
const MOST_BASES = 200;
const ENVIRONMENTS_BLOCK = /^environments:[^\n]*\n([ \t#][^\n]*\n?|\n)*/m;
const BLOCK_TEXT = /: *[|>][-+]?\n( +).*\n(\1.*\n|\n)*/g;
const UNQUOTED_ACTION = /^\s*(- +)?\{\{|: *\{\{/m;

export interface Loaded {
  content: JsonMap;
  environment: Environment;
}

export interface Reading {
  /** As helmfile 0.x: every state file is a template, the YAML is 1.1, and a part sees its own environments. */
  isLegacy: boolean;
  /** Without it, `env` gives nothing, so that the defaults after it apply. */
  hasVariables: boolean;
}

const hasUnquotedAction = (text: string): boolean => UNQUOTED_ACTION.test(text.replace(BLOCK_TEXT, ":\n"));

function notATemplate(file: string, text: string): Refused {
  const line = text.split("\n").findIndex((it) => it.includes("{{")) + 1;
  return new Refused({
    file,
    line,
    cause: "only a file whose name ends in `.gotmpl` is a template",
    isOfVersion1: true,
  });
}

export class StateReader {
  readonly context: ExtractionContext;
  readonly files: StateFiles;
  readonly templates: StateTemplates;
  readonly isLegacy: boolean;
  /** The environments that it declares, as far as it was read. */
  readonly declared = new Set<string>();
  /** Those that did not keep us from reading on. */
  readonly objections: Objection[] = [];
  #basesLoaded = 0;

  constructor(context: ExtractionContext, path: string, { isLegacy, hasVariables }: Reading) {
    this.context = context;
    this.isLegacy = isLegacy;
    this.files = new StateFiles(context.tree, path);
    this.templates = new StateTemplates(context, hasVariables);
  }

  #checkKeys(document: JsonMap, { file, isEvaluated }: Source): void {
    for (const { key, cause, isOfVersion1 } of wrongKeys(document)) {
      const line = lineOfKey(this.files.texts.get(file) ?? "", key);
      const mayBeOurs = isEvaluated && (line === undefined || this.templates.gaps.length > 0);
      const objection = { file, line, cause, isOfVersion1, unless: mayBeOurs ? UNLESS_STATE_VALUES : undefined };
      if (!isOfVersion1) this.objections.push(objection);
      else if (!this.isLegacy) throw new Refused(objection);
    }
  }

  #parse(source: Source): JsonMap {
    const { limits } = this.context.engine;
    const typed = documentsIn(source, limits, this.isLegacy ? "go-yaml-2" : "go-yaml-3");
    const spelled = documentsIn(source, limits, "text");
    for (const document of typed.filter(isMap)) this.#checkKeys(document, source);
    return typed.map((document, index) => mapAt(asSpelled(document, spelled[index]))).reduce(appendFields, newMap());
  }

  /** Braces in it are for the releases' own templates, or for their charts. */
  #parsePlain(source: Source): JsonMap {
    const plain = { ...source, text: withoutLookups(source.text) };
    if (this.isLegacy || !source.text.includes("{{")) return this.#parse(plain);
    const refused = notATemplate(source.file, this.files.texts.get(source.file) ?? "");
    try {
      const part = this.#parse(plain);
      if (!needsTemplate(part)) return part;
    } catch (error) {
      if (!hasUnquotedAction(source.text)) throw error;
    }
    throw refused;
  }

  /** helmfile 0.x rendered each part twice, so that it could use its own environments. */
  async #legacyData(source: Source, environment: Environment): Promise<JsonMap> {
    const text = ENVIRONMENTS_BLOCK.exec(source.text)?.[0] ?? "";
    const standsAlone = !text.includes("{{") && !/\s\*\w/.test(text);
    const block = standsAlone ? this.#parse({ ...source, text }) : newMap();
    this.#declare(block);
    const seen = await withValuesOf(this, block, environment);
    return templateData({ ...seen, values: valuesOf(seen) });
  }

  async #evaluate(source: Source, environment: Environment): Promise<JsonMap> {
    const data = this.isLegacy ? await this.#legacyData(source, environment) : templateData(environment);
    const text = await this.templates.evaluate(source.text, source.file, data, this.files.folder);
    return this.#parse({ ...source, text, isEvaluated: true });
  }

  async #readPart(source: Source, environment: Environment): Promise<JsonMap> {
    if (!source.text.includes("{{")) return this.#parsePlain(source);
    if (source.file.endsWith(".gotmpl")) return this.#evaluate(source, environment);
    if (!this.isLegacy) return this.#parsePlain(source);
    return this.#evaluate(source, environment).catch((error: unknown) => {
      if (hasUnquotedAction(source.text)) throw error;
      return this.#parsePlain(source);
    });
  }

  #declare(part: JsonMap): void {
    for (const name of Object.keys(mapAt(part, "environments"))) this.declared.add(name);
  }

  async #partsOf(file: string, ancestors: string[]): Promise<Source[]> {
    if (ancestors.includes(file)) throw new InputError(`its \`bases\` lead back to ${code(file)}`);
    if (ancestors.length > MOST_BASES_DEEP)
      throw new InputError(`its \`bases\` nest past the limit of ${MOST_BASES_DEEP} levels`);
    if (this.#basesLoaded++ > MOST_BASES)
      throw new InputError(`its \`bases\` load more than the limit of ${MOST_BASES} files`);
    this.templates.inputs.add(file);
    const whole = (await this.context.tree.text(file)).replaceAll("\r\n", "\n");
    this.files.texts.set(file, whole);
    const misordered = objectionToOrder(file, whole);
    if (misordered && !this.isLegacy) throw new Refused({ ...misordered, isOfVersion1: true });
    let lines = 0;
    return whole.split(/(?<=\n)---\n/).map((text) => {
      const linesBefore = lines;
      lines += text.split("\n").length;
      return { file, text, linesBefore, isEvaluated: false };
    });
  }

  /** In version 1, a base does not see the values of the bases listed before it. */
  async #withBases(part: JsonMap, seen: Environment, lineage: string[]): Promise<JsonMap> {
    let bases = newMap();
    for (const path of listAt(part, "bases").flatMap((entry) => this.files.existing(String(entry)))) {
      const environment = this.isLegacy ? await withValuesOf(this, bases, seen) : seen;
      bases = onBase(bases, (await this.load(path, environment, newMap(), lineage)).content);
    }
    return onBase(bases, part);
  }

  /** `passed` are the parent's values, which each part sees above those of the parts before. */
  async load(file: string, start: Environment, passed: JsonMap, ancestors: string[] = []): Promise<Loaded> {
    const isBase = ancestors.length > 0;
    const sources = await this.#partsOf(file, ancestors);
    let content = newMap();
    let environment = start;
    for (const source of sources) {
      const seen = { ...environment, values: overlayValues(environment.values, passed) };
      const own = await this.#readPart(source, seen);
      this.#declare(own);
      if (isBase && listAt(own, "bases").length > 0)
        this.objections.push({ file, cause: "a base cannot have `bases` of its own" });
      const part = await this.#withBases(own, seen, [...ancestors, file]);
      content = replaceFields(content, part);
      // A base's values are read again as part of the state, so only its own later parts need them here.
      if (!isBase || source !== sources.at(-1)) environment = await withValuesOf(this, part, seen);
    }
    return { content, environment };
  }
}
