import { chartKey, type Release } from "../config/release.ts";
import type { Change } from "../rules/support/change.ts";
import type { Side } from "./side.ts";

/** One release on both sides. */
export interface Pair {
  /** Head's files under base's policy. */
  head: Release;
  /** Undefined for a release that base has no chart for. */
  base?: Release;
  isTouched: boolean;
}

export interface Plan {
  pairs: Pair[];
  redefined: Pick<Change, "release" | "definition">[];
}

const locations = (release: Release): string =>
  [chartKey(release), ...release.values.flatMap(({ file, inline }) => (inline ? [] : file))].join("\n");
const renderInputs = ({ chart, values, set, kubeVersion, apiVersions, helm }: Release): string =>
  JSON.stringify([chart, values.map(({ file, inline }) => inline ?? file), set, kubeVersion, apiVersions, helm]);

const hasChartIn = ({ tree }: Side, { chart }: Release): boolean =>
  typeof chart !== "string" || tree.find(chart) !== undefined;
const hasValuesIn = ({ tree }: Side, { values }: Release): boolean =>
  values.every(({ file, optional }) => optional || tree.find(file));

/** A pull request says where the files are, but not what they are checked against. */
function underPolicy(head: Release, base: Release | undefined): Release {
  if (!base) return { ...head, deployed: undefined };
  const { deployed, apply, deployer, env, group } = base;
  return { ...head, deployed, apply, deployer, env, group };
}

export function planReview(base: Side, head: Side): Plan {
  const plan: Plan = { pairs: [], redefined: [] };
  const differs = (old: Release, next: Release): boolean =>
    renderInputs(old) !== renderInputs(next) || base.charts.signature(old) !== head.charts.signature(next);
  const file = head.isGuessed ? undefined : head.configFile;

  for (const [key, named] of head.releases) {
    const old = base.releases.get(key);
    const release = underPolicy(named, old);
    // A release that is new in name may still have its chart, and some of its values, on base.
    const source = old ?? release;
    const earlier = hasChartIn(base, source)
      ? {
          ...source,
          values: source.values.map((layer) => ({ ...layer, optional: layer.optional || !base.tree.find(layer.file) })),
        }
      : undefined;
    plan.pairs.push({ head: release, base: earlier, isTouched: !old || differs(old, release) });
    if (!old || locations(old) === locations(release) || base.isGuessed) continue;
    plan.redefined.push({ release, definition: { change: "moved", file } });
    if (hasChartIn(head, old) && hasValuesIn(head, old) && differs(old, old))
      plan.pairs.push({ head: old, base: old, isTouched: true });
  }

  for (const [key, old] of base.releases) {
    if (head.releases.has(key)) continue;
    const remains = hasChartIn(head, old) && hasValuesIn(head, old);
    const hasHeir = [...head.releases].some(
      ([other, it]) => !base.releases.has(other) && it.name === old.name && it.namespace === old.namespace,
    );
    const isOnlyGuessedAnew = base.isGuessed && (old.definedIn ? hasHeir : remains || hasHeir);
    if (isOnlyGuessedAnew && !head.fault) continue;
    if (!head.fault) plan.redefined.push({ release: old, definition: { change: "dropped", file } });
    if (remains) plan.pairs.push({ head: old, base: old, isTouched: differs(old, old) });
  }
  return plan;
}
