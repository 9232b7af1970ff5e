import type { GitStore } from "./store.ts";

const data = (text: string): string => `data ${Buffer.byteLength(text)}\n${text}\n`;
const quoted = (path: string): string => `"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;

/** One commit for each set of texts, each on top of the one before. Gives their ids. */
export async function commitFiles(store: GitStore, trees: ReadonlyMap<string, string>[]): Promise<string[]> {
  const commands = trees.flatMap((files, index) => [
    `commit refs/heads/given\nmark :${index + 1}\ncommitter chart-drift <chart-drift@localhost> 0 +0000\n`,
    data("Given files"),
    "deleteall\n",
    ...[...files].map(([path, text]) => `M 100644 inline ${quoted(path)}\n${data(text)}`),
    `\nget-mark :${index + 1}\n`,
  ]);
  const output = await store.run(["fast-import", "--quiet"], { input: commands.join("") });
  return output.trim().split("\n");
}
