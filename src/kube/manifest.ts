import { LRUCache } from "lru-cache";
import type { Provenance } from "./conceal.ts";
import { at, type Json, type JsonMap, textAt } from "./json.ts";
import { oncePer } from "./memo.ts";
import { type KubeObject, MalformedObject, toObject } from "./object.ts";
import { parseYaml, YamlError, type YamlLimits } from "./yaml.ts";

export interface ManifestLimits extends YamlLimits {
  objects: number;
}

/** Says what is wrong and where, and quotes nothing. */
export class ManifestError extends Error {
  readonly source: string | undefined;
  /** The message without its line. */
  readonly fault: string;

  constructor(fault: string, line?: number, source?: string) {
    super(line === undefined ? fault : `at line ${line}, ${fault}`);
    this.fault = fault;
    this.source = source;
  }
}

function unwrapLists(document: Json): Json[] {
  const items = at(document, "items");
  const isList = textAt(document, "kind")?.endsWith("List") && (items === null || Array.isArray(items));
  if (isList) return Array.isArray(items) ? items.flatMap(unwrapLists) : [];
  return document === null ? [] : [document];
}

export const documentsIn = (text: string): string[] => text.split(/^---[ \t]*(?:#.*)?(?:\r?\n|$)/m);

const sourceOf = (document: string): string | undefined => /^# Source: (.+)/.exec(document)?.[1]?.trim();

interface Parsed {
  source?: string;
  items: Json[];
  objects: Map<string, KubeObject[]>;
}

function objectsIn(parsed: Parsed, namespace: string, provenance: Provenance): KubeObject[] {
  const variant = `${provenance} ${namespace}`;
  const { source } = parsed;
  const objects =
    parsed.objects.get(variant) ??
    parsed.items.map((item) => {
      const identity = typeof item === "object" && item ? item : undefined;
      return Object.assign(toObject(item, namespace, provenance), { source, document: identity });
    });
  parsed.objects.set(variant, objects);
  return objects;
}

/** Reads manifests. Most documents are the same on every side, and those are parsed once. */
export class ManifestReader {
  readonly #limits: ManifestLimits;
  readonly #parsed = new LRUCache<string, Parsed>({
    maxSize: 8 * 2 ** 20,
    sizeCalculation: (_, text) => text.length + 500,
  });

  readonly #given = oncePer((document: JsonMap): Parsed => ({ items: unwrapLists(document), objects: new Map() }));

  constructor(limits: ManifestLimits) {
    this.#limits = limits;
  }

  #add(all: KubeObject[], objects: KubeObject[], source: string | undefined): void {
    if (all.length + objects.length > this.#limits.objects) {
      throw new ManifestError(`it holds more than the limit of ${this.#limits.objects} objects (objects)`);
    }
    for (const object of objects) all.push(object.source === source ? object : { ...object, source });
  }

  /** For a repository's documents that are parsed already, each with its file. */
  objectsOf(documents: { path: string; document: JsonMap }[], namespace: string): KubeObject[] {
    const all: KubeObject[] = [];
    for (const { path, document } of documents) {
      const parsed = this.#given(document);
      parsed.source ??= path;
      try {
        this.#add(all, objectsIn(parsed, namespace, "repository"), path);
      } catch (error) {
        throw error instanceof MalformedObject ? new ManifestError(error.message, undefined, path) : error;
      }
    }
    return all;
  }

  read(text: string, namespace: string, provenance: Provenance): KubeObject[] {
    const all: KubeObject[] = [];
    let linesBefore = 0;
    let source: string | undefined;
    const documents = documentsIn(text);
    for (const [index, document] of documents.entries()) {
      try {
        const parsed = this.#parse(document);
        source = parsed.source ?? source;
        this.#add(all, objectsIn(parsed, namespace, provenance), source);
      } catch (error) {
        if (!(error instanceof YamlError || error instanceof MalformedObject)) throw error;
        for (const earlier of documents.slice(0, index)) linesBefore += earlier.split("\n").length;
        const line = linesBefore + ((error instanceof YamlError && error.line) || 1);
        throw new ManifestError(error.message, line, structuredClone(sourceOf(document)) ?? source);
      }
    }
    return all;
  }

  #parse(document: string): Parsed {
    let parsed = this.#parsed.get(document);
    if (!parsed) {
      // A slice keeps the whole manifest alive, so all that is kept is cut from a copy.
      const copy = structuredClone(document);
      parsed = {
        items: parseYaml(copy, this.#limits).flatMap(unwrapLists),
        source: sourceOf(copy),
        objects: new Map(),
      };
      this.#parsed.set(copy, parsed);
    }
    return parsed;
  }
}
