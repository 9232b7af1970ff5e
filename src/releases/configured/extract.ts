import { posix } from "node:path";
import pMap from "p-map";
import { ConfigError, lineOfSetting } from "../../config/document.ts";
import { liesUnder, matchesName } from "../../config/glob.ts";
import { ANY_PLACEHOLDER } from "../../config/placeholders.ts";
import type { ReleaseEntry } from "../../config/repository.ts";
import type { NamedText, Release } from "../../model/release.ts";
import { hasChart, isInline, releaseKey, releaseTitle } from "../../model/release.ts";
import { cleanPath, type Tree } from "../../sources/git/tree.ts";
import { code } from "../../text/phrases.ts";
import { discover } from "../discover.ts";
import { distinct } from "../distinct.ts";
import type { Extraction, ExtractionContext } from "../extractor.ts";
import { combine, extraction } from "../extractor.ts";
import { parentDetector, withDescendants } from "../gitops/descendants.ts";
import { helmReleases, scriptedReleases } from "../scripts/extract.ts";
import { followingCommand, isUninstalled } from "./changed-command.ts";
import { commandFor, withCommand } from "./commands.ts";
import { releasesOfEntry, withEntry } from "./entry.ts";
import { releasesOfManifests } from "./manifests.ts";
import type { Bindings } from "./patterns.ts";
import { fill } from "./patterns.ts";

/** The paths and patterns that the entries name. */
export function namedPaths(entries: ReleaseEntry[]): string[] {
  const named = entries.flatMap(({ from = [], manifests = [], chart = [], values }) =>
    [from, manifests, chart, values].flat(),
  );
  return named.map((pattern) => cleanPath(pattern.replace(ANY_PLACEHOLDER, "*")));
}

function leadsFrom({ from = [] }: ReleaseEntry, lineage: string[]): boolean {
  const patterns = from.map((pattern) => cleanPath(pattern));
  return lineage.some((path) => liesUnder(patterns, path));
}

/** What an entry says of charts is not for the plain objects beside them. Nor is a state file, unless it is their own. */
function forManifests(entry: ReleaseEntry, bindings: Bindings, tree: Tree, liesBeside: boolean): ReleaseEntry {
  if (!liesBeside) return entry;
  const { file, branch, repository } = entry.deployed ?? {};
  const isOwnFile = (path: string): boolean =>
    path.includes("{name}") && !branch && !repository && tree.file(cleanPath(fill(path, bindings))) !== undefined;
  const deployed = file === undefined || isOwnFile(file) ? entry.deployed : undefined;
  const ofCharts = { values: [], set: {}, supplied: [], env: undefined, apply: undefined, storageNamespace: undefined };
  return { ...entry, ...ofCharts, deployer: undefined, namespace: undefined, deployed };
}

function adopted(entry: ReleaseEntry, discovered: Extraction, tree: Tree): Release[] {
  const chosen = discovered.releases.filter(
    ({ id, source }) =>
      source.definition.file && leadsFrom(entry, source.definition.lineage) && matchesName(entry.name ?? "*", id.name),
  );
  const hasCharts = chosen.some(hasChart);
  return chosen.map((release) => {
    const bindings = {
      ...release.id,
      environment: entry.environment ? fill(entry.environment, release.id) : release.id.environment,
    };
    return withEntry(
      hasChart(release) ? entry : forManifests(entry, bindings, tree, hasCharts || isInline(release)),
      release,
      bindings,
      tree,
    );
  });
}

/** What a configured chart defines is reviewed too, against the same cluster or ref, unless an entry names it. */
async function withChildren(context: ExtractionContext, found: Extraction): Promise<Extraction> {
  const charts = found.releases.filter(({ source }) => source.definition.describedIn === "configuration");
  const parents = charts.filter(await parentDetector(context, charts));
  const families = await pMap(parents, async (parent) => {
    const isParent = await parentDetector(context);
    const family = await withDescendants(context, extraction({ releases: [parent] }), isParent);
    const { stored, group } = parent.policy;
    const policy = { group, stored: stored?.kind === "file" ? undefined : stored };
    const children = family.releases.slice(1).map((child) => ({ ...child, policy: { ...child.policy, ...policy } }));
    return { ...family, releases: children };
  });
  const below = combine(families);
  const taken = new Set(found.releases.map(releaseKey));
  return combine([
    found,
    { ...below, releases: distinct(below.releases).filter((child) => !taken.has(releaseKey(child))) },
  ]);
}

/** The configured releases, each with what its deploy command adds or, since base, has changed. */
function withCommands(
  configured: Release[],
  discovered: Extraction,
  onBase: ReadonlyMap<string, Release> | undefined,
): Pick<Extraction, "releases" | "uninstalled"> {
  const scripted = discovered.releases.filter(({ source }) => source.definition.isCommand);
  const releases: Release[] = [];
  const uninstalled = [...discovered.uninstalled];
  for (const release of configured) {
    const former =
      release.source.definition.describedIn === "configuration" ? onBase?.get(releaseKey(release))?.command : undefined;
    if (!former) {
      const command = commandFor(release, scripted);
      releases.push(command ? withCommand(release, command, scripted) : release);
    } else if (isUninstalled(former, scripted, discovered.uninstalled)) uninstalled.push(release.id);
    else releases.push(followingCommand(release, former, scripted));
  }
  return { releases: distinct(releases), uninstalled };
}

/** No more than the entries can have a use for. */
function discoveredFor(context: ExtractionContext, entries: ReleaseEntry[]): Promise<Extraction> {
  if (entries.some(({ from }) => from)) return discover(context);
  return entries.some(({ manifests }) => manifests) ? scriptedReleases(context) : helmReleases(context);
}

/** The releases that the configuration's entries stand for in one tree. `base` is given for a pull request's. */
export async function configuredReleases(
  context: ExtractionContext,
  entries: ReleaseEntry[],
  file: NamedText,
  base?: Promise<{ releases: ReadonlyMap<string, Release> }>,
): Promise<Extraction> {
  const { charts, tree } = context;
  const discovered = await discoveredFor(context, entries);
  const otherNames = new Set([
    ...charts.folders.map((folder) => posix.basename(folder)),
    ...entries.flatMap(({ name }) => name ?? []),
  ]);
  const expand = async (entry: ReleaseEntry, fault: (problem: string) => ConfigError): Promise<Release[]> => {
    if (entry.from) return adopted(entry, discovered, tree);
    return entry.manifests ? releasesOfManifests(context, entry, fault) : releasesOfEntry(entry, charts, otherNames);
  };
  const releases = new Map<string, Release>();
  const beside: Release[] = [];
  for (const [index, entry] of entries.entries()) {
    const fault = (problem: string): ConfigError =>
      new ConfigError(file.name, lineOfSetting(file.text, ["releases", index]), problem);
    const expanded = await expand(entry, fault);
    const isUnfollowed = discovered.unfollowed.some(({ lineage }) => leadsFrom(entry, lineage));
    if (expanded.length === 0 && !isUnfollowed) {
      throw fault(
        `the entry for ${code((entry.from ?? entry.manifests)?.join(", ") ?? entry.chart ?? "")} matches no release`,
      );
    }
    for (const release of expanded) {
      if (!hasChart(release) && entry.from) beside.push(release);
      else if (releases.has(releaseKey(release))) {
        throw fault(
          `the configuration names ${code(releaseTitle(release.id))} twice; give each an \`environment\` of its own`,
        );
      } else releases.set(releaseKey(release), release);
    }
  }
  const isNamed = ({ lineage }: { lineage: string[] }): boolean => entries.some((entry) => leadsFrom(entry, lineage));
  const adoptedPart = {
    ...discovered,
    ...withCommands([...releases.values(), ...beside], discovered, (await base)?.releases),
    unfollowed: discovered.unfollowed.filter(isNamed),
    unmodelled: discovered.unmodelled.filter(isNamed),
    refusals: discovered.refusals.filter(({ file, lineage = [file] }) => isNamed({ lineage })),
    reached: [],
  };
  return withChildren(context, adoptedPart);
}
