import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { CONFIG_FILES } from "../config/repository.ts";
import { releaseTitle } from "../model/release.ts";
import { catalogAt } from "../releases/catalog.ts";
import { suggestedConfig } from "../releases/suggested-config.ts";
import type { Block } from "../report/blocks.ts";
import { limitedList } from "../report/sections.ts";
import { errorCode, InputError } from "../sources/errors.ts";
import { code, count } from "../text/phrases.ts";
import { withLocalRun } from "./local-run.ts";
import { print } from "./output.ts";
import { unfollowedIn, unfollowedItems } from "./releases.ts";

const MOST_LISTED = 20;

export async function initCommand({ repo }: { repo: string }): Promise<void> {
  const [file] = CONFIG_FILES;
  const blocks = await withLocalRun({ repo }, async (run, repository): Promise<Block[]> => {
    const catalog = await catalogAt(run, await repository.workingTree());
    const { configFile, releases, fault } = catalog;
    if (configFile) throw new InputError(`${code(configFile)} exists already`);
    if (fault || releases.size === 0) throw fault ?? new InputError("no chart or release was found in this repository");
    const path = join(repository.root, file);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, suggestedConfig(catalog), { flag: "wx" }).catch((error: unknown) => {
      throw new InputError(`${code(file)} cannot be written (${errorCode(error)})`);
    });
    const found = [...releases.values()].map(({ id }) => ({
      text: `${code(releaseTitle(id))} in ${code(id.namespace)}`,
    }));
    const room = { rows: MOST_LISTED, diffLines: 0, elsewhere: "`chart-drift releases`" };
    return [
      {
        type: "text",
        text: `Wrote ${code(file)} with ${count(releases.size, "release")}. Correct the guesses, and say where each is deployed.`,
      },
      limitedList([...found, ...unfollowedItems(unfollowedIn(catalog))], room),
    ];
  });
  await print("text", undefined, () => blocks);
}
