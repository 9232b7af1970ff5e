import pMap from "p-map";
import type { DefinitionRefusal } from "../../model/obstacles.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import type { Closure } from "../../sources/kustomize/closure.ts";
import { kustomizationIn } from "../../sources/kustomize/closure.ts";
import type { Extraction, ExtractionContext, Extractor, Root, Stated } from "../extractor.ts";
import { combine, extraction } from "../extractor.ts";
import type { Applied } from "../gitops/folders.ts";
import { buildClosure, filesWithKind, readManifests, topOverlays } from "../gitops/folders.ts";
import { isOfKind, isOwnChild, notFollowed, trailFrom, whyTooDeep } from "../gitops/trail.ts";
import { guessEnvironment } from "../names.ts";
import { followApplication } from "./application.ts";
import { followApplicationSet } from "./application-set.ts";

const isDefinition = (stated: Stated): boolean => isOfKind(stated, "argoproj.io", "Application", "ApplicationSet");

function followDefinition(context: ExtractionContext, stated: Stated): Promise<Extraction> | Extraction {
  if (isOwnChild(stated)) return extraction();
  const tooDeep = whyTooDeep(stated);
  if (tooDeep) return notFollowed(stated, tooDeep);
  return stated.document.kind === "Application"
    ? followApplication(context, stated)
    : followApplicationSet(context, stated);
}

async function followRoot(context: ExtractionContext, { documents, found }: Applied): Promise<Extraction> {
  return combine([found, await context.follow(documents)]);
}

/** A file that the kustomization beside it leaves out may be applied by nobody. */
function asUnlisted(found: Extraction): Extraction {
  const doubted = (refusals: DefinitionRefusal[] = []): DefinitionRefusal[] =>
    refusals.map((it) => ({ ...it, isCertain: false, reason: `${it.reason}, if anything applies it` }));
  const releases = found.releases.map((it) => ({
    ...it,
    source: { ...it.source, refusals: doubted(it.source.refusals) },
  }));
  return { ...found, releases, refusals: doubted(found.refusals) };
}

const depthOf = ({ path = "" }: Root): number => path.split("/").length;

/** A chart of Applications may hold its own as plain YAML. Only that one says which values the chart needs. */
function definesOwnChart(path: string, text: string): boolean {
  const chart = /^(.+)\/templates\//.exec(path)?.[1];
  if (chart === undefined || text.includes("{{") || !text.includes("valueFiles")) return false;
  return [...text.matchAll(/\bpath["']?: *["']?([\w./-]+)/g)].some(([, source = ""]) => cleanPath(source) === chart);
}

async function rootsOf(context: ExtractionContext): Promise<Root[]> {
  const candidates = await context.candidates();
  const marked = await filesWithKind(context, "Application|ApplicationSet");
  const inOwnChart = [...candidates].flatMap(([path, text]) => (definesOwnChart(path, text) ? path : []));
  const files = [...new Set([...marked, ...inOwnChart])].filter((path) =>
    candidates.get(path)?.includes("argoproj.io/"),
  );
  const tops = await topOverlays(context, files);
  const overlays = tops.filter(({ transforms }) => transforms);
  const isUnlisted = (path: string): boolean =>
    kustomizationIn(context.tree, cleanPath(path, "..")) !== undefined && !tops.some(({ inputs }) => inputs.has(path));
  const inOverlays = new Set(overlays.flatMap(({ inputs }) => [...inputs]));
  const ofOverlay = (closure: Closure): Root => ({
    path: kustomizationIn(context.tree, closure.folder) ?? closure.folder,
    // Overlays side by side are mostly environments, and lead to none of each other.
    batch: `overlays in ${cleanPath(closure.folder, "..")}`,
    follow: async () =>
      followRoot(
        context,
        await buildClosure(context, closure, trailFrom(closure.folder, guessEnvironment(closure.folder))),
      ),
  });
  const ofFile = (path: string): Root => ({
    path,
    async follow() {
      const found = await followRoot(context, await readManifests(context, [path], trailFrom(path)));
      return isUnlisted(path) ? asUnlisted(found) : found;
    },
  });
  const roots = [...overlays.map(ofOverlay), ...files.filter((path) => !inOverlays.has(path)).map(ofFile)];
  return roots.sort((a, b) => depthOf(a) - depthOf(b));
}

export const argoCd: Extractor = {
  marker: { words: ["argoproj.io/"], pattern: /argoproj\.io\/(v1alpha1|secret-type)/ },
  roots: rootsOf,
  async follow(context, documents) {
    const found = await pMap(documents.filter(isDefinition), (stated) => followDefinition(context, stated), {
      concurrency: 64,
    });
    return { found: combine(found), rest: documents.filter((stated) => !isDefinition(stated)) };
  },
};
