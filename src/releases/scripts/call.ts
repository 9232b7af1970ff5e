import type { ObjectsCalled } from "../../model/options.ts";
import type { HelmCommand } from "./helm-command.ts";
import type { World } from "./world.ts";

/** What a run is known by, such as its job and the entries of its matrix cell. */
export type Labels = Record<string, string>;

/** Where a run calls a tool that deploys. */
export interface Call {
  world: World;
  /** The files that lead to the call; the last one holds it. */
  lineage: string[];
  /** The committed files that its run has read. */
  inputs: string[];
  labels: Labels;
  /** The `if` of each workflow step around it. */
  conditions: string[];
  /** What its run restarts afterwards. */
  restarts?: ObjectsCalled[];
  /** The Jobs and Pods that it may delete afterwards. */
  cleared?: ObjectsCalled[];
}

export interface HelmCall extends Call {
  command: HelmCommand;
}
