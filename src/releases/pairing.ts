import type { Redefinition, Release } from "../model/release.ts";
import { chartFolderOf, chartKey, hasChart, isInline, isOnlyParent, releaseKey } from "../model/release.ts";
import { cleanPath } from "../sources/git/tree.ts";
import { mayHoldSecrets } from "../values/files.ts";
import { underSetPolicy } from "./argocd/set-policy.ts";
import type { Catalog } from "./catalog.ts";
import { fateOfRemoved, gapsOfMove, isCutOff, isOutOfSight } from "./fate.ts";
import { withReplacedSecrets } from "./flux/secret-values.ts";
import type { Reconciled } from "./flux/upgrade.ts";
import { asNewlyNamed, asReconciled } from "./flux/upgrade.ts";
import { renderSettings } from "./signature.ts";
import { survivesRemoval, survivorIn } from "./survivors.ts";
import { asPlanned } from "./terraform/plan.ts";
import { changeDetector } from "./touched.ts";

/** One release on both sides. */
export interface Pair {
  /** Head's source under base's policy. */
  head: Release;
  /** Undefined for a release that base has no chart for. */
  base?: Release;
  isTouched: boolean;
  /** Head no longer names these files, but the deploy may. Values files that head lacks are taken from base. */
  isFormer?: boolean;
  /** What the merge deploys at once, where `head` waits for a later one. */
  interim?: Release;
}

export interface Redefined {
  release: Release;
  definition: Redefinition;
}

export interface Pairing {
  pairs: Pair[];
  redefined: Redefined[];
  /** Base's releases of which head cannot be told. */
  outOfSight: Release[];
}

/** A folder may outlive its chart, with only a README in it. */
function hasChartIn({ tree }: Catalog, { source }: Release): boolean {
  const folder = chartFolderOf(source);
  if (folder === undefined) return true;
  return tree.find(folder.endsWith(".tgz") ? folder : cleanPath(folder, "Chart.yaml")) !== undefined;
}

/** A pull request says where the files are, but not what they are checked against. */
function underPolicy(head: Release, base: Release | undefined): Release {
  if (!base) return { ...head, policy: { ...head.policy, stored: undefined } };
  const gaps = [...head.source.gaps, ...gapsOfMove(base, head)];
  return { ...head, source: { ...head.source, gaps }, policy: base.policy };
}

/** Manifests that base has, and that the configuration only now names, are no first install. */
function isOnlyNewlyNamed({ tree }: Catalog, { source }: Release): boolean {
  const isOnBase = source.manifests?.paths.every((path) => typeof tree.find(path) === "object") ?? false;
  return source.definition.describedIn === "configuration" && isOnBase;
}

/** A release that is new in name may still have its chart, and some of its values, on base. */
function onBase(base: Catalog, release: Release): Release | undefined {
  if (!hasChartIn(base, release)) return undefined;
  const values = release.source.values.map((layer) => {
    const isNewFile = layer.kind === "file" && !layer.at && !base.tree.find(layer.path);
    return isNewFile && !layer.isSecret && !mayHoldSecrets(layer.path) ? { ...layer, isOptional: true } : layer;
  });
  return { ...release, source: { ...release.source, values } };
}

const withoutOtherSources = (release: Release): Release => ({
  ...release,
  source: { ...release.source, otherSources: undefined },
});

const hasSameName = (a: Release, b: Release): boolean => a.id.name === b.id.name && a.id.namespace === b.id.namespace;

function hasSameDefinition(...both: [Release, Release]): boolean {
  const [a, b] = both.map(({ source: { definition } }) => JSON.stringify([definition.lineage, definition.object]));
  return a === b && both[0].source.definition.object !== undefined;
}

/** A Kustomization and the HelmRelease in it may share a name. */
function isOtherKind(...both: [Release, Release]): boolean {
  const [a, b] = both.map(({ source }) => source.definition.object?.kind);
  return a !== undefined && b !== undefined && a !== b;
}

/** An Application or a Kustomization stays the same when its objects get another namespace or release name. */
function isNamesake(old: Release, next: Release): boolean {
  if (isOtherKind(old, next)) return false;
  const mayBeRenamed = !hasChart(old) || old.source.options.argocd !== undefined;
  return hasSameName(old, next) || (mayBeRenamed && hasSameDefinition(old, next));
}

/** Pairs by key. An environment is only a label, so a release that gets a new one is still the same release. */
function predecessors(base: Catalog, head: Catalog): Map<Release, Release | undefined> {
  const byKey = (release: Release): Release | undefined => {
    const old = base.releases.get(releaseKey(release));
    return old && !isOtherKind(old, release) ? old : undefined;
  };
  const claimed = new Set([...head.releases.values()].map(byKey));
  const unclaimed = new Set([...base.releases.values()].filter((old) => !claimed.has(old)));
  const relabelled = (release: Release): Release | undefined => {
    const namesakes = [...unclaimed].filter((old) => isNamesake(old, release));
    const alike = namesakes.find((old) => renderSettings(old) === renderSettings(release));
    const old = alike ?? namesakes.find((it) => !base.isDiscovered || hasSameDefinition(it, release));
    if (old) unclaimed.delete(old);
    return old;
  };
  return new Map([...head.releases.values()].map((release) => [release, byKey(release) ?? relabelled(release)]));
}

function losesStateFile(base: Catalog, head: Catalog, named: Release, old: Release | undefined): boolean {
  const { stored } = named.policy;
  if (stored?.kind !== "file" || stored.branch || stored.repository || head.tree.file(stored.path)) return false;
  const before = old?.policy.stored;
  const isSamePath = before?.kind === "file" && before.path === stored.path;
  return !isSamePath || base.tree.file(stored.path) !== undefined;
}

function isPointedElsewhere(base: Catalog, named: Release, old: Release): boolean {
  if (old.source.definition.entry === named.source.definition.entry) return false;
  return !base.isDiscovered || chartKey(old) !== chartKey(named);
}

/** One guess that gives way to another, or to a configuration for the same chart, drops nothing. */
function isHeirOf(old: Release, added: Release): boolean {
  return old.source.definition.file ? isNamesake(old, added) : chartKey(added) === chartKey(old);
}

/** A chart whose Application or HelmRelease goes is left in the repository, and is no sign of another release. */
function isLeftoverChart(base: Catalog, head: Catalog, guess: Release): boolean {
  if (!guess.source.definition.isGuessed) return false;
  const former = [...base.releases.values()].filter((old) => chartKey(old) === chartKey(guess));
  const isDropped = (old: Release): boolean =>
    /^(Application|HelmRelease)$/.test(old.source.definition.object?.kind ?? "") &&
    !old.source.definition.isGuessed &&
    !isOutOfSight(old, base, head) &&
    fateOfRemoved(old, base, head) !== "unknown";
  return former.length > 0 && former.every(isDropped);
}

/** A value that is renamed in the chart and in the deploy at once is supplied under either name. */
function withRenamedSupplied(old: Release, heir: Release): Release {
  const onlyIn = (one: Release, other: Release): Release["source"]["supplied"] =>
    one.source.supplied.filter(({ path }) => !other.source.supplied.some((it) => it.path.join() === path.join()));
  if (onlyIn(old, heir).length === 0) return old;
  return { ...old, source: { ...old.source, supplied: [...old.source.supplied, ...onlyIn(heir, old)] } };
}

export async function pairReleases(base: Catalog, head: Catalog): Promise<Pairing> {
  const pairing: Pairing = { pairs: [], redefined: [], outOfSight: [] };
  const differs = changeDetector(base, head);
  const redefine = (release: Release, change: Redefinition["change"], fate?: Redefinition["fate"]): void => {
    const file = head.isDiscovered ? undefined : head.configFile;
    pairing.redefined.push({ release, definition: { change, file, fate } });
  };
  // It takes both commits to tell what Terraform or Flux does.
  const asDeployed = (old: Release, next: Release): Promise<Reconciled> => {
    const release = withReplacedSecrets(old, next, head.limits);
    const planned = asPlanned({ release: old, charts: base.charts }, { release, charts: head.charts });
    return asReconciled({ release: old, catalog: base }, { release: planned, catalog: head }, differs);
  };
  const keepWatching = async (old: Release, heir = old): Promise<void> => {
    if (hasChart(old) && hasChartIn(head, old) && (await differs(old, old)))
      pairing.pairs.push({ head: withRenamedSupplied(old, heir), base: old, isTouched: true, isFormer: true });
  };
  const followSurvivor = async (old: Release): Promise<void> => {
    const [before, after] = [await survivorIn(base, old), await survivorIn(head, old)];
    if (!before || !after || !hasChartIn(head, after) || !(await differs(before, after))) return;
    const { release, interim } = await asDeployed(before, after);
    pairing.pairs.push({ head: release, interim, base: before, isTouched: true, isFormer: true });
  };

  const matches = predecessors(base, head);
  for (const [named, old] of matches) {
    const formerSelf =
      old ?? [...base.releases.values()].find((it) => isNamesake(it, named) && !head.releases.has(releaseKey(it)));
    if (formerSelf && isCutOff(formerSelf, named, head)) matches.delete(named);
    if (isLeftoverChart(base, head, named)) matches.delete(named);
  }
  for (const [named, old] of matches) {
    const { release: planned, interim } = old
      ? await asDeployed(old, underSetPolicy(old, named))
      : { release: asNewlyNamed(base, named) };
    const release = underPolicy(planned, old);
    pairing.pairs.push({
      head: release,
      interim: interim && underPolicy(interim, old),
      base:
        old || hasChart(release) || isOnlyNewlyNamed(base, release)
          ? onBase(base, old ?? withoutOtherSources(release))
          : undefined,
      isTouched: old ? await differs(old, release) : !isOnlyParent(release),
    });
    if (losesStateFile(base, head, named, old)) redefine(release, "unreadable");
    if (!old || !isPointedElsewhere(base, named, old)) continue;
    redefine(release, "moved");
    await keepWatching(old, release);
  }

  const matched = new Set(matches.values());
  const added = [...matches].flatMap(([release, old]) => (old ? [] : release));
  // A script that no longer states its objects deletes none of them.
  const isGone = (old: Release): boolean => !matched.has(old) && !isOnlyParent(old) && !isInline(old);
  for (const old of [...base.releases.values()].filter(isGone)) {
    if (base.isDiscovered && added.some((release) => isHeirOf(old, release))) continue;
    const isOnlyUnlisted = base.isDiscovered && !head.isDiscovered && hasChartIn(head, old);
    if (isOutOfSight(old, base, head)) {
      pairing.outOfSight.push(old);
      continue;
    }
    const fate = fateOfRemoved(old, base, head);
    if (!head.fault && !isOnlyUnlisted) redefine(old, "dropped", fate);
    if (fate === "unknown") await keepWatching(old);
    if (fate === "kept" && survivesRemoval(old, head)) await followSurvivor(old);
  }
  return pairing;
}
