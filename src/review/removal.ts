// A release that its deployer no longer finds in the repository.

import type { KubeObject } from "../kube/object.ts";
import { titleOf } from "../kube/object.ts";
import { deployerOf } from "../model/deployers/registry.ts";
import type { Release } from "../model/release.ts";
import type { Unchecked } from "../model/unchecked.ts";
import type { PreparedRelease } from "../pipeline/prepare.ts";
import { prepareRelease } from "../pipeline/prepare.ts";
import { problemFrom } from "../pipeline/problems.ts";
import type { Run } from "../pipeline/run.ts";
import { notConsulted } from "../pipeline/state.ts";
import { summaryOf } from "../pipeline/summary.ts";
import type { Redefined } from "../releases/pairing.ts";
import type { Change, Handover } from "../rules/model/change.ts";
import type { Neighbour } from "../rules/model/neighbours.ts";
import { holderOf } from "../rules/model/neighbours.ts";
import { asInputFault, describeInputFault } from "../sources/errors.ts";
import type { Comparison } from "./comparison.ts";
import { diffOf } from "./diff/changes.ts";
import { NO_EFFECTS } from "./effects.ts";
import type { NeighbourFinder } from "./neighbours/finder.ts";
import { questionOfLoss } from "./neighbours/questions.ts";
import { uninstalledBy } from "./reinstall.ts";
import type { ReleaseReview } from "./release-review.ts";
import { verdictOn } from "./release-review.ts";

async function deployedObjects(
  run: Run,
  { base, policy, fetchChart }: Comparison,
  release: Release,
): Promise<PreparedRelease> {
  const stored = run.mayReadState ? release.policy.stored : undefined;
  const head = { release: { ...release, policy: { ...release.policy, stored } }, tree: base.tree };
  return prepareRelease(run, { purpose: "explain", head, base: head, policy, fetchChart });
}

const UNPREDICTED = {
  kept: "its objects stay in the cluster, with nothing to manage them",
  unknown: "nothing here says whether its objects are deleted",
};

function handoverOf(owned: KubeObject[], neighbours: Neighbour[]): Handover | undefined {
  const heirs = owned.flatMap(({ id }) => holderOf({ neighbours }, id) ?? []);
  if (heirs.length === 0) return undefined;
  return { to: [...new Set(heirs)], amount: heirs.length, isAll: heirs.length === owned.length };
}

export async function reviewRemoval(
  run: Run,
  comparison: Comparison,
  { release, definition }: Redefined,
  finder: NeighbourFinder,
): Promise<ReleaseReview> {
  const unpredicted = (reason: string, moved?: Handover): ReleaseReview => {
    const isSettled = moved?.isAll && definition.fate === "kept";
    const unchecked: Unchecked[] = isSettled
      ? []
      : [{ what: "what goes with the release", reason, rulesOutSuccess: true }];
    const change: Change = { release, definition, moved };
    return { ...verdictOn(change, unchecked), summary: summaryOf(release, notConsulted(reason)), problems: [] };
  };
  const whyUnpredicted = definition.fate === "deleted" ? undefined : UNPREDICTED[definition.fate ?? "unknown"];
  if (whyUnpredicted && !finder.hasTouchedAround(release)) return unpredicted(whyUnpredicted);
  const prepared = await deployedObjects(run, comparison, release).catch(asInputFault);
  if (prepared instanceof Error) return unpredicted(whyUnpredicted ?? describeInputFault(prepared));
  if (prepared.outcome !== "predicted") return unpredicted(whyUnpredicted ?? "base does not render");

  const { keep } = deployerOf(release);
  const uninstalled = uninstalledBy(prepared.scenario);
  const owned = [...prepared.scenario.deployed.stored.values()];
  const questions = whyUnpredicted
    ? owned.map((about) => ({ about, isOnlyOfMove: true }))
    : uninstalled.map(questionOfLoss);
  const { neighbours, unchecked } = await finder.around(release, questions);
  const moved = handoverOf(owned, neighbours);
  if (whyUnpredicted) return unpredicted(whyUnpredicted, moved);
  const change: Change = { release, definition, uninstalled, neighbours, moved };
  const rendered = prepared.manifests.base.objects.filter((object) => !keep.survivesRemoval(object));
  return {
    ...verdictOn(change, [...prepared.state.caveats, ...unchecked]),
    summary: {
      ...summaryOf(release, prepared.state),
      effects: { ...NO_EFFECTS, deleted: uninstalled.map(titleOf) },
      ...diffOf(rendered, [], run.audience, comparison.policy.config.diff),
    },
    problems: prepared.faults.map((fault) => problemFrom(fault, release)),
  };
}
