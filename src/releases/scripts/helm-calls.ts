// Gathers the calls of Helm that deploy, and what a run does ahead of them.

import type { ScriptFiles } from "./files.ts";
import type { HelmCommand } from "./helm-command.ts";
import { parseHelmCommand, releaseAddress } from "./helm-command.ts";
import { keepWithin } from "./limits.ts";
import { soleUnknown, withFallbacks } from "./unknowns.ts";
import type { World } from "./world.ts";
import { withAssumptions } from "./world.ts";

/** What a run is known by, such as its job and the entries of its matrix cell. */
export type Labels = Record<string, string>;

export interface HelmCall {
  command: HelmCommand;
  world: World;
  /** The files that lead to the call; the last one holds it. */
  lineage: string[];
  /** The committed files that its run has read. */
  inputs: string[];
  labels: Labels;
}

export function isHelm(word: string): boolean {
  return /(^|\/)helm[34]?$/.test(withFallbacks(word)) || /^HELM(_BIN|_CMD)?$/i.test(soleUnknown(word)?.name ?? "");
}

function startsTestCluster(words: string[]): boolean {
  if (/^(echo|printf)$/.test(words[0] ?? "")) return false;
  // A word with a space in it is a message.
  const command = words.map((word) => soleUnknown(word)?.name ?? word.replace(/\s/g, "_")).join(" ");
  return /\b(kind|k3d) (create cluster|cluster create)|\bminikube start/i.test(command);
}

export class HelmCalls {
  readonly all: HelmCall[] = [];
  readonly #files: ScriptFiles;
  #labels: Labels = {};
  /** What was assumed wherever the present run started a throwaway cluster. */
  #testClusters: World["assumed"][] = [];

  constructor(files: ScriptFiles) {
    this.#files = files;
  }

  /** A run is a script that nothing calls, a job in one cell of its matrix, or a goal of a Makefile. */
  startRun(labels: Labels = {}): void {
    this.#labels = labels;
    this.#testClusters = [];
    this.#files.startRun();
  }

  noteTestCluster(words: string[], { assumed }: World): void {
    if (startsTestCluster(words)) this.#testClusters.push(assumed);
  }

  /** What is installed into a throwaway cluster is a test, not a deploy. */
  isTest({ assumed }: World): boolean {
    return this.#testClusters.some((then) => Object.entries(then).every(([name, value]) => assumed[name] === value));
  }

  /** The world after Helm has run with these arguments. */
  note(args: string[], stdin: string | undefined, world: World, lineage: string[]): World {
    const [group, verb, alias, url] = args.filter((word) => !word.startsWith("-"));
    if (group === "repo" && verb === "add" && alias && url) {
      return { ...world, repositories: { ...world.repositories, [alias]: url } };
    }
    if (/^dep(endency|endencies)?$/.test(group ?? "") && /^(build|up|update)$/.test(verb ?? "")) {
      return { ...world, dependencies: verb === "build" ? "builds" : "updates" };
    }
    const command = parseHelmCommand(args.map((word) => withAssumptions(world, word)));
    if (!command || this.isTest(world)) return world;
    if (command.verb === "uninstall") {
      const removed = command.operands.map((name) => releaseAddress(name, command, world));
      return { ...world, uninstalled: [...new Set([...world.uninstalled, ...removed])] };
    }
    this.all.push({
      command: { ...command, stdin },
      world,
      lineage: [...new Set(lineage)],
      inputs: [...this.#files.inputs],
      labels: this.#labels,
    });
    keepWithin("calls", this.all.length);
    return world;
  }
}
