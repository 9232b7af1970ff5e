// Each class of drift, with the rule that it is reported under and its words.

import type { RuleName } from "../config/repository.ts";
import { chartOnly, clusterOnly, differs } from "../rules/audit-only.ts";
import { envCollision } from "../rules/env-collision.ts";
import { envShadow } from "../rules/env-shadow.ts";
import { valuesNamed } from "../rules/model/lost-values.ts";
import { field, named, shown } from "../rules/model/wording.ts";
import { pendingDeletion } from "../rules/pending-deletion/rule.ts";
import type { Rule } from "../rules/rule.ts";
import type { Drift } from "./drift.ts";

interface DriftRule {
  rule: Rule;
  describe(drift: Drift): string;
}

const subjectOf = ({ object, path }: Drift): string =>
  path.length > 0 ? `${field(path)} of ${named(object)}` : named(object);

function causeOf({ cause, lost }: Drift): string {
  if (lost) return `it comes from the deployed ${valuesNamed(lost.paths)}`;
  return cause === "commit" ? "a commit is not deployed yet" : "it was edited in the cluster";
}

export const DRIFT_RULES: Record<Drift["class"], DriftRule> = {
  "pending-deletion": {
    rule: pendingDeletion,
    describe: (drift) => `${subjectOf(drift)} has left the chart, but is still deployed.`,
  },
  "cluster-only": {
    rule: clusterOnly,
    describe: (drift) =>
      drift.path.length > 0
        ? `${subjectOf(drift)} is ${shown(drift.live)} in the cluster, and not in the chart.`
        : `${subjectOf(drift)} is marked as this release's, but is in neither the chart nor the stored manifest.`,
  },
  "chart-only": {
    rule: chartOnly,
    describe(drift) {
      const fate = drift.cause === "commit" ? "was never deployed" : "was removed in the cluster";
      return `${subjectOf(drift)} is in the chart, but ${fate}.`;
    },
  },
  differs: {
    rule: differs,
    describe(drift) {
      const live = shown(drift.live);
      const chart = shown(drift.chart);
      const values = live === chart ? "differs from the chart" : `is ${live} in the cluster and ${chart} in the chart`;
      return `${subjectOf(drift)} ${values}: ${causeOf(drift)}.`;
    },
  },
};

/** What is wrong right now, and so is judged on the live objects. */
export const LIVE_RULES: readonly Rule[] = [envCollision, envShadow];

/** Every rule that an audit applies, in the order in which it shows their findings. */
export const AUDIT_RULE_NAMES: RuleName[] = [...LIVE_RULES, ...Object.values(DRIFT_RULES).map(({ rule }) => rule)].map(
  ({ name }) => name,
);
