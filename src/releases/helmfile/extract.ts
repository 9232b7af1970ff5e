// helmfile itself is never run: a state file can name the program to call.

import pMap from "p-map";
import { groupBy } from "../../kube/json.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import type { Extraction, ExtractionContext, Extractor } from "../extractor.ts";
import { combine, extraction, unfollowedFile } from "../extractor.ts";
import { sharedBetweenCommits } from "../shared-discovery.ts";
import { meantForDefault } from "./default-environment.ts";
import type { Pass } from "./follow.ts";
import { followRoot } from "./follow.ts";

const followOnce = sharedBetweenCommits<Extraction>();

const MOST_ENVIRONMENTS = 200;
const NAMED_HELMFILE = /(^|\/)helmfile[^/]*\.(ya?ml|gotmpl)$|(^|\/)helmfile\.d\/[^/]+$/;
/** Other tools have `releases` with charts too. */
const HELMFILES_OWN_KEY = /^(helmfiles|bases|helmDefaults):|^ +(missingFileHandler|valuesTemplate):/m;

async function followEnvironments(context: ExtractionContext, path: string): Promise<Extraction> {
  const declared = new Set<string>();
  const newPass = (): Pass => ({ declared, nestedCount: 0, ofPlainStates: [] });
  const first = newPass();
  const byDefault = await followRoot(context, path, "default", first);
  if (declared.size === 0) return byDefault;
  if (declared.size > MOST_ENVIRONMENTS) {
    return extraction({
      unfollowed: [unfollowedFile(path, `it has more than ${MOST_ENVIRONMENTS} environments`, byDefault.reached)],
    });
  }
  const inEnvironment = async (name: string): Promise<Extraction> =>
    name === "default" ? byDefault : followRoot(context, path, name, newPass());
  const names = [...declared];
  const found = await pMap(names, inEnvironment, { concurrency: 16 });
  const named = combine([...found, ...(names.includes("default") ? [] : first.ofPlainStates)]);
  const askingForDefault = new Set<string>();
  const tried = await followRoot(context, path, "default", { ...newPass(), askingForDefault });
  return combine([named, meantForDefault(context.tree, tried, named, askingForDefault)]);
}

async function followHelmfile(context: ExtractionContext, path: string): Promise<Extraction> {
  const text = (await context.tree.texts([path])).get(path) ?? "";
  const found = await followEnvironments(context, path);
  const isSurelyHelmfiles = NAMED_HELMFILE.test(path) || HELMFILES_OWN_KEY.test(text);
  const distinct = [...groupBy(found.refusals, ({ reason }) => reason).values()].map(([first]) => first);
  return { ...found, refusals: isSurelyHelmfiles ? distinct : [] };
}

function looksLikeState({ charts }: ExtractionContext, path: string, text: string): boolean {
  if (NAMED_HELMFILE.test(path)) return true;
  const isChartsValues = charts.has(cleanPath(path, "..")) && /(^|\/)values[^/]*$/.test(path);
  if (isChartsValues || /^kind:/m.test(text)) return false;
  const listsCharts = /^releases:/m.test(text) && /\b(chart|inherit)"?:/.test(text);
  return listsCharts || /^helmfiles:/m.test(text);
}

export const helmfile: Extractor = {
  marker: { words: ["releases:", "helmfiles:", "bases:"], pattern: /^[^ \n]{0,3}(releases|helmfiles|bases):/m },
  async roots(context) {
    const states = [...(await context.candidates())].filter(([path, text]) => looksLikeState(context, path, text));
    const rank = (path: string): number => path.split("/").length - (NAMED_HELMFILE.test(path) ? 100 : 0);
    return states
      .sort(([a], [b]) => rank(a) - rank(b))
      .map(([path]) => ({
        path,
        batch: `helmfile ${rank(path)}`,
        follow: () => followOnce(context, path, (it) => followHelmfile(it, path)),
      }));
  },
};
