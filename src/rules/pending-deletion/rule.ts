import type { Rule } from "../rule.ts";
import { recreatedHooks } from "./hooks.ts";
import { deletedObjects } from "./objects.ts";
import { deletedParts } from "./parts.ts";
import { recreatedObjects, uninstalledObjects } from "./wholesale.ts";

export const pendingDeletion: Rule = {
  name: "pending-deletion",
  finds:
    "An object, data key, env entry, `envFrom` source, container, volume or port that the upgrade removes. Also a claim, volume or namespace that is a hook, and so is deleted before it is made again.",
  severity:
    "Notice if it is empty or replaced with no effect. Error if it holds data, is still required, also by another release, or goes although no diff shows it. Otherwise warning.",
  example: "A PersistentVolumeClaim's template is deleted.",
  remedy: "Keep it in the chart, annotate it `helm.sh/resource-policy: keep` first, or acknowledge the finding.",
  *check(scenario) {
    yield* deletedObjects(scenario);
    yield* deletedParts(scenario);
    yield* recreatedObjects(scenario);
    yield* recreatedHooks(scenario);
  },
  review: uninstalledObjects,
};
