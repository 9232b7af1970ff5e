import type { DefinitionRefusal } from "../model/obstacles.ts";
import type { Observation, Rule } from "./rule.ts";

export const definitionRefused: Rule = {
  name: "definition-refused",
  finds:
    "A definition that Argo CD, Flux, Kustomize or helmfile will refuse, so that what it holds stops being deployed.",
  severity: "Error if certain, else warning.",
  example: "A helmfile release has the key `valeus`, which helmfile does not know.",
  remedy: "Correct the definition.",
};

export function observeRefusal({ file, line, reason, remedy, isCertain }: DefinitionRefusal): Observation {
  return {
    severity: isCertain ? "error" : "warning",
    atDeploy: isCertain ? "fails" : undefined,
    statement: [reason],
    message: `${reason}.`,
    remedy: remedy ?? definitionRefused.remedy,
    file: { path: file, line },
  };
}
