// Finds what a `kubectl apply` reads in the repository.

import type { Filling } from "../../model/fillings.ts";
import type { ManifestSource } from "../../model/object-sources.ts";
import { parseGitAddress } from "../../sources/git/address.ts";
import type { Tree } from "../../sources/git/tree.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { closureOf, isPartial, KUSTOMIZATION_FILES, kustomizationIn } from "../../sources/kustomize/closure.ts";
import type { ExtractionContext } from "../extractor.ts";
import { builderOf } from "../kustomize-builder.ts";
import { MANIFEST_FILE, manifestsInFiles, manifestsInKustomization } from "../plain-manifests.ts";
import { flagOf, flagsOf, isOn, STANDARD_INPUT } from "./arguments.ts";
import { originalOf } from "./copies.ts";
import { editsByName, editsFrom, filtersOn } from "./edits.ts";
import { enumerate } from "./enumerate.ts";
import { filledIn } from "./filters.ts";
import type { InlineObjects } from "./inline-objects.ts";
import { inlineObjectsOf } from "./inline-objects.ts";
import type { KubectlCall } from "./kubectl-calls.ts";
import { mayRunBesideScript } from "./kubectl-calls.ts";
import { createsFromFlags } from "./kubectl-create.ts";
import { keepWithin } from "./limits.ts";
import type { Filter, Printed } from "./printed.ts";
import { isKnown, ROOT, repositoryPath, withFallbacks } from "./unknowns.ts";
import type { World } from "./world.ts";
import { withAssumptions } from "./world.ts";

/** One way to fill in a call's variables. It has no manifests unless all that it reads is in the repository. */
export interface Applying {
  call: KubectlCall;
  manifests?: ManifestSource;
  /** The files that it fills in beyond what is followed. */
  unfilled?: string[];
  /** It names a place outside the repository, which is guessed to hold these manifests. */
  isOfCopy?: boolean;
  /** Set where the script itself states the objects. */
  inline?: InlineObjects;
}

type Found = Omit<Applying, "call">;

const findsFiles = (ways: Applying[]): boolean => ways.some(({ manifests, unfilled }) => manifests ?? unfilled);

function inputOf({ command, stdin, saved }: KubectlCall): Printed | undefined {
  if (saved) return saved;
  if (createsFromFlags(command)) return { files: [], created: command };
  const files = flagsOf(command, "filename").flatMap((word) => word.split(","));
  const kustomization = flagOf(command, "kustomize");
  if (files.some((word) => STANDARD_INPUT.test(word))) return files.length === 1 ? stdin : undefined;
  if (kustomization === undefined) return files.length > 0 ? { files } : undefined;
  return files.length === 0 ? { files, kustomization, builder: builderOf("`kubectl apply -k`", []) } : undefined;
}

export function isInlineCall(call: KubectlCall): boolean {
  const input = inputOf(call);
  return Boolean(input?.hereDocument ?? input?.created);
}

const wordsOf = ({ files, kustomization }: Printed): string[] =>
  kustomization === undefined ? files : [kustomization];

/** What a path with a variable in it may stand for. */
function candidatesFor({ tree }: ExtractionContext, input: Printed, path: string): string[] {
  if (isKnown(path)) return [];
  const files = tree.filesBelow("").filter((file) => MANIFEST_FILE.test(file));
  if (MANIFEST_FILE.test(path)) return files;
  const isKustomization = (file: string): boolean => KUSTOMIZATION_FILES.includes(file.split("/").at(-1) ?? "");
  const folders = files.filter((file) => isKustomization(file) === (input.kustomization !== undefined));
  return [...new Set(folders.map((file) => cleanPath(file, "..")))].filter((it) => !/(^|\/)(bases?|common)$/.test(it));
}

/** The files go through the run's known `edits`, and then through the pipe. Undefined where that is not followed. */
async function filledManifests(
  tree: Tree,
  { paths, inputs: files }: ManifestSource,
  { edits, world }: Pick<KubectlCall, "edits" | "world">,
  piped: Filter[] = [],
): Promise<ManifestSource | undefined> {
  const filtersFor = (path: string): Filter[] => [...filtersOn(path, edits), ...piped];
  const filtered = files.filter((path) => filtersFor(path).length > 0);
  const fillings: Record<string, Filling[]> = Object.create(null);
  for (const [path, text] of await tree.texts(filtered)) {
    const ofFile = filledIn(filtersFor(path), text, world)?.fillings;
    if (!ofFile) return undefined;
    fillings[path] = ofFile;
  }
  return {
    paths,
    recipe: { kind: "files", files, fillings: filtered.length > 0 ? fillings : undefined },
    inputs: files,
  };
}

async function plainManifests(tree: Tree, call: KubectlCall, paths: string[], piped?: Filter[]): Promise<Applying> {
  if (piped && !paths.every((path) => tree.file(path))) return { call };
  const stated = manifestsInFiles(tree, paths, isOn(call.command, "recursive"));
  const manifests = await filledManifests(tree, stated, call, piped);
  if (manifests) return { call: { ...call, edits: call.edits.filter(({ filters }) => !filters) }, manifests };
  // The edits stay with the call, and so are reported.
  return piped ? { call, unfilled: paths } : { call, manifests: stated };
}

async function builtManifests(
  context: ExtractionContext,
  folder: string,
  input: Printed,
  world: World,
): Promise<Found> {
  const { tree, engine } = context;
  if (!kustomizationIn(tree, folder)) return {};
  const manifests = await manifestsInKustomization(context, folder, input.builder);
  if (!input.filters) return { manifests };
  // The placeholders are looked for in what goes into the build, so all of that must be at hand.
  const isWhole = !isPartial(await closureOf(tree, folder, {}, engine.limits));
  const texts = await tree.texts(manifests.inputs.filter((path) => tree.file(path)));
  const fillings = isWhole && filledIn(input.filters, [...texts.values()].join("\n"), world)?.fillings;
  if (!fillings) return { unfilled: manifests.inputs };
  return { manifests: { ...manifests, recipe: { ...manifests.recipe, fillings } } };
}

async function manifestsAt(
  context: ExtractionContext,
  call: KubectlCall,
  input: Printed,
  stated: string[],
): Promise<Applying> {
  const { tree } = context;
  const filled = stated.map((path) => cleanPath(withFallbacks(withAssumptions(call.world, path))));
  for (const path of filled) keepWithin("pattern", path.length);
  const matches = filled.map((path) => (path.includes("*") ? tree.glob(path) : [path]));
  const paths = matches.flat();
  const exists = (path: string): boolean => Boolean(tree.file(path) ?? tree.folder(path));
  if (matches.some((some) => some.length === 0) || !paths.every(exists)) return { call };
  if (input.kustomization === undefined) return plainManifests(tree, call, paths, input.filters);
  return { call, ...(await builtManifests(context, paths[0] ?? "", input, call.world)) };
}

async function waysFrom(
  context: ExtractionContext,
  call: KubectlCall,
  input: Printed,
  folder: string,
): Promise<Applying[]> {
  const paths = wordsOf(input).map((word) => repositoryPath(folder, withAssumptions(call.world, word)));
  if (!paths.every((path) => path !== undefined)) return [{ call }];
  const enumerable = paths.map((path) => ({ path, existing: candidatesFor(context, input, path) }));
  const ways: Applying[] = [];
  for (const more of enumerate(enumerable, call.world)) {
    const assumed = { ...call, world: { ...call.world, assumed: { ...call.world.assumed, ...more } } };
    ways.push(await manifestsAt(context, assumed, input, paths));
  }
  return ways;
}

async function waysInRepository(context: ExtractionContext, call: KubectlCall, input: Printed): Promise<Applying[]> {
  const { folder } = call.world;
  const script = call.lineage[0] ?? "";
  const ownFolder = cleanPath(script, "..");
  const mayRunBeside = mayRunBesideScript(call);
  // `-f .` in a script of a subfolder hardly means the whole repository.
  const meansOwnFolder =
    mayRunBeside && wordsOf(input).every((word) => repositoryPath(folder, word) === "" && word.startsWith("."));
  const fromRoot = meansOwnFolder ? [] : await waysFrom(context, call, input, folder);
  if (findsFiles(fromRoot) || !mayRunBeside) return fromRoot;
  const edits = ownFolder === "" ? call.edits : [...call.edits, ...editsFrom(ownFolder, call.edits)];
  return waysFrom(context, { ...call, edits }, input, cleanPath(ownFolder, folder));
}

async function wayOfCopy(context: ExtractionContext, call: KubectlCall, input: Printed): Promise<Applying> {
  const own = parseGitAddress((await context.home()).address ?? "").name;
  if (call.clones.some((name) => name !== own)) return { call };
  const paths = wordsOf(input).map((word) => originalOf(word, call.world, call.lineage.at(-1) ?? "", context.tree));
  if (!paths.every((path) => path !== undefined)) return { call };
  const found = await manifestsAt(context, { ...call, edits: [] }, input, paths);
  const edits = editsByName(found.manifests?.inputs ?? [], call.edits);
  return { ...found, call: { ...call, edits }, isOfCopy: true };
}

export async function waysToApply(context: ExtractionContext, call: KubectlCall): Promise<Applying[]> {
  const input = inputOf(call);
  if (!input) return [{ call }];
  if (isInlineCall(call)) return [{ call, inline: await inlineObjectsOf(context, call, input) }];
  const isInRepository = !call.world.elsewhere || wordsOf(input).every((word) => word.startsWith(ROOT));
  const ways = isInRepository ? await waysInRepository(context, call, input) : [];
  return findsFiles(ways) ? ways : [await wayOfCopy(context, call, input)];
}
