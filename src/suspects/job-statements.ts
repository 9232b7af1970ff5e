// What a job of any CI file says, less what is known to deploy nothing.

import type { Json, JsonMap } from "../kube/json.ts";
import { isLeaf, isMap, mapAt, textAt } from "../kube/json.ts";
import { IDLE_ACTION } from "./idle-signs.ts";
import { STARTS_TEST_CLUSTER } from "./signs.ts";
import type { Statement } from "./statements.ts";
import { linesOf, statementsOfScript } from "./statements.ts";

const RUNS = /^(run|commands?|cmds?|script|before_script|after_script|bash|pwsh|inlineScript|sh)$/;
const CALLS = /^(uses|task|template|pipe)$/;
/** How, where and when a job runs, which does not alter what it applies. */
const IDLE_KEY =
  /^(displayName|description|desc|summary|id|runs-on|timeout[\w-]*|permissions|needs|requires|concurrency|continue-on-error|shell|stage|tags|cache|artifacts|retry|interruptible|pool|container|services|(paths|branches)(-ignore)?|changes|schedule|preconditions|silent|url)$/;
const TOOL_VERSION = /^(node|go|python|java|ruby|helm|helmfile|kubectl|kustomize|terraform|tf|yq)[_-]?version$/i;
/** Below these, any key is somebody's input. */
const HOLDS_INPUTS = /^(with|env|environment|variables|vars|matrix|inputs|parameters|settings|substitutions)$/;

/** Its name says that it is idle, and its inputs say otherwise. */
function doesMore(action: string, inputs: JsonMap): boolean {
  if (action.startsWith("actions/checkout")) return inputs.repository !== undefined;
  if (action === "actions/github-script") return /\b(exec|execSync|spawn\w*)\(/.test(textAt(inputs, "script") ?? "");
  return action.includes("install") && (inputs.chart ?? inputs.namespace) !== undefined;
}

function isIdleStep(step: JsonMap): boolean {
  const action = textAt(step, "uses")?.replace(/@.*/s, "");
  if (action === undefined || action.startsWith("./") || doesMore(action, mapAt(step, "with"))) return false;
  return IDLE_ACTION.test(action) && !STARTS_TEST_CLUSTER.test(`uses: ${action}`);
}

/** A step that is a container says in two places what it runs. */
function containerCommand(step: JsonMap): Statement[] {
  const image = /^docker:\/\/([^:@]+)/.exec(textAt(step, "uses") ?? "")?.[1];
  return image ? statementsOfScript([`docker run ${image} ${textAt(step, "with", "args") ?? ""}`]) : [];
}

function isIdleKey(key: string, keys: string[]): boolean {
  if (TOOL_VERSION.test(key)) return true;
  const isInput = keys.some((above) => HOLDS_INPUTS.test(above));
  return isInput ? key === "description" : key === "name" || IDLE_KEY.test(key);
}

function statementsOfLeaf(text: string, keys: string[]): Statement[] {
  const key = keys.at(-1) ?? "";
  if (RUNS.test(key)) return statementsOfScript(linesOf(text));
  // The version of an action, or of the image that a job runs in, is a tool's.
  if (CALLS.test(key)) return [{ text: `${key}: ${text.replace(/@(?!\d$).*/s, "")}`, isCommand: true }];
  if (key === "image" && !keys.some((above) => HOLDS_INPUTS.test(above))) {
    return [{ text: `image: ${text.replace(/[:@].*/s, "")}`, isCommand: false }];
  }
  return [{ text: `${keys.join(" ")}: ${text}`, isCommand: false }];
}

export function statementsOfJob(node: Json, keys: string[] = []): Statement[] {
  if (isLeaf(node)) return statementsOfLeaf(String(node), keys);
  if (Array.isArray(node)) return node.flatMap((item) => statementsOfJob(item, keys));
  if (!isMap(node) || isIdleStep(node)) return [];
  const fields = Object.entries(node).filter(([key]) => !isIdleKey(key, keys));
  const ofFields = fields.flatMap(([key, child]) => statementsOfJob(child, [...keys, key]));
  const statements = [...ofFields, ...containerCommand(node)];
  const isStep = keys.at(-1) === "steps";
  if (isStep && node.run !== undefined && statementsOfJob(node.run, ["run"]).length === 0) return [];
  if (!isStep || node.if === undefined) return statements;
  return statements.map((it) => ({ ...it, condition: String(node.if) }));
}
