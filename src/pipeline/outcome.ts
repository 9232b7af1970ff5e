import type { Manifest, Output } from "../producers/output.ts";
import type { Scenario } from "../rules/model/scenario.ts";
import type { State } from "../sources/release-state.ts";

/** A predicted deploy, for a command that wants more of it than its findings. */
export interface Outcome {
  scenario: Scenario;
  state: State;
  head: Output;
  /** As rendered, stand-ins and all. */
  manifest: Manifest;
}
