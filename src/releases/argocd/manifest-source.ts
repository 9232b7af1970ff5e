// An Application's source that is no chart: plain files or a kustomization, which may hold more definitions.

import { posix } from "node:path";
import picomatch from "picomatch";
import { mapValues } from "../../kube/json.ts";
import { cleanPath, type Tree } from "../../sources/git/tree.ts";
import { closureOf, kustomizationIn } from "../../sources/kustomize/closure.ts";
import type { Extraction, ExtractionContext, Trail } from "../extractor.ts";
import { combine, extraction } from "../extractor.ts";
import type { Applied } from "../gitops/folders.ts";
import { buildClosure, foundIn, readManifests, unmodelledFiles } from "../gitops/folders.ts";
import { objectKeyOf, statedTitle, trailBelow, unmodelledObject } from "../gitops/trail.ts";
import { guessEnvironment } from "../names.ts";
import type { ArgoSource, StatedApplication } from "./schema.ts";
import { cascades, syncOptionsOf } from "./sync-options.ts";

const KUSTOMIZE_FIELDS = [
  "namePrefix",
  "nameSuffix",
  "namespace",
  "commonLabels",
  "commonAnnotations",
  "components",
  "patches",
];

function filesOfDirectory(
  tree: Tree,
  folder: string,
  { recurse, include, exclude }: ArgoSource["directory"] = { recurse: false, include: "", exclude: "" },
): string[] {
  // Argo CD's `*` takes slashes too.
  const matches = (pattern: string, name: string): boolean =>
    picomatch.isMatch(name, pattern, { bash: true, dot: true });
  return tree.filesBelow(folder).filter((path) => {
    const name = posix.relative(`/${tree.folder(folder)?.path}`, `/${path}`);
    if (!/\.(ya?ml|json|jsonnet)$/.test(name) || (!recurse && name.includes("/"))) return false;
    return (!include || matches(include, name)) && !(exclude && matches(exclude, name));
  });
}

async function appliedFrom(context: ExtractionContext, source: ArgoSource, trail: Trail, by: string): Promise<Applied> {
  const { tree, engine } = context;
  const folder = cleanPath(source.path ?? "");
  const candidates = await context.candidates();
  if (source.directory || !kustomizationIn(tree, folder)) {
    const files = filesOfDirectory(tree, folder, source.directory);
    const read = await readManifests(
      context,
      files.filter((path) => candidates.has(path)),
      trail,
    );
    read.found.unmodelled = unmodelledFiles(
      tree,
      files.filter((path) => !candidates.has(path)),
      trail,
      by,
    );
    return read;
  }
  const overlay = mapValues(source.kustomize ?? {}, (value, field) =>
    KUSTOMIZE_FIELDS.includes(field) ? value : undefined,
  );
  const closure = await closureOf(tree, folder, overlay, engine.limits);
  if (closure.fault || closure.manifests.some((path) => candidates.has(path)))
    return buildClosure(context, closure, trail);
  const unmodelled = unmodelledFiles(tree, [...closure.inputs], trail, by);
  return { documents: [], found: { ...foundIn(closure, trail.lineage), unmodelled }, isBroken: false };
}

export async function followManifests(
  context: ExtractionContext,
  application: StatedApplication,
  source: ArgoSource,
): Promise<Extraction> {
  const folder = cleanPath(source.path ?? "");
  const fate = { prunes: syncOptionsOf(application).prunes !== "never", cascades: cascades(application) };
  const trail = trailBelow(application, folder, fate);
  trail.environment ??= guessEnvironment(folder);
  const { documents, found } = await appliedFrom(context, source, trail, statedTitle(application));
  const own = extraction({
    unmodelled: [unmodelledObject(application, `it alters ${statedTitle(application)}, which deploys no chart`)],
    parents: [objectKeyOf(application)],
  });
  return combine([own, found, await context.follow(documents)]);
}
