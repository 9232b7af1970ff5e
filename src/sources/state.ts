import { ManifestError, type ManifestReader } from "../kube/manifest.ts";
import type { KubeObject } from "../kube/object.ts";
import type { Sketch } from "../model/sketch.ts";
import { InputError } from "./errors.ts";

/** One value that was passed to a deploy, without its text. */
export interface UserValue {
  path: string[];
  sketch?: Sketch;
  /** Equal for equal values. Private, and never set for what may be a credential. */
  fingerprint?: string;
  /** Each of the last revisions was given this path, and there are several. */
  recurs?: boolean;
  /** Each of them was given another value, and there are at least three. */
  isRenewed?: boolean;
  /** The fingerprints that it had in the revisions before. As private as its own. */
  earlier?: string[];
  /** The fingerprint of a value that it is seen not to be. */
  unlike?: string;
}

/** The release revision that an upgrade would start from. */
export interface StoredRelease {
  objects: KubeObject[];
  hooks: KubeObject[];
  revision?: number;
  /** The newest revision, which may have failed or be pending. */
  latest?: { revision: number; status: string; applyMethod?: "csa" | "ssa"; startedAt?: string };
  /** The values that it was deployed with, where the source keeps them. */
  userValues?: UserValue[];
  /** When, as an ISO time. */
  deployedAt?: string;
  /** When the revision before it was deployed. */
  previousAt?: string;
  /** `helm rollback` made it. */
  isRollback?: boolean;
  /** The chart's defaults in the record. Under `--reuse-values` they may be those of a much older chart. */
  defaults?: UserValue[];
}

export interface Live {
  objects: KubeObject[];
  /** The ids of objects that were looked for and do not exist; or `all`, for everything that is not in `objects`. */
  absent: ReadonlySet<string> | "all";
  /** The lists that were read in full, each as `listingOf` names it. */
  listed?: ReadonlySet<string>;
}

export interface ClusterFacts {
  kubeVersion: string;
  /** Every served `apiVersion/Kind`. */
  apis: string[];
}

export function readObjects(reader: ManifestReader, text: string, namespace: string, what: string): KubeObject[] {
  try {
    return reader.read(text, namespace, "deployed");
  } catch (error) {
    throw error instanceof ManifestError ? new InputError(`${what} cannot be read: ${error.message}`) : error;
  }
}

/** An empty stored manifest would make every deletion look harmless. */
export function requireObjects(objects: KubeObject[], what: string): KubeObject[] {
  if (objects.length === 0) throw new InputError(`${what} holds no objects`);
  return objects;
}

/** An ISO time in seconds, as git counts them. A time that is not known is 0. */
export const secondOf = (time: string | undefined): number => Math.floor(Date.parse(time ?? "") / 1000) || 0;
