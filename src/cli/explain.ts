import { explain } from "../explain/explain.ts";
import type { ExplainedLayer } from "../explain/layer.ts";
import type { Block, Item } from "../report/blocks.ts";
import type { Format } from "../report/formats.ts";
import { code } from "../text/phrases.ts";
import { withLocalRun } from "./local-run.ts";
import { print } from "./output.ts";
import type { ReleaseFlags } from "./release-flags.ts";

function layerItem({ what, file, lastCommit, wins, remark }: ExplainedLayer): Item {
  const place = file ? `, at ${code([file.path, file.line].filter(Boolean).join(":"))}` : "";
  return {
    label: wins ? "wins" : "overridden",
    text: `${what}${place}${lastCommit ? `, last changed in ${code(lastCommit)}` : ""}${remark ? ` (${remark})` : ""}`,
  };
}

export async function explainCommand(
  name: string,
  flags: ReleaseFlags & { head?: string; format: Format },
): Promise<void> {
  const explanations = await withLocalRun(flags, async (run, repository) =>
    explain(run, await (flags.head ? repository.commit(flags.head) : repository.workingTree()), name),
  );
  const blocks = explanations.flatMap(({ release, subject, layers, notChecked }): Block[] => [
    { type: "heading", text: `${subject} · ${code(release)}` },
    {
      type: "list",
      items: [...layers.map(layerItem), ...(notChecked ? [{ label: "not checked", text: notChecked }] : [])],
    },
  ]);
  await print(flags.format, { name, explanations }, () =>
    blocks.length > 0
      ? blocks
      : [{ type: "text", text: `No values file, and no source that could be read, sets ${code(name)}.` }],
  );
}
