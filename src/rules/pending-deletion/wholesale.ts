// Deletions that no template shows: the whole release goes, or the deployer deletes in order to create.

import { deployerOf } from "../../model/deployers/registry.ts";
import { code } from "../../text/phrases.ts";
import type { Change } from "../model/change.ts";
import type { Scenario } from "../model/scenario.ts";
import { named } from "../model/wording.ts";
import type { Results } from "../rule.ts";
import { LOSSES } from "./objects.ts";

export function* uninstalledObjects({ release, head, uninstalled = [] }: Change): Results {
  const name = code(release.id.name);
  const cause = head ? `when the deploy uninstalls ${name}, ahead of installing it anew` : `with the release ${name}`;
  for (const object of uninstalled) {
    // A StatefulSet that comes back finds its claims again.
    const comesBack = object.kind === "StatefulSet" && head?.rendered.has(object.id);
    const loss = LOSSES[object.kind];
    if (!loss || comesBack) continue;
    yield {
      object,
      severity: "error",
      statement: ["uninstalled", loss],
      message: `${named(object)} is deleted ${cause}. ${loss}`,
      remedy: `Keep the release, or annotate the object ${code("helm.sh/resource-policy: keep")} and deploy that first.`,
    };
  }
}

export function* recreatedObjects({ release, before, rendered }: Scenario): Results {
  const { merge, title } = deployerOf(release);
  for (const object of rendered.values()) {
    // A StatefulSet that comes back finds its claims again.
    const loss = object.kind === "StatefulSet" ? undefined : LOSSES[object.kind];
    if (!loss || !before.has(object.id) || !merge.recreates(object, release.source.options)) continue;
    yield {
      object,
      variant: "recreated",
      severity: "error",
      statement: ["recreated", loss],
      message: `${title} deletes ${named(object)} and creates it anew. ${loss}`,
      remedy: "Take `Force=true` out of its sync options.",
    };
  }
}
