import * as z from "zod";
import { repositoryConfigSchema } from "../src/config/repository.ts";
import { markdownOf } from "../src/report/markdown.ts";
import { ruleReference } from "../src/report/rule-reference.ts";

const INTRODUCTION = `# Rules

<!-- Written by \`npm run generate:docs\` from src/rules/registry.ts. -->

Only an introduced error fails the check. [Configuration](configuration.md#rules-and-ignore) can change a severity or
ignore a finding. \`chart-drift rules\` prints this list.

`;

/** Files that come from the code, by path. A test fails when one is out of date. */
export const GENERATED: Record<string, string> = {
  "docs/rules.md": INTRODUCTION + markdownOf(ruleReference()).replaceAll(/^###/gm, "##"),
  "chart-drift.schema.json": `${JSON.stringify(z.toJSONSchema(repositoryConfigSchema, { io: "input" }), null, 2)}\n`,
};
