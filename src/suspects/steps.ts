// The steps of a CI job that run somebody else's program: an action, an orb, a pipe, a plugin or a container.

import type { JsonMap } from "../kube/json.ts";
import { listAt, mapAt, textAt } from "../kube/json.ts";
import { IDLE_ACTION } from "./idle-signs.ts";
import { STARTS_TEST_CLUSTER } from "./signs.ts";
import type { Statement } from "./statements.ts";
import { statementsOfScript } from "./statements.ts";

const PICKS_DESTINATION = /^(chart|namespace|cluster([-_]name)?|kube[-_]?config|openshift_server_url)$/;

/** What CircleCI, Bitbucket or Drone have in place of GitHub's `uses`. */
function pluginOf(step: JsonMap): string | undefined {
  const [key = "", other] = Object.keys(step);
  const orb = other === undefined && /^[\w-]+\/[\w-]+$/.test(key) ? key.replaceAll("_", "-") : undefined;
  const plugin = step.settings === undefined ? undefined : textAt(step, "image");
  return (orb ?? textAt(step, "pipe") ?? plugin)?.replace(/[:@].*/s, "");
}

/** Its name says that it is idle, and its inputs say otherwise. */
function doesMore(action: string, inputs: JsonMap): boolean {
  if (action.startsWith("actions/checkout")) return (inputs.repository ?? inputs.ref) !== undefined;
  if (action === "actions/github-script") return /\b(exec|execSync|spawn\w*)\(/.test(textAt(inputs, "script") ?? "");
  return /install|setup|login/.test(action) && Object.keys(inputs).some((key) => PICKS_DESTINATION.test(key));
}

export function isIdleStep(step: JsonMap): boolean {
  const action = textAt(step, "uses")?.replace(/@.*/s, "") ?? pluginOf(step);
  if (action === undefined || action.startsWith("./") || doesMore(action, mapAt(step, "with"))) return false;
  return IDLE_ACTION.test(action) && !STARTS_TEST_CLUSTER.test(`uses: ${action}`);
}

/** What the step runs, where no one field of it says so. */
export function impliedCommands(step: JsonMap): Statement[] {
  const plugin = pluginOf(step);
  if (plugin) return [{ text: `uses: ${plugin}`, isCommand: true }];
  const image = /^docker:\/\/([^:@]+)/.exec(textAt(step, "uses") ?? "")?.[1];
  if (image) return statementsOfScript([`docker run ${image} ${textAt(step, "with", "args") ?? ""}`]);
  // Cloud Build names its image `name`.
  const builder = textAt(step, "entrypoint") ?? /\/([\w-]+)(:|$)/.exec(textAt(step, "name") ?? "")?.[1];
  const args = listAt(step, "args");
  return builder && args.length > 0 ? statementsOfScript([[builder, ...args].join(" ").replace(/\s+/g, " ")]) : [];
}
