import { createHash } from "node:crypto";
import type { Json, JsonMap } from "../kube/json.ts";
import { fingerprint, isEmpty } from "../kube/json.ts";
import type { StatedGap } from "../model/gap.ts";
import type { DefinitionRefusal } from "../model/obstacles.ts";
import type { Release, ReleaseId, ValuesLayer } from "../model/release.ts";
import type { RenderTools } from "../render/engine.ts";
import type { Evaluate } from "../render/go-templates/evaluator.ts";
import type { FetchChart } from "../sources/chart/assemble.ts";
import type { ChartIndex } from "../sources/chart/inputs.ts";
import type { GitAccess } from "../sources/git/access.ts";
import type { Tree } from "../sources/git/tree.ts";
import type { VersionOf } from "./deployer-versions.ts";

export function unfollowedFile(path: string, reason: string, more: string[] = []): StatedGap {
  return { path, reason, inputs: [path, ...more], lineage: [path] };
}

export interface Extraction {
  releases: Release[];
  /** What may deploy a release, and cannot be followed. Every change to its inputs is unread. */
  unfollowed: StatedGap[];
  /** What is deployed beside the releases. It was read, so only a change to its digest is unread. */
  unmodelled: StatedGap[];
  /** The files that were reached from a root, and so are no roots themselves. */
  reached: string[];
  /** The keys of the Applications and Kustomizations that were followed. */
  parents: string[];
  /** The releases that a definition says must not be there. */
  uninstalled: ReleaseId[];
  /** Those that belong to no one release. */
  refusals: DefinitionRefusal[];
  /** For each build that was skipped, a digest of all that it would have been given. */
  skipped: string[];
}

export function extraction(parts: Partial<Extraction> = {}): Extraction {
  return {
    releases: [],
    unfollowed: [],
    unmodelled: [],
    reached: [],
    parents: [],
    uninstalled: [],
    refusals: [],
    skipped: [],
    ...parts,
  };
}

export function combine(extractions: Extraction[]): Extraction {
  return {
    releases: extractions.flatMap(({ releases }) => releases),
    unfollowed: extractions.flatMap(({ unfollowed }) => unfollowed),
    unmodelled: extractions.flatMap(({ unmodelled }) => unmodelled),
    reached: [...new Set(extractions.flatMap(({ reached }) => reached))],
    parents: extractions.flatMap(({ parents }) => parents),
    uninstalled: extractions.flatMap(({ uninstalled }) => uninstalled),
    refusals: extractions.flatMap(({ refusals }) => refusals),
    skipped: extractions.flatMap(({ skipped }) => skipped),
  };
}

/** How a document was reached from its root. */
export interface Trail {
  /** The files and folders on the way, from the root on. */
  lineage: string[];
  /** All that went into the document. */
  inputs: string[];
  environment?: string;
  /** The keys of the objects on the way, nearest last. */
  ancestors: string[];
  /** Whether the object is deleted when it leaves the repository. Undefined where nothing is known to apply it. */
  isPruned?: boolean;
  /** The ancestors that leave their objects behind when they go themselves. */
  orphaning: string[];
  /** It is an object of a release, and is reviewed with that. */
  isReviewed?: boolean;
  /** That release has a chart. */
  isRendered?: boolean;
  /** That chart's values are only guessed. */
  isGuessed?: boolean;
}

/** One YAML document, with the file that states it. */
export interface Stated {
  path: string;
  document: JsonMap;
  trail: Trail;
}

/** What lies outside the commit. Each throws an `InputError` for what is not within reach. */
export interface Outside {
  fetchChart: FetchChart;
  treeAt: GitAccess["treeAt"];
  tags: GitAccess["tags"];
  /** The clusters that Argo CD in this namespace knows; undefined where no cluster is granted. */
  argoClusters(namespace: string): Promise<JsonMap[] | undefined>;
}

export interface ExtractionContext extends RenderTools {
  tree: Tree;
  charts: ChartIndex;
  outside: Outside;
  versionOf: VersionOf;
  evaluate: Evaluate;
  /** The files in which the two commits of a review differ, where builds that lead to none may be skipped. */
  changed?: string[];
  /** The repository's own address, and the branches whose next commit this is. */
  home(): Promise<{ address?: string; branches: string[] }>;
  /** Whether the path holds test data and the like. One that the configuration names never does. */
  isFixture(path: string): boolean;
  isNamed(path: string): boolean;
  /** The YAML files, less fixtures, in which an extractor's `marker` stands. */
  candidates(): Promise<Map<string, string>>;
  /** The same, only among charts' templates and defaults, and the values files of these releases. */
  candidatesOf(releases: Release[]): Promise<Map<string, string>>;
  /** Hands each document to the tool that it is for. */
  follow(documents: Stated[]): Promise<Extraction>;
}

/** A place from which deploys start, unless another root leads to it. */
export interface Root {
  /** Undefined where nothing can. */
  path?: string;
  /** Neighbours that have the same one are followed at once, so that their builds overlap and their templates share runs of Helm. */
  batch?: string;
  follow(): Promise<Extraction>;
}

/** Finds the releases that one tool defines. To add a tool, write its folder and name it in `discover.ts`. */
export interface Extractor {
  /** A line that its YAML files have, and words of which that line holds one, since git finds those far quicker. */
  marker?: { words: string[]; pattern: RegExp };
  roots(context: ExtractionContext): Promise<Root[]>;
  /** For a tool whose definitions are Kubernetes objects. `rest` are those that it has no use for. */
  follow?(context: ExtractionContext, documents: Stated[]): Promise<{ found: Extraction; rest: Stated[] }>;
}

export function inlineLayer(path: string, values: Json | undefined): ValuesLayer[] {
  if (isEmpty(values)) return [];
  return [{ kind: "inline", path, text: typeof values === "string" ? values : JSON.stringify(values) }];
}

export const digestOf = (value: Json): string => createHash("sha256").update(fingerprint(value)).digest("hex");
