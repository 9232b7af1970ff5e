import { CONFIG_FILES } from "../config/repository.ts";
import type { Release } from "../model/release.ts";
import { chartKey, releaseKey } from "../model/release.ts";
import type { Workshop } from "../render/engine.ts";
import type { ChartIndex } from "../sources/chart/inputs.ts";
import { argoCd } from "./argocd/extract.ts";
import { conventionalReleases } from "./conventions/extract.ts";
import type { Extraction, ExtractionContext, Extractor } from "./extractor.ts";
import { combine } from "./extractor.ts";
import { isFixture } from "./fixtures.ts";
import { flux } from "./flux/extract.ts";
import { helmfile } from "./helmfile/extract.ts";
import { scripts } from "./scripts/extract.ts";

const EXTRACTORS: Extractor[] = [argoCd, flux, helmfile, scripts];
const YAML_FILES = ["*.yaml", "*.yml", "*.gotmpl"];

/** `named` are the patterns of the configuration. */
export function extractionContext(workshop: Workshop, charts: ChartIndex, named: string[]): ExtractionContext {
  const { tree } = charts;
  const isTestData = (path: string): boolean => isFixture(tree, named, path);
  const readCandidates = async (): Promise<Map<string, string>> => {
    const found = await tree.search(EXTRACTORS.flatMap(({ marker }) => marker ?? []).join("|"), YAML_FILES);
    const paths = found.map(({ path }) => path);
    return tree.texts(paths.filter((path) => !isTestData(path) && !CONFIG_FILES.some((name) => name === path)));
  };
  let candidates: Promise<Map<string, string>> | undefined;
  return { ...workshop, tree, charts, isFixture: isTestData, candidates: () => (candidates ??= readCandidates()) };
}

/** Two releases that would share a name are told apart by where they are defined. */
function distinct(releases: Release[]): Release[] {
  const taken = new Set<string>();
  return releases.map((release) => {
    const home = release.source.definition.file?.replace(/\.ya?ml$/, "") ?? chartKey(release);
    let { id } = release;
    for (let attempt = 1; taken.has(releaseKey({ id })); attempt++) {
      const parts = [release.id.environment, home, attempt > 1 && attempt];
      id = { ...release.id, environment: parts.filter(Boolean).join("/") };
    }
    taken.add(releaseKey({ id }));
    return { ...release, id };
  });
}

/** Every release of the commit that can be found without configuration. */
export async function discover(context: ExtractionContext): Promise<Extraction> {
  const defined = combine(await Promise.all(EXTRACTORS.map((extractor) => extractor.extract(context))));
  const guessed = await conventionalReleases(context, defined.releases);
  return { ...defined, releases: distinct([...defined.releases, ...guessed]) };
}
