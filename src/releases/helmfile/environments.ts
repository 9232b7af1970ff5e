// Follows one helmfile in each of its environments.

import pMap from "p-map";
import { groupBy } from "../../kube/json.ts";
import type { Extraction, ExtractionContext } from "../extractor.ts";
import { combine, extraction, unfollowedFile } from "../extractor.ts";
import { meantForDefault } from "./default-environment.ts";
import type { Pass } from "./follow.ts";
import { followRoot } from "./follow.ts";

const MOST_ENVIRONMENTS = 200;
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

export async function followHelmfile(
  context: ExtractionContext,
  path: string,
  hasOwnName: boolean,
): Promise<Extraction> {
  const text = (await context.tree.texts([path])).get(path) ?? "";
  const found = await followEnvironments(context, path);
  const isSurelyHelmfiles = hasOwnName || HELMFILES_OWN_KEY.test(text);
  const distinct = [...groupBy(found.refusals, ({ reason }) => reason).values()].map(([first]) => first);
  return { ...found, refusals: isSurelyHelmfiles ? distinct : [] };
}
