// helmfile itself is never run: a state file can name the program to call.

import { cleanPath } from "../../sources/git/tree.ts";
import type { Extraction, ExtractionContext, Extractor } from "../extractor.ts";
import { sharedBetweenCommits } from "../shared-discovery.ts";

const followOnce = sharedBetweenCommits<Extraction>();

const NAMED_HELMFILE = /(^|\/)helmfile[^/]*\.(ya?ml|gotmpl)$|(^|\/)helmfile\.d\/[^/]+$/;

async function follow(context: ExtractionContext, path: string): Promise<Extraction> {
  const { followHelmfile } = await import("./environments.ts");
  return followOnce(context, path, (it) => followHelmfile(it, path, NAMED_HELMFILE.test(path)));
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
        follow: () => follow(context, path),
      }));
  },
};
