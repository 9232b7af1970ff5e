import { cleanPath } from "../../sources/git/tree.ts";
import type { Extraction, ExtractionContext, Extractor } from "../extractor.ts";
import { extraction } from "../extractor.ts";
import { parentKey } from "./place.ts";
import { hasHelmRelease } from "./roots.ts";

/** The folders of modules, and the files of variables. */
function possibleParents({ tree }: ExtractionContext): string[] {
  const parents = tree.entries.flatMap(({ path }) => {
    if (/\.(tf|tofu)$/.test(path)) return cleanPath(path, "..");
    return /\.tfvars(\.json)?$/.test(path) ? path : [];
  });
  return [...new Set(parents)];
}

/** `helm_release` in Terraform's and OpenTofu's files. */
async function terraformReleases(context: ExtractionContext): Promise<Extraction> {
  const parents = possibleParents(context);
  if (parents.length === 0 || !(await hasHelmRelease(context))) return extraction({ parents: parents.map(parentKey) });
  const { readTerraform } = await import("./read.ts");
  const { found, noParents } = await readTerraform(context);
  return { ...found, parents: parents.filter((path) => !noParents.has(path)).map(parentKey) };
}

export const terraform: Extractor = {
  roots: async (context) => [{ follow: () => terraformReleases(context) }],
};
