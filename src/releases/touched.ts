// A chart's folder holds more than Helm reads: docs, and the values files of other environments.

import { posix } from "node:path";
import { liesUnder } from "../config/glob.ts";
import type { Release } from "../model/release.ts";
import { actionsIn } from "../render/template-source.ts";
import type { Catalog } from "./catalog.ts";
import { definitionSignature, filesRendered } from "./signature.ts";

const READ_BY_HELM =
  /^(Chart\.(yaml|lock)|requirements\.(yaml|lock)|values\.(yaml|schema\.json)|\.helmignore|(templates|charts|crds)\/.*)$/;
const DOCS_OR_VALUES =
  /^[^/]*\.md$|^(README|LICENSE)[^/]*$|^[^/]*values[^/]*\.ya?ml$|^(values|envs?|environments|ci)\/.*\.ya?ml$/;

/** `name` is a path inside a chart. */
export const isReadByHelm = (name: string): boolean => READ_BY_HELM.test(name);

/** Whether no render of the chart can depend on these files of its folder, other than as values. */
async function areInert({ tree, charts }: Catalog, folder: string, paths: string[]): Promise<boolean> {
  const names = paths.map((path) => posix.relative(folder, path));
  const ownFiles = tree.filesBelow(folder).filter((path) => READ_BY_HELM.test(posix.relative(folder, path)));
  if (!charts.has(folder) || names.some((name) => READ_BY_HELM.test(name))) return false;
  if (tree.linksBelow({ path: folder }).length > 0) return false;
  const texts = await tree.texts(ownFiles.filter((path) => !path.endsWith(".tgz")));
  const readsOfFiles = [...texts.values()].flatMap(actionsIn).filter((action) => action.includes(".Files"));
  // A dependency's helpers can read the parent's files too.
  const readsNoFiles = readsOfFiles.length === 0 && charts.metadata(folder)?.dependencies.length === 0;
  const mayReadThem = readsOfFiles.some((action) =>
    /values|env|\.md|README|\*/.test(action.replace(/\.Values[\w.]*/g, "")),
  );
  // Any other file goes into Helm's record, and counts towards the limits. Around a chart at the root lies a whole project.
  const areBystanders = folder === "" || names.every((name) => /\.ya?ml$/.test(name) || DOCS_OR_VALUES.test(name));
  return (readsNoFiles && areBystanders) || (!mayReadThem && names.every((name) => DOCS_OR_VALUES.test(name)));
}

/** Tells whether a release is deployed any differently from head than from base. */
export function changeDetector(base: Catalog, head: Catalog): (old: Release, next: Release) => Promise<boolean> {
  const changed = head.tree.changedSince(base.tree);
  const verdicts = new Map<string, Promise<boolean>>();
  const hasOnlyInertChanges = (folder: string): Promise<boolean> => {
    const verdict =
      verdicts.get(folder) ??
      areInert(
        head,
        folder,
        changed.filter((path) => liesUnder([folder], path)),
      );
    verdicts.set(folder, verdict);
    return verdict;
  };
  return async (old, next) => {
    if (definitionSignature(old) !== definitionSignature(next)) return true;
    const before = filesRendered(base, old);
    const after = filesRendered(head, next);
    if ([...before.keys()].join() !== [...after.keys()].join()) return true;
    for (const [path, id] of after) {
      if (id !== before.get(path) && !(await hasOnlyInertChanges(path))) return true;
    }
    return false;
  };
}
