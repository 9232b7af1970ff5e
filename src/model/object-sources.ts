// Where a release's objects come from: a chart, or manifests.

import type { JsonMap } from "../kube/json.ts";
import type { Marks } from "./deployers/marks.ts";
import type { Filling } from "./fillings.ts";

/** A commit other than the one under review: a pinned ref, or another repository. */
export interface Revision {
  /** Its address, unless it is this repository. */
  repository?: string;
  ref: string;
  commit: string;
}

export interface RemoteChart {
  repository: string;
  name: string;
  /** An exact version, a range, or an OCI digest. */
  version: string;
}

export type ChartSource =
  | { kind: "folder"; path: string; at?: Revision }
  | ({ kind: "remote" } & RemoteChart)
  | { kind: "unknown"; name: string; reason: string };

/** Flux's `postBuild`. A secret one's value is a stand-in. */
export interface Variables {
  known: Map<string, string>;
  /** Some come from an object that is not in the repository. */
  hasUnknown: boolean;
  /** With none at all, nothing is substituted. */
  isIdle?: boolean;
  /** Set on every object afterwards. */
  commonMetadata?: Partial<Marks>;
}

/** With neither `at` nor `whyUnread`, it lies in the commit under review. */
export interface RemoteBasePlace {
  reference: string;
  at?: Revision;
  whyUnread?: string;
}

/** A command that runs Kustomize, and what its flags allow. */
export interface Builder {
  title: string;
  enablesHelm: boolean;
  /** A kustomization may name files outside its folder. */
  loadsAnyFile: boolean;
}

export interface KustomizationRecipe {
  kind: "kustomization";
  folder: string;
  /** What the deployer writes into the folder's kustomization. */
  overlay: JsonMap;
  /** Set where a file shows the command that builds it. */
  builder?: Builder;
  /** What a script fills into the build's output. */
  fillings?: Filling[];
  /** The catalog fills these in. `verbatim` are the inputs whose very text may go into an object. */
  references?: { remoteBases: RemoteBasePlace[]; chartRepositories: string[]; verbatim: string[] };
}

export interface FilesRecipe {
  kind: "files";
  files: string[];
  /** The objects that a script states itself. */
  inline?: { path: string; document: JsonMap }[];
  /** By file. */
  fillings?: Record<string, Filling[]>;
  /** How Argo CD has chosen them from its folder. */
  directory?: { recurse?: boolean; include?: string; exclude?: string };
}

export type ManifestRecipe = FilesRecipe | KustomizationRecipe;

/** The objects of a release without a chart. */
export interface ManifestSource {
  /** The files and folders, as the definition names them. */
  paths: string[];
  recipe: ManifestRecipe;
  at?: Revision;
  variables?: Variables;
  /** Every path that goes into the objects, whether or not it exists. */
  inputs: string[];
  /** Set where the definitions among the objects are followed, as releases of their own. It is about the others. */
  own?: { digest: string; isEmpty: boolean };
}
