import type { Intent } from "../../config/repository.ts";
import type { KubeObject, Objects } from "../../kube/object.ts";
import type { FileLine } from "../../model/file-line.ts";
import type { ImageAnswer } from "../../model/image-answer.ts";
import type { Redefinition, Release } from "../../model/release.ts";
import type { InputChanges } from "./input-changes.ts";
import type { Neighbour, Neighbourhood } from "./neighbours.ts";
import type { Scenario } from "./scenario.ts";

export interface RenderFailure {
  /** Our own words for the cause. Helm's text can quote values. */
  cause: string;
  file?: FileLine;
  /** The values path, where the cause is one value. */
  key?: string;
  /** No configuration says which values the release has. */
  isGuessed: boolean;
  /** The version of a fetched chart on base, where the change moves it. */
  formerVersion?: string;
  /** Helm said more than is shown. */
  hasHiddenText: boolean;
  /** Changes with anything that the release is rendered from. */
  inputs: string;
}

export type DeadCause =
  | { kind: "overridden"; by: FileLine | "--set" | "the deploy" }
  | { kind: "aliased"; alias: string }
  | { kind: "outranked"; by: string }
  | { kind: "quoted" }
  /** A 0 or `false` that `default` takes for unset. */
  | { kind: "swallowed" }
  /** An untouched override that the new chart stops reading. */
  | { kind: "abandoned"; near?: string }
  /** It is removed, and the deploy keeps it all the same. */
  | { kind: "reused"; isByDefault: boolean }
  /** A default of the new chart, under `--reuse-values`. */
  | { kind: "old-defaults" }
  | { kind: "disabled"; by?: string }
  | { kind: "unknown"; near?: string };

export interface DeadValue {
  key: string;
  file: FileLine;
  isChartDefault: boolean;
  cause: DeadCause;
}

export interface StaleDependency {
  name: string;
  vendored: string;
  wanted: string;
  file: string;
}

/** The objects of a dropped release that others apply from now on. */
export interface Handover {
  to: Neighbour[];
  amount: number;
  isAll: boolean;
}

/** What a pull request does to one release. */
export interface Change extends Neighbourhood {
  release: Release;
  /** Undefined where head does not render. Its `baseline` is the upgrade to base. */
  head?: Scenario;
  failure?: RenderFailure;
  deadValues?: DeadValue[];
  /** Values that the deploy supplies, and that base reads and head does not. */
  lostSupplied?: { key: string; near?: string }[];
  /** Vendored subcharts that are of the wrong version on head and were not on base. */
  staleDependencies?: StaleDependency[];
  /** Only for a chart that both sides render. */
  inputs?: InputChanges;
  /** What the registries that may be asked say of the new images. */
  images?: ReadonlyMap<string, ImageAnswer>;
  definition?: Redefinition;
  /** What the deployer deletes, now that the release's definition is gone, or its deploy uninstalls it first. */
  uninstalled?: KubeObject[];
  moved?: Handover;
}

export interface Variant {
  release: Release;
  base: Objects;
  head: Objects;
  /** The values files that the pull request changed for this release. */
  changedFiles: string[];
}

/** The environments of one application. */
export interface Fleet {
  variants: Variant[];
  intent: readonly Intent[];
}
