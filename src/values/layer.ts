import type { Assignment } from "../model/assignment.ts";
import type { ValuesPath } from "../model/values-paths.ts";

/** A layer is rendered twice, with stand-ins that differ. */
export interface StandIns {
  paths: ValuesPath[];
  /** The layer's content for the second render. */
  other: Buffer;
  /** The layer holds nothing but stand-ins. */
  isWhole: boolean;
}

/** One layer of values, as it is passed to Helm. */
export interface ValuesFile {
  /** Empty for the values that the deploy supplies. */
  path: string;
  content: Buffer;
  /** Written inside the file at `path`, such as an Argo CD Application. */
  isInline?: boolean;
  /** The file at `path`, where `content` is only made from it. */
  host?: Buffer;
  gitId?: string;
  standIns?: StandIns;
}

export interface LayeredValues {
  /** The chart's own values.yaml, then each layer. */
  values: ValuesFile[];
  set: Assignment[];
}
