// Helm is often run by hand, with a command that only a README, or a comment in the values file, gives.

import { posix } from "node:path";
import type { Release } from "../model/release.ts";
import { valuesFilesOf } from "../model/release.ts";
import { searchTree } from "../sources/git/search.ts";
import { cleanPath } from "../sources/git/tree.ts";
import { foldersOf } from "../suspects/file-kinds.ts";
import { smallTexts } from "../suspects/library.ts";
import type { ExtractionContext } from "./extractor.ts";

const NOTES = ["*.md", "*.txt", "*.adoc", "*.rst", "*README"];
const MOST_NOTES = 20;
/** It starts its line, a comment, a prompt or a span of code, or follows another command. */
const COMMAND = /(?:^[ \t#>$]*(?:sudo )?|`|&& )(helm +(?:repo +add|install|upgrade) [^`\n]*)/gm;

function commandsIn(text: string): string[] {
  const joined = text.replaceAll("\r\n", "\n").replace(/\\[ \t]*\n[ \t#>]*/g, " ");
  // What the reader is to fill in, the deploy supplies.
  const asVariable = (placeholder: string): string => `\${${placeholder.replace(/\W/g, "_")}}`;
  return [...joined.matchAll(COMMAND)].map(([, command = ""]) => command.replace(/<\w[\w -]*>/g, asVariable));
}

/** A chart's own README tells strangers how to install it. */
async function textsHolding(
  { tree }: ExtractionContext,
  word: string,
  pathspecs: string[],
): Promise<Map<string, string>> {
  const found = await searchTree(tree, [word], pathspecs);
  const own = found.filter(({ path }) => !foldersOf(tree).chartAround(path));
  return smallTexts(tree, own.slice(0, MOST_NOTES));
}

function asGuess(release: Release, note: string): Release {
  const definition = { isGuessed: true, lineage: [note] };
  return { ...release, source: { ...release.source, definition } };
}

/** The releases of the commands that give Helm this file. */
export async function documentedReleases(context: ExtractionContext, values: string): Promise<Release[]> {
  if (!context.tree.file(values)) return [];
  const name = posix.basename(values);
  const notes = [...(await textsHolding(context, name, [...NOTES, `:(literal)${values}`]))]
    .map(([path, text]) => ({ path, commands: commandsIn(text) }))
    .filter(({ commands }) => commands.some((command) => command.includes(name)));
  if (notes.length === 0) return [];

  const { releasesOfCommands } = await import("./scripts/interpret.ts");
  const adding = await textsHolding(context, "helm repo add", [...NOTES, "*.sh"]);
  const addsRepository = (command: string): boolean => /^helm +repo /.test(command);
  const added = [...adding.values()].flatMap(commandsIn).filter(addsRepository);
  const releases: Release[] = [];
  for (const { path, commands } of notes) {
    const repositories = [...added, ...commands.filter(addsRepository)];
    const lines = [...repositories, ...commands.filter((command) => command.includes(name))];
    const runIn = async (folder: string): Promise<Release[]> =>
      (await releasesOfCommands(context, lines, path, folder)).filter((it) =>
        valuesFilesOf(it.source).includes(values),
      );
    const beside = await runIn(cleanPath(path, ".."));
    releases.push(...(beside.length > 0 ? beside : await runIn("")).map((release) => asGuess(release, path)));
  }
  return releases;
}
