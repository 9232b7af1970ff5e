import { chartKey, type Release } from "../config/release.ts";
import type { Change } from "../rules/support/change.ts";
import { cleanPath } from "../sources/git/tree.ts";
import type { Side } from "./side.ts";

/** One release on both sides. */
export interface Pair {
  /** Head's files under base's policy. */
  head: Release;
  /** Undefined for a release that base has no chart for. */
  base?: Release;
  isTouched: boolean;
  /** Head no longer names these files, but the deploy may. Values files that head lacks are taken from base. */
  isFormer?: boolean;
}

export interface Plan {
  pairs: Pair[];
  redefined: Pick<Change, "release" | "definition">[];
}

const renderInputs = ({ chart, values, set, kubeVersion, apiVersions, helm }: Release): string =>
  JSON.stringify([chart, values.map(({ file, inline }) => inline ?? file), set, kubeVersion, apiVersions, helm]);

/** A folder may outlive its chart, with only a README in it. */
const hasChartIn = ({ tree }: Side, { chart }: Release): boolean =>
  typeof chart !== "string" || tree.find(chart.endsWith(".tgz") ? chart : cleanPath(chart, "Chart.yaml")) !== undefined;

/** A pull request says where the files are, but not what they are checked against. */
function underPolicy(head: Release, base: Release | undefined): Release {
  if (!base) return { ...head, deployed: undefined };
  const { deployed, apply, deployer, env, group } = base;
  return { ...head, deployed, apply, deployer, env, group };
}

/** A release that is new in name may still have its chart, and some of its values, on base. */
function onBase(base: Side, release: Release): Release | undefined {
  const values = release.values.map((layer) => ({ ...layer, optional: layer.optional || !base.tree.find(layer.file) }));
  return hasChartIn(base, release) ? { ...release, values } : undefined;
}

/** Pairs by key. An environment is only a label, so a release that gets a new one is still the same release. */
function predecessors(base: Side, head: Side): Map<Release, Release | undefined> {
  const unclaimed = [...base.releases].flatMap(([key, old]) => (head.releases.has(key) ? [] : old));
  const relabelled = (release: Release): Release | undefined => {
    const namesakes = unclaimed.filter(
      ({ name, namespace }) => name === release.name && namespace === release.namespace,
    );
    const old =
      namesakes.find((it) => renderInputs(it) === renderInputs(release)) ?? (base.isGuessed ? undefined : namesakes[0]);
    return old && unclaimed.splice(unclaimed.indexOf(old), 1)[0];
  };
  return new Map([...head.releases].map(([key, release]) => [release, base.releases.get(key) ?? relabelled(release)]));
}

export function planReview(base: Side, head: Side): Plan {
  const plan: Plan = { pairs: [], redefined: [] };
  const differs = (old: Release, next: Release): boolean =>
    renderInputs(old) !== renderInputs(next) || base.charts.signature(old) !== head.charts.signature(next);
  const file = head.isGuessed ? undefined : head.configFile;
  const keepWatching = (old: Release): void => {
    if (hasChartIn(head, old) && differs(old, old))
      plan.pairs.push({ head: old, base: old, isTouched: true, isFormer: true });
  };

  const matches = predecessors(base, head);
  for (const [named, old] of matches) {
    const release = underPolicy(named, old);
    plan.pairs.push({ head: release, base: onBase(base, old ?? release), isTouched: !old || differs(old, release) });
    const { file: state, branch, repository } = named.deployed ?? {};
    const isStateGone = state !== undefined && !branch && !repository && !head.tree.file(state);
    if (isStateGone && (state !== old?.deployed?.file || base.tree.file(state)))
      plan.redefined.push({ release, definition: { change: "unreadable", file } });
    if (!old || old.entry === named.entry || (base.isGuessed && chartKey(old) === chartKey(named))) continue;
    plan.redefined.push({ release, definition: { change: "moved", file } });
    keepWatching(old);
  }

  const matched = new Set(matches.values());
  const added = [...matches].flatMap(([release, old]) => (old ? [] : release));
  for (const old of [...base.releases.values()].filter((release) => !matched.has(release))) {
    // One guess that gives way to another, or to a configuration for the same chart, drops nothing.
    const isHeir = (it: Release): boolean =>
      old.definedIn ? it.name === old.name && it.namespace === old.namespace : chartKey(it) === chartKey(old);
    if (base.isGuessed && added.some(isHeir)) continue;
    const isOnlyUnlisted = base.isGuessed && !head.isGuessed && hasChartIn(head, old);
    if (!head.fault && !isOnlyUnlisted) plan.redefined.push({ release: old, definition: { change: "dropped", file } });
    keepWatching(old);
  }
  return plan;
}
