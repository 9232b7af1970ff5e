// A release that its deployer no longer finds in the repository.

import { titleOf } from "../kube/object.ts";
import { deployerOf } from "../model/deployers/registry.ts";
import type { Release } from "../model/release.ts";
import type { PreparedRelease } from "../pipeline/prepare.ts";
import { prepareRelease } from "../pipeline/prepare.ts";
import { problemFrom } from "../pipeline/problems.ts";
import type { Run } from "../pipeline/run.ts";
import { notConsulted } from "../pipeline/state.ts";
import { summaryOf } from "../pipeline/summary.ts";
import type { Redefined } from "../releases/pairing.ts";
import { asInputFault, describeInputFault } from "../sources/errors.ts";
import type { Comparison } from "./comparison.ts";
import { diffOf } from "./diff/changes.ts";
import { NO_EFFECTS } from "./effects.ts";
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

export async function reviewRemoval(
  run: Run,
  comparison: Comparison,
  { release, definition }: Redefined,
): Promise<ReleaseReview> {
  const unpredicted = (reason: string): ReleaseReview => ({
    ...verdictOn({ release, definition }, [{ what: "what goes with the release", reason, rulesOutSuccess: true }]),
    summary: summaryOf(release, notConsulted(reason)),
    problems: [],
  });
  if (definition.fate === "kept") return unpredicted("its objects stay in the cluster, with nothing to manage them");
  if (definition.fate !== "deleted") return unpredicted("nothing here says whether its objects are deleted");
  const prepared = await deployedObjects(run, comparison, release).catch(asInputFault);
  if (prepared instanceof Error) return unpredicted(describeInputFault(prepared));
  if (prepared.outcome !== "predicted") return unpredicted("base does not render");

  const { keep } = deployerOf(release);
  const uninstalled = uninstalledBy(prepared.scenario);
  const rendered = prepared.manifests.base.objects.filter((object) => !keep.survivesRemoval(object));
  return {
    ...verdictOn({ release, definition, uninstalled }, prepared.state.caveats),
    summary: {
      ...summaryOf(release, prepared.state),
      effects: { ...NO_EFFECTS, deleted: uninstalled.map(titleOf) },
      ...diffOf(rendered, [], run.audience, comparison.policy.config.diff),
    },
    problems: prepared.faults.map((fault) => problemFrom(fault, release)),
  };
}
