// Suggests `always: true` for a release that a workflow deploys on every push.

import { matchesPath } from "../config/glob.ts";
import type { Json } from "../kube/json.ts";
import { at, isMap } from "../kube/json.ts";
import type { Release } from "../model/release.ts";
import { releaseKey, releaseTitle } from "../model/release.ts";
import { tryParseValues } from "../model/values-paths.ts";
import type { Run } from "../pipeline/run.ts";
import type { Pair } from "../releases/pairing.ts";
import { code, listed } from "../text/phrases.ts";
import type { Comparison } from "./comparison.ts";

const WORKFLOW = /^\.github\/workflows\/[^/]+\.ya?ml$/;
const FILTERS_BY_ITSELF = /paths-filter|changed-files/;

function runsOnEveryPush(triggers: Json | undefined, branches: string[]): boolean {
  if (!isMap(triggers)) return [triggers].flat().includes("push");
  if (!("push" in triggers)) return false;
  const filter = (name: string): string[] => [at(triggers, "push", name) ?? []].flat().map(String);
  const has = (name: string): boolean => filter(name).length > 0;
  const namesBranch = (name: string): boolean =>
    filter(name).some((pattern) => branches.some((branch) => matchesPath(pattern, branch)));
  if (has("paths") || has("paths-ignore")) return false;
  if (has("branches")) return namesBranch("branches");
  if (has("branches-ignore")) return !namesBranch("branches-ignore");
  return !has("tags") && !has("tags-ignore");
}

function workflowsOf(release: Release): string[] {
  const { file = "", lineage } = (release.command?.own ?? release).source.definition;
  return [file, ...lineage].filter((path) => WORKFLOW.test(path));
}

export async function alwaysSuggestions({ git }: Run, { head }: Comparison, touched: Pair[]): Promise<string[]> {
  const { tree, limits, releases } = head;
  const candidates = touched
    .flatMap((pair) => releases.get(releaseKey(pair.head)) ?? [])
    .filter(({ policy }) => !policy.always);
  const { texts } = await tree.textsAtHand([...new Set(candidates.flatMap(workflowsOf))]);
  const branches = texts.size > 0 ? await git.trackedBranches() : [];
  return [...texts].flatMap(([path, text]) => {
    const workflow = tryParseValues(Buffer.from(text), limits);
    // Helm's YAML reads the key `on` as true.
    if (FILTERS_BY_ITSELF.test(text) || !runsOnEveryPush(workflow?.on ?? workflow?.true, branches)) return [];
    const titles = candidates.filter((it) => workflowsOf(it).includes(path)).map(({ id }) => code(releaseTitle(id)));
    const advice =
      "set `always: true` beside `deployed`, so that a change to the code alone is told what its deploy runs into";
    return `${code(path)} runs on every push. If it deploys ${listed(titles)} each time, ${advice}.`;
  });
}
