// What is merged and not yet deployed, and so goes out with this change.

import type { KubeObject } from "../kube/object.ts";
import { titleOf } from "../kube/object.ts";
import { withNamedStandIns } from "../model/stand-in.ts";
import type { MergedCommit } from "../pipeline/merged-commits.ts";
import { closestOf, distancesFrom, mergedCommits } from "../pipeline/merged-commits.ts";
import type { PredictedRelease } from "../pipeline/prepare.ts";
import type { Run } from "../pipeline/run.ts";
import type { AlsoShips, Effects } from "../report/report.ts";
import type { Scenario } from "../rules/model/scenario.ts";
import { asInputFault } from "../sources/errors.ts";
import type { Tree } from "../sources/git/tree.ts";
import type { StoredRelease } from "../sources/state.ts";
import { effectsOf, NO_EFFECTS } from "./effects.ts";

function pullNamedIn(subject: string): number | undefined {
  const [, merged, squashed] = /^Merge pull request #(\d+)|\(#(\d+)\)$/.exec(subject) ?? [];
  return Number(merged ?? squashed) || undefined;
}

/** A commit that changes the release's files and none of its objects ships nothing. */
function waitingAmong(commits: MergedCommit[]): AlsoShips["commits"] {
  const deployed = closestOf(commits);
  return commits
    .slice(0, deployed ? commits.indexOf(deployed) : 0)
    .filter(({ digest }, index) => digest !== commits[index + 1]?.digest)
    .map(({ commit, subject }) => ({ commit, subject, pull: pullNamedIn(subject) }));
}

/** The deploy of base also undoes edits by hand, which nobody has merged. */
function mergedEffects(baseline: Scenario, rendered: KubeObject[], stored: StoredRelease): Effects | undefined {
  const all = effectsOf(baseline, rendered);
  if (all.created.length + all.changed.length + all.deleted.length === 0) return undefined;
  const proposed = [...baseline.rendered.values()];
  const differing = distancesFrom(stored, proposed);
  const objects = [...stored.objects, ...proposed].filter(({ id }) => differing.has(id));
  const titles = new Set(objects.map((object) => withNamedStandIns(titleOf(object))));
  const merged = (some: string[]): string[] => some.filter((title) => titles.has(title));
  const effects = {
    ...NO_EFFECTS,
    restarts: all.restarts.filter(({ workload, certain }) => certain && titles.has(workload)),
    stopped: merged(all.stopped),
    created: merged(all.created),
    changed: merged(all.changed),
    deleted: merged(all.deleted),
  };
  return effects.created.length + effects.changed.length + effects.deleted.length > 0 ? effects : undefined;
}

/** `tree` is base's. */
export async function alsoShipsOf(run: Run, predicted: PredictedRelease, tree: Tree): Promise<AlsoShips | undefined> {
  const { base: output, context, manifests } = predicted;
  const { baseline } = predicted.scenario;
  const { stored } = predicted.state;
  if (!output || !baseline || !stored) return undefined;
  const effects = mergedEffects(baseline, manifests.base.objects, stored);
  if (!effects) return undefined;
  // The effects stand without the history, so a fault there must not fail the review.
  const commits = await mergedCommits(run, { side: { release: output.release, tree }, output, stored, context }).catch(
    (error: unknown) => {
      asInputFault(error);
      return [];
    },
  );
  return { commits: waitingAmong(commits), effects };
}
