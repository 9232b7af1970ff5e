// Deletions that no template shows: the whole release goes, or the deployer deletes in order to create.

import { HELM } from "../../model/deployers/helm.ts";
import { deployerOf } from "../../model/deployers/registry.ts";
import type { Release } from "../../model/release.ts";
import { hasChart } from "../../model/release.ts";
import { code, listed, sentences } from "../../text/phrases.ts";
import type { Change } from "../model/change.ts";
import { holderOf, neighboursNeeding, writerOf } from "../model/neighbours.ts";
import type { Scenario } from "../model/scenario.ts";
import { named } from "../model/wording.ts";
import type { Results } from "../rule.ts";
import { judgeMove } from "./moves.ts";
import { LOSSES } from "./objects.ts";

/** The annotation that keeps an object when its whole release goes. */
function markOnRemoval(release: Release): string | undefined {
  if (release.policy.deployer !== "argocd") return deployerOf(release).keep.annotation;
  return hasChart(release) ? HELM.keep.annotation : "argocd.argoproj.io/sync-options: Delete=false";
}

export function* uninstalledObjects(change: Change): Results {
  const { release, head, uninstalled = [] } = change;
  const name = code(release.id.name);
  const cause = head ? `when the deploy uninstalls ${name}, ahead of installing it anew` : `with the release ${name}`;
  const mark = markOnRemoval(release);
  for (const object of uninstalled) {
    const to = holderOf(change, object.id);
    // A StatefulSet that comes back finds its claims again.
    const comesBack = object.kind === "StatefulSet" && (to !== undefined || head?.rendered.has(object.id));
    const loss = comesBack ? undefined : LOSSES[object.kind];
    const users = to || writerOf(change, object.id) ? [] : neighboursNeeding(change, object);
    if (!loss && users.length === 0) continue;
    if (to) {
      yield judgeMove({ object, from: release, to, loss, users, mark });
      continue;
    }
    yield {
      object,
      severity: "error",
      statement: users.length > 0 ? ["uninstalled", loss, "required"] : ["uninstalled", loss],
      message: sentences(
        `${named(object)} is deleted ${cause}.`,
        loss,
        users.length > 0 && `It is still required by ${listed(users)}.`,
      ),
      remedy: mark
        ? `Keep the release, or annotate the object ${code(mark)} and deploy that first.`
        : "Keep the release.",
    };
  }
}

export function* recreatedObjects({ release, recreated, rendered }: Scenario): Results {
  const isArgo = release.policy.deployer === "argocd";
  const { title } = deployerOf(release);
  for (const object of rendered.values()) {
    // A StatefulSet that comes back finds its claims again.
    const loss = object.kind === "StatefulSet" ? undefined : LOSSES[object.kind];
    if (!loss || !recreated.has(object.id)) continue;
    yield {
      object,
      variant: "recreated",
      severity: "error",
      statement: ["recreated", loss],
      message: `${title} deletes ${named(object)} and creates it anew. ${loss}`,
      remedy: isArgo
        ? "Take `Force=true` out of its sync options, and deploy that first."
        : "Leave its immutable fields as they are, or deploy without `force`.",
    };
  }
}
