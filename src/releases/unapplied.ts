// Guesses a release for changed manifests that nothing which is followed applies.

import { posix } from "node:path";
import { groupBy, textAt } from "../kube/json.ts";
import { GUESSED_FILLINGS } from "../model/fillings.ts";
import type { FilesRecipe, ManifestRecipe, ManifestSource } from "../model/object-sources.ts";
import { PLAIN_UPGRADE } from "../model/options.ts";
import type { Release, ReleaseId } from "../model/release.ts";
import { newRelease, releaseKey } from "../model/release.ts";
import { cleanPath } from "../sources/git/tree.ts";
import { kustomizationIn } from "../sources/kustomize/closure.ts";
import { readDocuments } from "../sources/kustomize/documents.ts";
import type { ExtractionContext } from "./extractor.ts";
import { extraction } from "./extractor.ts";
import { topOverlaysReading } from "./gitops/folders.ts";
import { withSettledKustomizations } from "./kustomizations.ts";
import { guessEnvironment, releaseNameFor } from "./names.ts";
import { MANIFEST_FILE, manifestsInFiles, manifestsInKustomization, nameForFolder } from "./plain-manifests.ts";

/** One side of a change. `claimed` are the files that its releases and definitions have a use for. */
export interface Side {
  context: ExtractionContext;
  claimed: ReadonlySet<string>;
}

const guessedFor = (files: string[]): FilesRecipe["fillings"] =>
  Object.fromEntries(files.map((path) => [path, GUESSED_FILLINGS]));

/** The objects that each manifest states. Values, broken files and templates with logic are left out. */
async function manifestsAmong({ context, claimed }: Side, paths: string[]): Promise<Map<string, string[]>> {
  const { tree, engine } = context;
  const files = paths.filter((it) => tree.file(it) && !claimed.has(it));
  const { documents, unread } = await readDocuments(tree, files, engine.limits, {
    needsKind: true,
    fillings: guessedFor(files),
  });
  const objects = documents.map(({ path, document }) => {
    const names = ["namespace", "name"].map((field) => textAt(document, "metadata", field));
    return { path, isObject: Boolean(document.apiVersion && names[1]), id: [document.kind, ...names].join("/") };
  });
  const faulty = new Set([...unread, ...objects.filter((it) => !it.isObject)].map(({ path }) => path));
  const byFile = [...groupBy(objects, ({ path }) => path)].filter(([path]) => !faulty.has(path));
  return new Map(byFile.map(([path, own]) => [path, own.map(({ id }) => id)]));
}

const manifestsIn = (side: Side, folder: string): Promise<Map<string, string[]>> =>
  manifestsAmong(side, manifestsInFiles(side.context.tree, [folder], false).inputs);

async function placesInFolder(side: Side, folder: string, changed: string[]): Promise<string[]> {
  // A manifest that the kustomization beside it leaves out is more likely forgotten than applied by hand.
  if (kustomizationIn(side.context.tree, folder) || side.context.isFixture(folder)) return [];
  const manifests = await manifestsIn(side, folder);
  const files = changed.filter((path) => manifests.has(path));
  const ids = [...manifests.values()].flat();
  // Files that state one object twice are alternatives, such as one for each environment.
  if (new Set(ids).size < ids.length) return files;
  return files.length > 0 ? [folder] : [];
}

/** The folders and files that `kubectl apply` would be given, to apply the changed files. */
export async function placesOf(side: Side, changed: string[]): Promise<string[]> {
  const files = changed.filter((path) => side.context.tree.file(path));
  const overlays = await topOverlaysReading(side.context, files);
  const places = overlays.map(({ folder }) => folder);
  const loose = files.filter((path) => !overlays.some(({ inputs }) => inputs.has(path)));
  // kubectl takes a file without an extension only by its name.
  const bare = loose.filter((path) => posix.extname(path) === "" && !side.context.isFixture(path));
  places.push(...(await manifestsAmong(side, bare)).keys());
  const usual = loose.filter((path) => MANIFEST_FILE.test(path));
  for (const [folder, inFolder] of groupBy(usual, (path) => cleanPath(path, ".."))) {
    places.push(...(await placesInFolder(side, folder, inFolder)));
  }
  return places;
}

/** A manifest of the `other` side counts on this one too: one that the change breaks must not seem to leave. */
async function manifestsAt(side: Side, other: Side, place: string): Promise<ManifestSource | undefined> {
  const { tree } = side.context;
  if (kustomizationIn(tree, place)) return manifestsInKustomization(side.context, place);
  if (!tree.folder(place)) return tree.file(place) && manifestsInFiles(tree, [place], false);
  const onEither = [...(await manifestsIn(side, place)).keys(), ...(await manifestsIn(other, place)).keys()];
  const files = onEither.filter((path) => tree.file(path)).sort();
  return files.length > 0 ? { ...manifestsInFiles(tree, files, false), paths: [place] } : undefined;
}

const stemOf = (place: string): string => place.replace(MANIFEST_FILE, "");

function plainIdOf(place: string): ReleaseId {
  const stem = stemOf(place);
  return { name: nameForFolder(stem, "default"), namespace: "default", environment: guessEnvironment(stem) };
}

/** Namesakes are named after their whole paths. No guess gets the key of a release that is `taken`, or of another guess. */
export function idsOf(places: string[], taken: string[]): Map<string, ReleaseId> {
  const keys = new Set(taken);
  const uses = groupBy([...keys, ...places.map((place) => releaseKey({ id: plainIdOf(place) }))], String);
  const ids = new Map<string, ReleaseId>();
  for (const place of places) {
    const id = plainIdOf(place);
    if (uses.get(releaseKey({ id }))?.length !== 1) id.name = releaseNameFor(stemOf(place));
    while (keys.has(releaseKey({ id }))) id.name += "-manifests";
    keys.add(releaseKey({ id }));
    ids.set(place, id);
  }
  return ids;
}

/** Undefined where this side has nothing there. */
export async function guessAt(side: Side, other: Side, place: string, id: ReleaseId): Promise<Release | undefined> {
  const manifests = await manifestsAt(side, other, place);
  if (!manifests) return undefined;
  const guess = newRelease({
    id,
    source: {
      definition: { isGuessed: true, lineage: [place] },
      chart: { kind: "none" },
      manifests,
      options: { ...PLAIN_UPGRADE, prunes: "never" },
    },
    policy: { deployer: "kubectl" },
  });
  const { releases } = await withSettledKustomizations(side.context, extraction({ releases: [guess] }));
  return releases[0];
}

/** The guess, as if something filled in its placeholders. */
export function asTemplate(guess: Release): Release {
  const { manifests } = guess.source;
  if (!manifests) return guess;
  const stated = manifests.recipe;
  const recipe: ManifestRecipe =
    stated.kind === "files"
      ? { ...stated, fillings: guessedFor(stated.files) }
      : { ...stated, fillings: GUESSED_FILLINGS };
  return { ...guess, source: { ...guess.source, manifests: { ...manifests, recipe } } };
}

/** The guess, as if it were given these files alone. */
export function withOnly(files: string[], guess: Release): Release {
  const { paths = [], recipe } = guess.source.manifests ?? {};
  const fillings = recipe?.kind === "files" ? recipe.fillings : undefined;
  const manifests: ManifestSource = { paths, recipe: { kind: "files", files, fillings }, inputs: files };
  return { ...guess, inputs: files, source: { ...guess.source, manifests, refusals: [] } };
}
