import { formatPath } from "../../kube/path.ts";
import type { Observation, Rule } from "../rule.ts";
import { brokenIntents, untiedFields } from "./intent.ts";
import { brokenSameness, divergences } from "./variants.ts";

const placeOf = ({ object, path = [] }: Pick<Observation, "object" | "path">): string =>
  `${object?.kind}/${object?.name} ${formatPath(path)}`;

export const variantDrift: Rule = {
  name: "variant-drift",
  finds:
    "Environments of one application that agreed on a rendered field and no longer do, or a declared intent that is broken.",
  severity:
    "Warning within a group, one notice across groups, and error for an intent. Images, fields that differed before, and objects that only some environments have stay quiet.",
  example: "A setting changes in `prod-eu` and `prod-us`, but not in `prod-asia`.",
  remedy: "Make the same change everywhere, or ignore the difference with a reason.",
  check: brokenIntents,
  review: ({ head }) => (head?.baseline ? untiedFields(head, head.baseline) : []),
  compare(fleet) {
    const breaches = [...brokenSameness(fleet)];
    const covered = new Set(breaches.map(placeOf));
    return [...breaches, ...divergences(fleet, (place) => covered.has(placeOf(place)))];
  },
};
