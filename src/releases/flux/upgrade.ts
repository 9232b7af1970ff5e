// What Flux makes of the step from one commit's definition to the next, where that is no plain upgrade.

import type { Prerequisite } from "../../model/flux.ts";
import type { Deferral, DefinitionRefusal } from "../../model/obstacles.ts";
import type { Release, ReleaseSource } from "../../model/release.ts";
import { chartFolderOf, hasChart, newRelease } from "../../model/release.ts";
import { searchTree } from "../../sources/git/search.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { code } from "../../text/phrases.ts";
import type { Catalog } from "../catalog.ts";
import { definitionSignature } from "../signature.ts";

interface Side {
  release: Release;
  catalog: Catalog;
}

/** Whether a release is deployed any differently from head than from base. */
export type Differs = (old: Release, next: Release) => Promise<boolean>;

const objectOf = ({ definition }: ReleaseSource): string => JSON.stringify(definition.object);
const titleOf = ({ definition: { object } }: ReleaseSource): string => code(`${object?.kind}/${object?.name}`);

function isRenamedChart(...sides: ReleaseSource[]): boolean {
  const [before, after] = sides.map(({ flux }) => flux?.helmRelease?.chart.name);
  return before !== undefined && after !== undefined && before !== after;
}

/** A HelmRelease that is pruned uninstalls its release, even if another has taken that over. */
function isReplacedDefinition(old: ReleaseSource, next: ReleaseSource): boolean {
  const isInSamePlace = old.definition.ancestors?.join() === next.definition.ancestors?.join();
  const isPruned = [old, next].every(({ options }) => options.onRemoval === "deleted");
  return objectOf(old) !== objectOf(next) && isInSamePlace && isPruned;
}

function uninstallsFirst(old: Release, next: Release): boolean {
  const settings = next.source.flux?.helmRelease;
  if (!settings || old.source.definition.destination !== next.source.definition.destination) return false;
  if (objectOf(old.source) !== objectOf(next.source)) return isReplacedDefinition(old.source, next.source);
  const movesRecord = old.policy.storageNamespace !== next.policy.storageNamespace;
  return movesRecord || (settings.reinstallsOnRename && isRenamedChart(old.source, next.source));
}

function lostPrerequisites(old: ReleaseSource, next: ReleaseSource, isHeadRead: boolean): DefinitionRefusal[] {
  const refusalOf = ({ title, isDependency }: Prerequisite): DefinitionRefusal[] => {
    const before = old.flux?.prerequisites.find((it) => it.title === title)?.state;
    const { file = "" } = next.definition;
    const stops = `Flux stops deploying ${titleOf(next)}, which needs ${code(title)}`;
    const remedy = "Keep it, or change the reference with it.";
    if (before === "pruned" && isHeadRead)
      return [{ file, reason: `${stops}: that is deleted`, remedy, isCertain: true }];
    if (before !== undefined || !isDependency) return [];
    return [{ file, reason: `${stops}, unless something outside the repository makes that`, isCertain: false }];
  };
  return next.flux?.prerequisites.filter(({ state }) => state === "absent").flatMap(refusalOf) ?? [];
}

/** How many of the first layers of values are `valuesFiles`, which go into the package. */
const packagedLayers = ({ flux }: ReleaseSource): number => flux?.helmRelease?.chart.valuesFiles ?? 0;

function withOldPackage({ release: old, catalog: { tree } }: Side, next: Release): Release {
  const { chart, values } = old.source;
  if (chart.kind !== "folder") return next;
  const at = chart.at ?? { ref: tree.revision, commit: tree.revision };
  const packaged = packagedLayers(old.source);
  const files = values.slice(0, packaged).map((layer) => (layer.kind === "file" ? { ...layer, at } : layer));
  const layers = [...files, ...next.source.values.slice(packaged)];
  return { ...next, source: { ...next.source, chart: { ...chart, at }, values: layers } };
}

/** Only what goes into the chart's package. */
function packageOf({ id, source }: Release): Release {
  const values = source.values.slice(0, packagedLayers(source));
  return newRelease({ id, source: { definition: { lineage: [] }, chart: source.chart, values } });
}

/** Only what starts an upgrade with the same package. */
function settingsOf({ id, source }: Release): Release {
  const { postRenderers } = source;
  const values = source.values.slice(packagedLayers(source));
  return newRelease({ id, source: { definition: { lineage: [] }, chart: { kind: "none" }, values, postRenderers } });
}

/** A changed spec has the chart packaged anew, but only other settings, or a `valuesFiles`, then start an upgrade. */
async function waitsForVersion(old: Release, next: Release, differs: Differs): Promise<boolean> {
  const [before, after] = [old, next].map(({ source }) => source.flux?.helmRelease?.chart);
  if (before?.spec === undefined || after?.spec === undefined || after.version === undefined) return false;
  if (before.name !== after.name || before.version !== after.version) return false;
  if (before.spec !== after.spec) {
    const hasFiles = packagedLayers(old.source) + packagedLayers(next.source) > 0;
    if (hasFiles || (await differs(settingsOf(old), settingsOf(next)))) return false;
  }
  return differs(packageOf(old), packageOf(next));
}

function waitForVersion(source: ReleaseSource): Deferral {
  const folder = chartFolderOf(source);
  const file = folder === undefined ? (source.definition.file ?? "") : cleanPath(folder, "Chart.yaml");
  const reason = `Flux packages the chart of ${titleOf(source)} only for a new version, so the change to its files waits for that`;
  const remedy = "Raise the chart's `version`, or set `reconcileStrategy: Revision`.";
  return { file, reason, remedy };
}

async function mayHaveHooks({ release, catalog: { charts, tree } }: Side): Promise<boolean> {
  const folder = chartFolderOf(release.source);
  if (folder === undefined || charts.metadata(folder)?.dependencies.length !== 0) return true;
  return (await searchTree(tree, ["helm.sh/hook"], [cleanPath(folder, "*")])).length > 0;
}

async function versionNotesOf(old: ReleaseSource, head: Side): Promise<string[]> {
  const { postRenderers, flux } = head.release.source;
  const settings = flux?.helmRelease;
  if (!settings) return [];
  if (settings.reinstallsOnRename && isRenamedChart(old, head.release.source)) return settings.versionNotes;
  const isPatchedAnew = JSON.stringify(old.postRenderers) !== JSON.stringify(postRenderers);
  return isPatchedAnew && (await mayHaveHooks(head)) ? settings.versionNotes : [];
}

function sourceAsReconciled(old: Release, next: Release, isHeadRead: boolean): ReleaseSource {
  const { source } = next;
  const isRedefined = hasChart(next)
    ? definitionSignature(old) !== definitionSignature(next)
    : old.source.definition.digest !== source.definition.digest;
  return {
    ...source,
    options: uninstallsFirst(old, next) ? { ...source.options, uninstallsFirst: true } : source.options,
    refusals: [...(source.refusals ?? []), ...lostPrerequisites(old.source, source, isHeadRead)],
    deferrals: source.deferrals?.filter((it) => isRedefined || !source.flux?.ofDefinition.includes(it)),
  };
}

export interface Reconciled {
  release: Release;
  /** What this merge deploys, where `release` waits for the chart's next version. */
  interim?: Release;
}

/** Any release that Flux does not define on both sides stays as it is. */
export async function asReconciled(base: Side, head: Side, differs: Differs): Promise<Reconciled> {
  if (!base.release.source.flux || !head.release.source.flux) return { release: head.release };
  // What head newly cannot follow may hold what seems to be gone.
  const isHeadRead = head.catalog.unfollowed.length <= base.catalog.unfollowed.length;
  const notes = [...(head.release.source.notes ?? []), ...(await versionNotesOf(base.release.source, head))];
  const source = { ...sourceAsReconciled(base.release, head.release, isHeadRead), notes };
  const release = { ...head.release, source };
  if (!(await waitsForVersion(base.release, release, differs))) return { release };
  const isSuspended = (source.deferrals ?? []).length > 0;
  const isUpgraded = await differs(settingsOf(base.release), settingsOf(release));
  return {
    release: { ...release, source: { ...source, deferrals: [...(source.deferrals ?? []), waitForVersion(source)] } },
    interim: (isUpgraded || source.options.uninstallsFirst) && !isSuspended ? withOldPackage(base, release) : undefined,
  };
}

/** A HelmRelease that names its release anew installs that from nothing, although base has its chart. */
export function asNewlyNamed(base: Catalog, release: Release): Release {
  const { source, id } = release;
  const isSameObject = (old: Release): boolean =>
    old.id.environment === id.environment && objectOf(old.source) === objectOf(source);
  if (!source.flux?.helmRelease || ![...base.releases.values()].some(isSameObject)) return release;
  return { ...release, source: { ...source, definition: { ...source.definition, isMoved: true } } };
}
