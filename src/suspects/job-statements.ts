// What a job of any CI file says, less what is known to deploy nothing.

import type { Json } from "../kube/json.ts";
import { isLeaf, isMap, mapsAt, textAt } from "../kube/json.ts";
import type { Statement } from "./statements.ts";
import { linesOf, statementsOfScript } from "./statements.ts";
import { impliedCommands, isIdleStep } from "./steps.ts";

const RUNS = /^(run|commands?|cmds?|script|before_script|after_script|bash|pwsh|inlineScript|sh)$/;
const CALLS = /^(uses|task|template|pipe|extends)$/;
/** How, where and when a job runs, which does not alter what it applies. */
const IDLE_KEY =
  /^(displayName|description|desc|summary|id|runs-on|timeout[\w-]*|permissions|needs|requires|concurrency|continue-on-error|shell|stage|tags|cache|artifacts|retry|interruptible|pool|container|services|(paths|branches)(-ignore)?|changes|schedule|preconditions|silent|url)$/;
const TOOL_VERSION = /^(node|go|python|java|ruby|helm|helmfile|kubectl|kustomize|terraform|tf|yq)[_-]?version$/i;
/** Below these, any key is somebody's input. */
const HOLDS_INPUTS = /^(with|env|environment|variables|vars|matrix|inputs|parameters|settings|substitutions)$/;

function isIdleKey(key: string, keys: string[]): boolean {
  if (TOOL_VERSION.test(key)) return true;
  const isInput = keys.some((above) => HOLDS_INPUTS.test(above));
  return isInput ? key === "description" : key === "name" || IDLE_KEY.test(key);
}

function statementsOfLeaf(text: string, keys: string[]): Statement[] {
  const key = keys.at(-1) ?? "";
  if (RUNS.test(key)) return statementsOfScript(linesOf(text));
  if (keys[0] === "include") return [{ text: `${keys.join(" ")}: ${text.replace(/@.*/s, "")}`, isCommand: true }];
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
  const statements = [...ofFields, ...impliedCommands(node)];
  const isStep = keys.at(-1) === "steps";
  if (isStep && node.run !== undefined && statementsOfJob(node.run, ["run"]).length === 0) return [];
  if (!isStep || node.if === undefined) return statements;
  return statements.map((it) => ({ ...it, condition: String(node.if) }));
}

/** What people call the job, its stage, and those of its steps that do something. */
export function labelsOfJob(job: Json): string[] {
  const steps = mapsAt(job, "steps").filter((step) => statementsOfJob(step, ["steps"]).length > 0);
  return [job, ...steps].flatMap((it) => ["name", "displayName", "stage"].flatMap((key) => textAt(it, key) ?? []));
}
