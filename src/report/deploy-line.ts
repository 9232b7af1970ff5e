// The one line that a merged pull request's comment gets about its deploys.

import type { AwaitedDeploy, DeployResult } from "../model/awaited-deploy.ts";
import { releaseTitle } from "../model/release.ts";
import { code, listed, sentences } from "../text/phrases.ts";
import type { Block, Tone } from "./blocks.ts";

type State = DeployResult["state"];

/** The gravest first. */
const STATES: [State, Tone, lead: string][] = [
  ["failed", "error", "The deploy failed"],
  ["differs", "warning", "Deployed, but not as predicted"],
  ["cannot-tell", "waiting", "Cannot tell whether it was deployed as predicted"],
  ["as-predicted", "good", "Deployed as predicted"],
];
const LONGEST_DETAIL = 400;

function namesOf(some: AwaitedDeploy[], all: AwaitedDeploy[]): string {
  const isOneApplication = new Set(all.map(({ name }) => name)).size === 1;
  return listed(some.map((it) => code((isOneApplication && it.environment) || releaseTitle(it))));
}

function detailOf({ result }: AwaitedDeploy): string | false {
  const text = result?.text.replace(/^[a-z]/, (letter) => letter.toUpperCase()).replace(/(?<=[^.])$/, ".") ?? "";
  return text.length <= LONGEST_DETAIL && text;
}

/** Undefined until there is something to tell. */
export function deployLine(deploys: AwaitedDeploy[]): Block | undefined {
  const parts = STATES.flatMap(([state, tone, lead]) => {
    const alike = deploys.filter(({ result }) => result?.state === state);
    return alike[0] ? { tone, text: sentences(`${lead}: ${namesOf(alike, deploys)}.`, detailOf(alike[0])) } : [];
  });
  if (!parts[0]) return undefined;
  const open = deploys.filter(({ result }) => !result);
  const rest = open.length > 0 && `Not deployed yet: ${namesOf(open, deploys)}.`;
  const text = sentences(...parts.map((part) => part.text), rest);
  return { type: "text", tone: parts[0].tone, label: "After the merge", text };
}
