import { createHash } from "node:crypto";
import type { Json, JsonMap } from "../kube/json.ts";
import { fingerprint, isEmpty } from "../kube/json.ts";
import type { Release, ValuesLayer } from "../model/release.ts";
import type { Workshop } from "../render/engine.ts";
import type { ChartIndex } from "../sources/chart/inputs.ts";
import type { Tree } from "../sources/git/tree.ts";

/** Something that may deploy a release, and that we cannot follow. */
export interface Unfollowed {
  path: string;
  reason: string;
  /** The files and folders whose every change is unread because of it. */
  inputs: string[];
  /** The files and folders that lead to it. */
  lineage: string[];
}

export function unfollowedFile(path: string, reason: string, more: string[] = []): Unfollowed {
  return { path, reason, inputs: [path, ...more], lineage: [path] };
}

/** Something that is deployed beside the releases. It was read, so only a change to its digest is unread. */
export interface Unmodelled {
  /** The same in every commit. */
  key: string;
  digest: string;
  reason: string;
  /** The file that states it. */
  path: string;
  /** All that goes into it. */
  inputs: string[];
  lineage: string[];
}

export interface Extraction {
  releases: Release[];
  unfollowed: Unfollowed[];
  unmodelled: Unmodelled[];
}

export function extraction(parts: Partial<Extraction> = {}): Extraction {
  return { releases: [], unfollowed: [], unmodelled: [], ...parts };
}

export function combine(extractions: Extraction[]): Extraction {
  return {
    releases: extractions.flatMap(({ releases }) => releases),
    unfollowed: extractions.flatMap(({ unfollowed }) => unfollowed),
    unmodelled: extractions.flatMap(({ unmodelled }) => unmodelled),
  };
}

/** One YAML document, with the file that states it. */
export interface Stated {
  path: string;
  document: JsonMap;
}

export interface ExtractionContext extends Workshop {
  tree: Tree;
  charts: ChartIndex;
  /** Whether the path holds test data and the like. One that the configuration names never does. */
  isFixture(path: string): boolean;
  /** The YAML files, less fixtures, in which an extractor's `marker` stands. */
  candidates(): Promise<Map<string, string>>;
}

/** Finds the releases that one tool defines. To add a tool, write its folder and name it in `discover.ts`. */
export interface Extractor {
  /** An extended regular expression for a line that its YAML files have. */
  marker?: string;
  extract(context: ExtractionContext): Promise<Extraction>;
}

export function inlineLayer(path: string, values: Json | undefined): ValuesLayer[] {
  if (isEmpty(values)) return [];
  return [{ kind: "inline", path, text: typeof values === "string" ? values : JSON.stringify(values) }];
}

export const digestOf = (value: Json): string => createHash("sha256").update(fingerprint(value)).digest("hex");
