import type { Deferral } from "../model/obstacles.ts";
import { heldBackChanges } from "./model/held-back.ts";
import type { Observation, Rule } from "./rule.ts";

export const notDeployed: Rule = {
  name: "not-deployed",
  finds:
    "A change that will not reach the cluster yet: a suspended release, a chart from git whose version stays, a set that only creates.",
  severity: "Warning; notice where it was so before.",
  example: "A HelmRelease gets `suspend: true`.",
  remedy: "Check that the change is meant to wait.",
  check: heldBackChanges,
};

export function observeDeferral({ file, line, reason, remedy }: Deferral, isNew: boolean): Observation {
  return {
    severity: isNew ? "warning" : "notice",
    statement: [reason],
    message: `${reason}.`,
    remedy: remedy ?? notDeployed.remedy,
    file: { path: file, line },
  };
}
