import { applicationOf, chartKey, groupOfRelease, type Release, releaseKey, releaseTitle } from "../config/release.ts";
import { groupBy } from "../kube/json.ts";
import { indexById } from "../kube/object.ts";
import type { NotChecked } from "../report/report.ts";
import { RULES } from "../rules/registry.ts";
import type { Variant } from "../rules/support/change.ts";
import { appliesTo } from "../rules/support/intent.ts";
import { comparableChanges } from "../rules/support/variants.ts";
import { code } from "../text/phrases.ts";
import type { Run } from "./engine.ts";
import { type Judged, toFinding } from "./findings.ts";
import type { Pair } from "./plan.ts";
import { problemFrom, scopeOf } from "./problems.ts";
import type { ReleaseReview } from "./release-review.ts";
import { renderRelease } from "./render.ts";
import { settle } from "./settle.ts";
import type { Sides } from "./sides.ts";

const fleetKey = (release: Release): string => `${chartKey(release)}\n${applicationOf(release)}`;

function variantOf({ change, base, head }: ReleaseReview): Variant[] {
  if (!change.head?.baseline || !base || !head) return [];
  const isChanged = ({ content, path }: (typeof head.request.values)[number]): boolean =>
    !base.request.values.some((old) => old.path === path && old.content.equals(content));
  const changedFiles = head.request.values.filter(isChanged).map(({ path }) => path);
  return [{ release: change.release, base: change.head.baseline.rendered, head: change.head.rendered, changedFiles }];
}

/** Compares each reviewed application with its other environments, which are rendered only if that could show something. */
export async function compareFleets(
  run: Run,
  sides: Sides,
  reviews: ReleaseReview[],
  pairs: Pair[],
): Promise<{ judged: Judged[]; notChecked: NotChecked[] }> {
  const { intent, rules } = sides.policy.config;
  const judged: Judged[] = [];
  const notChecked: NotChecked[] = [];
  if (rules["variant-drift"] === "off") return { judged, notChecked };
  const untouched = groupBy(
    pairs.filter(({ isTouched }) => !isTouched).map(({ head }) => head),
    fleetKey,
  );
  for (const [key, members] of groupBy(reviews, ({ change }) => fleetKey(change.release))) {
    const variants = members.flatMap(variantOf);
    const mayDiverge = (variant: Variant): boolean =>
      intent.some((it) => it.same && appliesTo(it, variant.release)) || comparableChanges(variant).length > 0;
    const others = untouched.get(key) ?? [];
    if (variants.length + others.length < 2 || !variants.some(mayDiverge)) continue;
    const groups = new Set(variants.map(({ release }) => groupOfRelease(release)));
    const nearestFirst = others.toSorted(
      (a, b) => Number(groups.has(groupOfRelease(b))) - Number(groups.has(groupOfRelease(a))),
    );
    const { peerRenders } = run.engine.limits;
    const skip = (release: Release, reason: string): [] => {
      notChecked.push({
        ...scopeOf(members[0].change.release),
        what: `the comparison with ${code(releaseTitle(release))}`,
        reason,
      });
      return [];
    };
    const peers = nearestFirst.map(async (release, index): Promise<Variant[]> => {
      if (index >= peerRenders)
        return skip(release, `only ${peerRenders} untouched environments are rendered (peerRenders)`);
      try {
        const objects = indexById(
          settle(await renderRelease(run, sides.head.tree, release, members[0].context), new Map()).objects,
        );
        return [{ release, base: objects, head: objects, changedFiles: [] }];
      } catch (error) {
        return skip(release, problemFrom(error).message);
      }
    });
    const fleet = { variants: [...variants, ...(await Promise.all(peers)).flat()], intent };
    for (const rule of RULES) {
      for (const found of rule.compare?.(fleet) ?? []) {
        const { change, head } =
          members.find((member) => releaseKey(member.change.release) === found.releaseKey) ?? members[0];
        const file = variants.find(({ release }) => release === change.release)?.changedFiles.at(-1);
        judged.push(
          toFinding(
            rule,
            { ...found, file: file ? { path: file } : undefined },
            "introduced",
            change.release,
            head?.request,
          ),
        );
      }
    }
  }
  return { judged, notChecked };
}
