import type { KubeObject } from "../kube/object.ts";
import type { Manifest, Output } from "../producers/output.ts";
import type { Scenario } from "../rules/model/scenario.ts";
import type { State } from "../sources/release-state.ts";

/** A predicted deploy, for a command that wants more of it than its findings. */
export interface Outcome {
  scenario: Scenario;
  state: State;
  head: Output;
  /** What head renders with `Run.withOtherValues`. Empty if it does not. */
  otherObjects?: KubeObject[];
  /** As rendered, stand-ins and all. */
  manifest: Manifest;
}
