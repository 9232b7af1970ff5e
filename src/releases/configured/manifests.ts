// Makes releases of an entry that has `manifests` in place of a chart.

import { posix } from "node:path";
import { matchesPath } from "../../config/glob.ts";
import type { ReleaseEntry } from "../../config/repository.ts";
import type { ManifestSource } from "../../model/object-sources.ts";
import type { Release } from "../../model/release.ts";
import { newRelease } from "../../model/release.ts";
import { cleanPath, type Tree } from "../../sources/git/tree.ts";
import { KUSTOMIZATION_FILES, kustomizationIn } from "../../sources/kustomize/closure.ts";
import { code } from "../../text/phrases.ts";
import type { ExtractionContext } from "../extractor.ts";
import { releaseNameFor } from "../names.ts";
import { MANIFEST_FILE, manifestsInFiles, manifestsInKustomization, nameForFolder } from "../plain-manifests.ts";
import { fixedBindings, inEnvironments, withEntry } from "./entry.ts";
import type { Bindings } from "./patterns.ts";
import { bindingsFromValues, fill } from "./patterns.ts";

type Fault = (problem: string) => Error;

const isKustomizationFile = (path: string): boolean => KUSTOMIZATION_FILES.includes(posix.basename(path));

/** The folders that fit the pattern; failing that, or under `**`, the files. */
function pathsMatching(tree: Tree, pattern: string): string[] {
  if (!pattern.includes("*")) return tree.file(pattern) || tree.folder(pattern) ? [pattern] : [];
  const holdsManifests = (folder: string): boolean => tree.filesBelow(folder).some((it) => MANIFEST_FILE.test(it));
  const folders = tree.entries
    .filter(({ path, type }) => type === "folder" && matchesPath(pattern, path) && holdsManifests(path))
    .map(({ path }) => path);
  if (folders.length > 0 && !pattern.endsWith("**")) return folders;
  return tree.glob(pattern).filter((path) => MANIFEST_FILE.test(path));
}

/** As in `chart`, a `*` for a folder gives one release for each, unless the entry has named its release. */
function withNamedFolders(pattern: string, { name }: ReleaseEntry, tree: Tree): string {
  if (name !== undefined || pattern.includes("{name}")) return pattern;
  const [first] = pathsMatching(tree, pattern.replace(/\{\w+\}/g, "*"));
  return first !== undefined && tree.folder(first) ? pattern.replace(/(?<=^|\/)\*(?=\/|$)/, "{name}") : pattern;
}

function manifestsAt(
  context: ExtractionContext,
  entry: ReleaseEntry,
  paths: string[],
  fault: Fault,
): Promise<ManifestSource> | ManifestSource {
  const { tree } = context;
  const built = paths.find((path) => isKustomizationFile(path) || kustomizationIn(tree, path));
  if (built === undefined) return manifestsInFiles(tree, paths, entry.deployer === "flux");
  if (paths.length > 1) throw fault(`${code(built || ".")} is a kustomization, so it needs an entry of its own`);
  return manifestsInKustomization(context, isKustomizationFile(built) ? cleanPath(built, "..") : built);
}

/** A path that a placeholder or a `*` names counts only where it exists. */
function pathsOf(patterns: string[], bindings: Bindings, tree: Tree, fault: Fault): string[] {
  const missing = patterns.find((pattern) => !/[*{]/.test(pattern) && pathsMatching(tree, pattern).length === 0);
  if (missing !== undefined) throw fault(`in \`manifests\`, ${tree.whyMissing(missing)}`);
  return [...new Set(patterns.flatMap((pattern) => pathsMatching(tree, fill(pattern, bindings))))];
}

export async function releasesOfManifests(
  context: ExtractionContext,
  entry: ReleaseEntry,
  fault: Fault,
): Promise<Release[]> {
  const { tree } = context;
  const patterns = (entry.manifests ?? []).map((pattern) => withNamedFolders(cleanPath(pattern), entry, tree));
  const known = { ...fixedBindings(entry), name: entry.name?.includes("{") ? undefined : entry.name };
  const found = bindingsFromValues(patterns, known, { glob: (pattern) => pathsMatching(tree, pattern) });
  const releases: Release[] = [];
  for (const stated of inEnvironments(entry, found)) {
    const namespace = stated.namespace ?? fill(entry.namespace ?? "default", stated);
    const paths = pathsOf(patterns, { ...stated, namespace }, tree, fault);
    const [first] = paths;
    if (first === undefined) continue;
    const ownName = stated.name ?? nameForFolder(tree.folder(first) ? first : cleanPath(first, ".."), namespace);
    const bindings = { ...stated, name: ownName, namespace };
    const bare = newRelease({
      id: { name: entry.name ? fill(entry.name, bindings) : releaseNameFor(ownName), namespace },
      source: {
        definition: { describedIn: "configuration", lineage: [] },
        chart: { kind: "none" },
        manifests: await manifestsAt(context, entry, paths, fault),
      },
      policy: { deployer: "kubectl" },
    });
    releases.push(withEntry(entry, bare, bindings, tree));
  }
  return releases;
}
