import { liesUnder } from "../config/glob.ts";
import type { Release } from "../model/release.ts";
import { partsOf } from "../model/release.ts";
import { respelledNumbers } from "../model/respelled.ts";
import { meanTheSame } from "../suspects/idle.ts";
import { isMarkedToSkip } from "./argocd/directory.ts";
import type { Catalog } from "./catalog.ts";
import { useOfFile } from "./chart-files.ts";
import { definitionSignature, filesRendered } from "./signature.ts";

/** Whether no render of the chart can depend on this file of its folder, other than as values. */
async function isInert({ charts }: Catalog, folder: string, path: string): Promise<boolean> {
  if (!charts.has(folder) || (await useOfFile(charts, folder, path)) !== "never") return false;
  // Any other file goes into Helm's record, and counts towards its size. Around a chart at the root lies a whole project.
  return folder === "" || /\.(ya?ml|md)$|\/(README|LICENSE)[^/]*$/.test(path);
}

/** Whether the release only parses this file, and both commits have the same in it. */
async function differsOnlyInComments(
  base: Catalog,
  head: Catalog,
  { source }: Release,
  path: string,
): Promise<boolean> {
  const recipe = source.manifests?.recipe;
  const isParsed =
    recipe?.kind === "files" || recipe?.references?.verbatim.includes(head.tree.file(path)?.path ?? path) === false;
  if (!isParsed) return false;
  const [before, after] = await Promise.all(
    [base, head].map(async ({ tree }) => (await tree.textsAtHand([path])).texts.get(path)),
  );
  // To Argo CD, this one comment decides whether the file is applied.
  if (isMarkedToSkip(before) !== isMarkedToSkip(after)) return false;
  return before !== undefined && after !== undefined && meanTheSame(path, [before, after], head.limits);
}

/** Inline values are parsed before Helm sees them, and `1.10` is then `1.1` again. */
async function spellingOfInlineValues({ tree }: Catalog, release: Release, changed: string[]): Promise<string> {
  const layers = partsOf(release).flatMap(({ source }) => source.values);
  const hosts = layers.flatMap((layer) => (layer.kind === "inline" ? layer.path : []));
  const texts = await tree.texts(hosts.filter((path) => changed.includes(path)));
  return JSON.stringify([...texts.values()].flatMap(respelledNumbers));
}

/** Tells whether a release's definition says anything else on head than on base. */
export function redefinitionDetector(base: Catalog, head: Catalog): (old: Release, next: Release) => Promise<boolean> {
  const changed = head.tree.changedSince(base.tree);
  return async (old, next) =>
    definitionSignature(old) !== definitionSignature(next) ||
    (await spellingOfInlineValues(base, old, changed)) !== (await spellingOfInlineValues(head, next, changed));
}

/** Tells whether a release is deployed any differently from head than from base. */
export function changeDetector(base: Catalog, head: Catalog): (old: Release, next: Release) => Promise<boolean> {
  const changed = head.tree.changedSince(base.tree);
  const isRedefined = redefinitionDetector(base, head);
  return async (old, next) => {
    if (await isRedefined(old, next)) return true;
    // Both were built, to the same objects.
    if (partsOf(next).every(({ source }) => source.manifests?.own) && !next.policy.env?.schema) return false;
    const before = filesRendered(base, old);
    const after = filesRendered(head, next);
    if ([...before.keys()].join() !== [...after.keys()].join()) return true;
    for (const [folder, id] of after) {
      if (id === before.get(folder)) continue;
      if (await differsOnlyInComments(base, head, next, folder)) continue;
      if (!head.charts.has(folder)) return true;
      for (const path of changed.filter((it) => liesUnder([folder], it))) {
        if (!(await isInert(head, folder, path))) return true;
      }
    }
    return false;
  };
}
