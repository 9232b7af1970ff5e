import { appendFile } from "node:fs/promises";
import type { Block } from "../report/blocks.ts";
import type { Conclusion } from "../report/report.ts";
import { InputError } from "../sources/errors.ts";

/** Writes the summary and the output of a step of GitHub Actions. */
export async function reportToJob(conclusion: Conclusion, layout: () => Block[]): Promise<void> {
  const { GITHUB_STEP_SUMMARY: summary, GITHUB_OUTPUT: output } = process.env;
  if (!summary || !output) throw new InputError("--job-summary needs GITHUB_STEP_SUMMARY and GITHUB_OUTPUT");
  const { markdownOf } = await import("../report/markdown.ts");
  await appendFile(summary, markdownOf(layout()));
  await appendFile(output, `conclusion=${conclusion}\n`);
}
