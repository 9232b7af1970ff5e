// The audit finds and words these itself, in src/audit/.
import type { RuleDescription } from "./rule.ts";

export const clusterOnly: RuleDescription = {
  name: "cluster-only",
  finds: "Audit only: what is live, and was never in the chart or the stored release.",
  severity: "Warning; notice if a controller wrote it.",
  example: "`kubectl patch` added a key to the release's ConfigMap.",
  remedy: "Remove it from the cluster, or add it to the chart.",
};

export const chartOnly: RuleDescription = {
  name: "chart-only",
  finds: "Audit only: what is rendered and not live.",
  severity: "Warning.",
  example: "A ConfigMap was merged and never deployed, or was deleted by hand.",
  remedy: "Deploy, or remove it from the chart.",
};

export const differs: RuleDescription = {
  name: "differs",
  finds:
    "Audit only: a field whose live value is not the chart's, through an undeployed commit or an edit in the cluster.",
  severity: "Warning; notice if a controller wrote it.",
  example: "`kubectl set image` changed an image that the chart pins.",
  remedy: "Deploy, or put the live value in the chart.",
};

export const AUDIT_ONLY: readonly RuleDescription[] = [clusterOnly, chartOnly, differs];
