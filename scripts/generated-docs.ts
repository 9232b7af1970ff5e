import * as z from "zod";
import { repositoryConfigSchema } from "../src/config/repository.ts";
import { RULES } from "../src/rules/registry.ts";

const RULES_PAGE = `# Rules

<!-- Written by \`npm run generate:docs\` from src/rules/registry.ts. -->

\`chart-drift rules\` gives all that each finds, with its remedy. Only an introduced error fails the check.
[Configuration](configuration.md#rules-and-ignore) can change a severity or ignore a finding.

| Rule | For example | Severity |
| --- | --- | --- |
${RULES.map(({ name, example, severity }) => `| \`${name}\` | ${example} | ${severity} |`).join("\n")}
`;

/** Files that come from the code, by path. A test fails when one is out of date. */
export const GENERATED: Record<string, string> = {
  "docs/rules.md": RULES_PAGE,
  "chart-drift.schema.json": `${JSON.stringify(z.toJSONSchema(repositoryConfigSchema, { io: "input" }), null, 2)}\n`,
};
