import type { Rule } from "./rule.ts";
import { deletedObjects } from "./support/deleted-objects.ts";
import { deletedParts } from "./support/deleted-parts.ts";
import { field, named } from "./support/wording.ts";

export const pendingDeletion: Rule = {
  name: "pending-deletion",
  finds: "An object, data key, env entry, `envFrom` source, container, volume or port that the upgrade removes.",
  severity:
    "Notice if it is empty or replaced with no effect. Error if it holds data, is still required, or goes although no diff shows it. Otherwise warning.",
  example: "A PersistentVolumeClaim's template is deleted.",
  remedy: "Keep it in the chart, annotate it `helm.sh/resource-policy: keep` first, or acknowledge the finding.",
  *check(scenario) {
    yield* deletedObjects(scenario);
    yield* deletedParts(scenario);
  },
  describe: ({ object, path }) => `${field(path)} of ${named(object)} has left the chart, but is still deployed.`,
};
