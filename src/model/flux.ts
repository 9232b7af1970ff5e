// What a HelmRelease or a Kustomization says beyond the options that every deployer has.

import type { Deferral } from "./obstacles.ts";

/** An object that Flux must find before it deploys the release. */
export interface Prerequisite {
  /** `Kind/name` */
  title: string;
  /** `pruned` is in the repository, and is deleted once it leaves it. */
  state: "pruned" | "kept" | "absent";
  /** `dependsOn` names it. */
  isDependency?: boolean;
}

/** The chart as source-controller hands it to helm-controller. */
export interface PackagedChart {
  name?: string;
  version?: string;
  /** Set for a chart from git that is packaged anew only when its name, its version or this digest of its spec changes. */
  spec?: string;
  /** How many `valuesFiles` take the place of its own values. */
  valuesFiles?: number;
  /** What is put after `+` in its version. */
  buildMetadata?: "commit" | "digest";
}

export interface HelmReleaseSettings {
  chart: PackagedChart;
  /** A chart of another name uninstalls the release first. */
  reinstallsOnRename: boolean;
  postRendersHooks: boolean;
  /** `upgrade.crds` is `CreateReplace`. */
  replacesCrds: boolean;
  /** Its first install applies server-side, and later upgrades keep to that. */
  installsServerSide: boolean;
  /** For the report, where a result hangs on the version of Flux. */
  versionNotes: string[];
}

export interface FluxDefinition {
  prerequisites: Prerequisite[];
  /** Those of its deferrals that hold up only a change to the definition itself. */
  ofDefinition: Deferral[];
  helmRelease?: HelmReleaseSettings;
}
