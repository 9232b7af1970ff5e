import type { Manifest, Output } from "../producers/output.ts";
import type { RenderContext } from "../render/plan.ts";
import type { Scenario } from "../rules/model/scenario.ts";
import type { State } from "../sources/release-state.ts";

/** A predicted deploy, for a command that wants more of it than its findings. */
export interface Outcome {
  scenario: Scenario;
  state: State;
  head: Output;
  context: RenderContext;
  /** As rendered, stand-ins and all. */
  manifest: Manifest;
}
