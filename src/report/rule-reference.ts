import { RULES } from "../rules/registry.ts";
import { code } from "../text/phrases.ts";
import type { Block } from "./blocks.ts";

export function ruleReference(): Block[] {
  return RULES.flatMap(({ name, finds, severity, example, remedy }): Block[] => [
    { type: "heading", text: code(name) },
    { type: "text", text: finds },
    {
      type: "list",
      items: [
        { label: "Severity", text: severity },
        { label: "Example", text: example },
        { label: "Remedy", text: remedy },
      ],
    },
  ]);
}
