// One kustomization as it is read, without those that it includes.

import type { JsonMap } from "../../kube/json.ts";
import type { Entry } from "../git/tree.ts";
import { cleanPath, type Tree } from "../git/tree.ts";
import type { ChartEntry } from "./chart-entry.ts";
import type { RemoteAddress } from "./remote-address.ts";

export const KUSTOMIZATION_FILES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

export function kustomizationIn(tree: Tree, folder: string): string | undefined {
  return KUSTOMIZATION_FILES.map((name) => cleanPath(folder, name)).find((path) => tree.file(path));
}

export interface FileFault {
  path: string;
  line?: number;
  reason: string;
  hint?: string;
  /** The real tool fails on it too. Otherwise it is only out of our reach. */
  isRefusal: boolean;
  /** Only a Secret's file is missing, which whoever runs kubectl may well have. */
  isUncommitted?: boolean;
}

/** A part of a build whose objects are not known. */
export interface LeftOut {
  path: string;
  reason: string;
  /** What may alter it. */
  inputs: string[];
  /** Differs wherever its objects may. It can hold values. */
  identity: string;
}

/** `path` is the kustomization that names it. The build finds it at `slot`, which is empty until it is filled. */
interface Slotted {
  path: string;
  slot: string;
}

export interface RemoteBase extends Slotted, RemoteAddress {
  reference: string;
  isComponent: boolean;
}

/** The paths of its values files are the tree's. */
export interface HelmChart extends Slotted, ChartEntry {
  tree: Tree;
  /** Unset for one that is pulled. */
  folder?: string;
}

export interface Layer {
  folder: string;
  path: string;
  /** As Kustomize gets to see it. Unset where it has a fault. */
  text?: string;
  namespace?: string;
  isComponent: boolean;
  /** Its resources and components, in order. */
  listed: Entry[];
  copied: Entry[];
  written: Map<string, string>;
  inputs: Set<string>;
  /** The inputs whose very text may go into an object. */
  verbatim: string[];
  leftOut: LeftOut[];
  remoteBases: RemoteBase[];
  charts: HelmChart[];
  transforms: boolean;
  /** Its file states nothing, and nothing is added to it. */
  isEmpty?: boolean;
  fault?: FileFault;
  /** A fault in spite of which the rest was read. */
  uncommitted?: FileFault;
}

/** Without `resources`, Kustomize refuses one that has nothing left. */
export const kustomizationText = (fields: JsonMap): string => JSON.stringify({ resources: [], ...fields });

export const COMPONENT = { apiVersion: "kustomize.config.k8s.io/v1alpha1", kind: "Component" };
