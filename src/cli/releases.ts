import type { Release, ReleaseId } from "../model/release.ts";
import { chartKey, hasChart, isOnlyParent, manifestPathsOf, valuesFilesOf } from "../model/release.ts";
import type { Catalog } from "../releases/catalog.ts";
import { catalogAt } from "../releases/catalog.ts";
import type { Block, Item } from "../report/blocks.ts";
import type { Format } from "../report/formats.ts";
import { withoutCredentials } from "../sources/errors.ts";
import { code } from "../text/phrases.ts";
import { withLocalRun } from "./local-run.ts";
import { print } from "./output.ts";
import type { ReleaseFlags } from "./release-flags.ts";

interface ReleasesFlags extends Pick<ReleaseFlags, "repo" | "config" | "settings"> {
  format: Format;
  ref?: string;
}

interface ListedRelease extends ReleaseId {
  deployer: string;
  chart?: string;
  manifests?: string[];
  values: string[];
  definedIn?: string;
  guessed: boolean;
}

function listedRelease(release: Release): ListedRelease {
  const { id, policy, source } = release;
  return {
    ...id,
    deployer: policy.deployer,
    chart: hasChart(release) ? withoutCredentials(chartKey(release)) || "." : undefined,
    manifests: manifestPathsOf(release),
    values: valuesFilesOf(source),
    definedIn: source.definition.file,
    guessed: source.definition.isGuessed ?? false,
  };
}

/** What was seen and not followed, as a whole or in part. */
export function unfollowedIn({ unfollowed, releases }: Catalog): { path: string; reason: string }[] {
  const partly = [...releases.values()].flatMap(({ id, source }) => {
    const reasons = [...(source.chart.kind === "unknown" ? [source.chart] : []), ...source.gaps];
    return reasons.map(({ reason }) => ({
      path: source.definition.file ?? "",
      reason: `of ${code(id.name)}, ${reason}`,
    }));
  });
  const all = [...unfollowed.map(({ path, reason }) => ({ path, reason })), ...partly];
  return [...new Map(all.map((entry) => [JSON.stringify(entry), entry])).values()];
}

export const unfollowedItems = (unfollowed: { path: string; reason: string }[]): Item[] =>
  unfollowed.map(({ path, reason }) => ({ label: "not followed", text: `${code(path)}: ${reason}` }));

function layoutReleases(releases: ListedRelease[], unfollowed: { path: string; reason: string }[]): Block[] {
  const rows = releases.map((it) => [
    it.name,
    it.namespace,
    it.environment ?? "",
    it.guessed ? `${it.deployer} (guessed)` : it.deployer,
    it.chart ?? `${it.manifests?.join(", ")} (manifests)`,
    it.values.join(", "),
  ]);
  const table: Block = {
    type: "table",
    rows: [["NAME", "NAMESPACE", "ENVIRONMENT", "DEPLOYER", "CHART", "VALUES"], ...rows],
  };
  const blocks: Block[] = [rows.length > 0 ? table : { type: "text", text: "No release was found." }];
  return unfollowed.length > 0 ? [...blocks, { type: "list", items: unfollowedItems(unfollowed) }] : blocks;
}

export async function releasesCommand(flags: ReleasesFlags): Promise<void> {
  const catalog = await withLocalRun({ ...flags, base: flags.ref }, async (run, repository) =>
    catalogAt(run, await (flags.ref ? repository.commit(flags.ref) : repository.workingTree())),
  );
  if (catalog.fault) throw catalog.fault;
  const releases = [...catalog.releases.values()].filter((it) => !isOnlyParent(it)).map(listedRelease);
  const unfollowed = unfollowedIn(catalog);
  await print(flags.format, { version: 1, releases, unfollowed }, () => layoutReleases(releases, unfollowed));
}
