import { LRUCache } from "lru-cache";
import { ConfigError } from "../config/document.ts";
import type { LoadedConfig } from "../config/extends.ts";
import type { RepositoryConfig } from "../config/repository.ts";
import { repositoryConfigSchema } from "../config/repository.ts";
import { oncePer } from "../kube/memo.ts";
import type { YamlLimits } from "../kube/yaml.ts";
import type { NamedText, Release } from "../model/release.ts";
import { releaseKey } from "../model/release.ts";
import type { Engine } from "../render/engine.ts";
import { ChartIndex } from "../sources/chart/inputs.ts";
import { InputError } from "../sources/errors.ts";
import { Tree } from "../sources/git/tree.ts";
import { withArgoHelm } from "./argocd/helm-version.ts";
import type { CatalogContext } from "./catalog-context.ts";
import { configFileOf, readConfiguration } from "./configuration.ts";
import { configuredReleases, namedPaths } from "./configured/extract.ts";
import type { VersionOf } from "./deployer-versions.ts";
import { versionsOf, versionsOnHead } from "./deployer-versions.ts";
import { discover, extractionContext } from "./discover.ts";
import type { Extraction, ExtractionContext, Outside } from "./extractor.ts";
import { extraction } from "./extractor.ts";
import { withSettledKustomizations } from "./kustomizations.ts";
import type { Consulted } from "./outside.ts";
import { outsideOf } from "./outside.ts";

/** What one commit deploys. */
export interface Catalog extends Omit<Extraction, "releases"> {
  tree: Tree;
  charts: ChartIndex;
  limits: YamlLimits;
  config: RepositoryConfig;
  configFile?: string;
  extended: LoadedConfig["extended"];
  /** False where `config` holds only the defaults, because of a `fault`. */
  isConfigRead: boolean;
  /** Set where the configuration is invalid; `releases` is then empty. */
  fault?: ConfigError | InputError;
  releases: Map<string, Release>;
  /** The releases were found without configuration. */
  isDiscovered: boolean;
  consulted: Consulted;
  outside: Outside;
  versionOf: VersionOf;
}

const byKey = (releases: Release[]): Map<string, Release> =>
  new Map(releases.map((release) => [releaseKey(release), release]));

async function releasesOf(
  context: CatalogContext,
  extracting: ExtractionContext,
  catalog: Catalog,
  file: NamedText | undefined,
  base?: Promise<Catalog>,
): Promise<Extraction> {
  const { origin } = context;
  const entries = catalog.config.releases;
  if (origin.kind === "flags") return extraction({ releases: [origin.release] });
  if (context.skipsDiscovery && (entries ?? []).every(({ from, always }) => from && !always)) return extraction();
  return entries && file ? configuredReleases(extracting, entries, file, base) : discover(extracting);
}

/** A commit that has a `base` is a pull request's, and is trusted no further than that. */
export async function openCatalog(context: CatalogContext, tree: Tree, base?: Promise<Catalog>): Promise<Catalog> {
  const consulted: Consulted = { isAny: false, gitRepositories: [] };
  const catalog: Catalog = {
    ...extraction(),
    consulted,
    outside: outsideOf(context, consulted, [], base),
    versionOf: versionsOf(tree, {}),
    tree,
    charts: await ChartIndex.open(tree, context.engine.limits),
    limits: context.engine.limits,
    configFile: configFileOf(context.origin, tree),
    extended: [],
    isConfigRead: false,
    config: repositoryConfigSchema.parse({}),
    releases: new Map(),
    isDiscovered: false,
  };
  try {
    const { releasesFile: file, ...loaded } = (await readConfiguration(context, tree, base)) ?? {};
    Object.assign(catalog, loaded, { isConfigRead: true });
    catalog.versionOf = base
      ? versionsOnHead(tree, async (deployer, near) => (await base).versionOf(deployer, near))
      : versionsOf(tree, catalog.config.deployers);
    const named = namedPaths(catalog.config.releases ?? []);
    catalog.isDiscovered = context.origin.kind !== "flags" && !catalog.config.releases;
    const clusters = (catalog.config.releases ?? []).flatMap(({ from, deployed }) => (from && deployed?.cluster) || []);
    catalog.outside = outsideOf(
      context,
      consulted,
      clusters.filter((name) => !name.includes("{")),
      base,
    );
    const extracting = extractionContext(context, catalog.charts, named, catalog);
    const found = await withSettledKustomizations(
      extracting,
      await withArgoHelm(extracting, await releasesOf(context, extracting, catalog, file, base)),
    );
    return { ...catalog, ...found, releases: byKey(found.releases) };
  } catch (error) {
    if (error instanceof ConfigError || error instanceof InputError) return { ...catalog, fault: error };
    throw error;
  }
}

export async function catalogAt(context: CatalogContext, revision: string, base?: Promise<Catalog>): Promise<Catalog> {
  return openCatalog(context, await Tree.open(context.git.store, revision), base);
}

const keptBases = new WeakMap<Engine, LRUCache<string, Catalog>>();

/** An extended policy can change while the commit stays. */
async function isCurrent(context: CatalogContext, { tree, extended }: Catalog): Promise<boolean> {
  if (extended.length === 0) return true;
  const now = await readConfiguration(context, tree).catch(() => undefined);
  return JSON.stringify(now?.extended) === JSON.stringify(extended);
}

/** Many pull requests share a base. What hangs on a tag, a download or a cluster may change, and is not kept. */
export async function baseCatalogAt(context: CatalogContext, commit: string): Promise<Catalog> {
  const { engine, git, origin } = context;
  if (origin.kind !== "repository" || context.skipsDiscovery || !git.sharedAs) return catalogAt(context, commit);
  const kept = keptBases.get(engine) ?? new LRUCache({ max: 8 });
  keptBases.set(engine, kept);
  const key = `${git.sharedAs} ${commit}`;
  const known = kept.get(key);
  // The way outside belongs to the run that opened it.
  if (known && (await isCurrent(context, known)))
    return { ...known, outside: outsideOf(context, { isAny: false, gitRepositories: [] }, []) };
  const catalog = await catalogAt(context, commit);
  if (!catalog.consulted.isAny && !catalog.fault) kept.set(key, catalog);
  return catalog;
}

async function discoverSettled(context: ExtractionContext): Promise<Extraction> {
  return withSettledKustomizations(context, await discover(context));
}

/** The releases of one run mostly ask about the same few commits. */
const otherCatalogsOf = oncePer((_run: CatalogContext) => new LRUCache<string, Promise<Catalog>>({ max: 16 }));

/** The release as another commit defines it: inline values and a chart's version are written in its definition. */
export async function releaseAsOf(context: CatalogContext, tree: Tree, release: Release): Promise<Release> {
  const opening = otherCatalogsOf(context).get(tree.revision) ?? openCatalog(context, tree);
  otherCatalogsOf(context).set(tree.revision, opening);
  const catalog = await opening;
  const named = catalog.releases.get(releaseKey(release));
  const { file } = release.source.definition;
  if (named || file === undefined) return named ?? release;
  const discovered = await discoverSettled(extractionContext(context, catalog.charts, [file], catalog));
  const isSame = ({ id, source }: Release): boolean => id.name === release.id.name && source.definition.file === file;
  return discovered.releases.find(isSame) ?? release;
}

/** A release, with the commit that it is rendered from. */
export interface ReleaseAt {
  release: Release;
  tree: Tree;
}

/** What the commit would deploy if it had no configuration. */
export async function discoveredIn(context: CatalogContext, catalog: Catalog): Promise<Catalog> {
  if (catalog.isDiscovered) return catalog;
  const found = await discoverSettled(extractionContext(context, catalog.charts, [], catalog));
  return { ...catalog, ...found, isDiscovered: true, releases: byKey(found.releases) };
}
