// Of a build that a change leaves as it is, its review needs only the definitions and what they take values from. The
// other files are often the largest, as those of CRDs are, so discovery does without them.

import { LRUCache } from "lru-cache";
import type { ManifestSource } from "../../model/object-sources.ts";
import type { Closure } from "../../sources/kustomize/closure.ts";
import { isPartial } from "../../sources/kustomize/closure.ts";
import { isWithin } from "../accounting/unmodelled.ts";
import type { ExtractionContext, Stated } from "../extractor.ts";
import { digestOf } from "../extractor.ts";
import { lineageOf } from "../gitops/trail.ts";
import { versionFor } from "./refusals.ts";
import type { StatedVariables } from "./substitute.ts";

/** A definition, a source, or what those take values from. The items of a list may be any of these. */
const FOLLOWED = [
  /\bapiVersion["']?\s*:\s*["']?([\w.]*fluxcd\.|argoproj\.io)/,
  /(^ {0,4}|[{,] ?)["']?kind["']?\s*:\s*["']?(ConfigMap|Secret|List)\b/m,
];
/** With these, one object may take something from another. */
const COPIES_FIELDS = /"(replacements|vars|transformers|namePrefix|nameSuffix)"/;
/** By git id. */
const holdsFollowed = new LRUCache<string, boolean>({ max: 50_000 });

async function unfollowedFiles({ tree }: ExtractionContext, { manifests, verbatim }: Closure): Promise<string[]> {
  const idOf = (path: string): string => tree.file(path)?.id ?? "";
  const { texts } = await tree.textsAtHand(manifests.filter((path) => !holdsFollowed.has(idOf(path))));
  for (const [path, text] of texts) {
    const isFollowed = FOLLOWED.some((pattern) => pattern.test(text));
    holdsFollowed.set(idOf(path), isFollowed);
  }
  return manifests.filter((path) => holdsFollowed.get(idOf(path)) === false && !verbatim.includes(path));
}

/**
 * Undefined where nothing can be skipped. Its files are as they were; whether its Kustomization and its variables are
 * too, only both commits tell.
 */
export async function reducedClosure(context: ExtractionContext, closure: Closure): Promise<Closure | undefined> {
  const { changed } = context;
  const texts = [...closure.written.values()].join();
  if (!changed || closure.fault || isPartial(closure) || COPIES_FIELDS.test(texts)) return undefined;
  if (changed.some((path) => closure.inputs.has(path) || isWithin([closure.folder], path))) return undefined;
  const skipped = new Set(await unfollowedFiles(context, closure));
  if (skipped.size === 0) return undefined;
  const manifests = closure.manifests.filter((path) => !skipped.has(path));
  return {
    ...closure,
    manifests,
    copied: new Map([...closure.copied].filter(([path]) => !skipped.has(path))),
    written: new Map([...closure.written, ...[...skipped].map((path) => [path, ""] as const)]),
    transforms: closure.transforms && (manifests.length > 0 || /"(configMap|secret)Generator"/.test(texts)),
  };
}

export async function digestOfInputs(
  context: ExtractionContext,
  built: { stated: Stated; manifests?: ManifestSource },
  variables?: StatedVariables,
): Promise<string> {
  const { stated, manifests } = built;
  const given = [manifests, [...(variables?.known ?? [])], variables?.hasUnknown, await versionFor(context, stated)];
  return digestOf([stated.document, lineageOf(stated), JSON.stringify(given)]);
}
