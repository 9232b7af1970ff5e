// Gives the shell the recipes of each goal of a Makefile, once for each way in which its conditions may fall.

import { cleanPath } from "../../sources/git/tree.ts";
import { worldsNaming } from "./enumerate.ts";
import { keepWithin } from "./limits.ts";
import type { MakeAssignment, MakeLine, Target } from "./make-syntax.ts";
import { Makefile } from "./make-syntax.ts";
import type { MakeScope } from "./make-variables.ts";
import { expandMake, isRead, Undecided } from "./make-variables.ts";
import type { Shell } from "./shell.ts";
import { markUnknown, repositoryPath } from "./unknowns.ts";
import { inNewShell, withEnvironment } from "./variables.ts";
import type { World } from "./world.ts";
import { distinctWorlds, newWorld, surelyUninstalled } from "./world.ts";

/** A target, as one goal makes it. */
interface Made extends Target {
  name: string;
}

/** What one shell is given. */
interface RecipeLine {
  text: string;
  file: string;
  environment: World["variables"];
}

function inEachWorld<Result>(start: World, work: (world: World) => Result): [World, Result][] {
  const results: [World, Result][] = [];
  const open = [start];
  for (let world = open.shift(); world; world = open.shift()) {
    try {
      results.push([world, work(world)]);
    } catch (error) {
      if (!(error instanceof Undecided)) throw error;
      open.unshift(...error.worlds);
    }
    keepWithin("branches", results.length + open.length);
  }
  return results;
}

export class Make {
  readonly #shell: Shell;
  readonly #path: string;
  #steps = 0;

  constructor(shell: Shell, path: string) {
    this.#shell = shell;
    this.#path = path;
  }

  run(text: string): void {
    const read = (world: World): Makefile => {
      const makefile = new Makefile((line, soFar) => this.#included(line, this.#scope(soFar, world)));
      makefile.read(this.#path, text);
      return makefile;
    };
    for (const [world, makefile] of inEachWorld(newWorld(cleanPath(this.#path, "..")), read)) {
      for (const file of makefile.files) if (file !== this.#path) this.#shell.called.add(file);
      const targets = [...makefile.targets].filter(([name]) => !name.startsWith("."));
      const needed = new Set(targets.flatMap(([, { prerequisites }]) => prerequisites));
      for (const [goal] of targets) if (!needed.has(goal)) this.#runGoal(goal, makefile, world);
    }
  }

  #countStep(): void {
    keepWithin("steps", ++this.#steps);
  }

  #scope(makefile: Makefile, world: World): MakeScope {
    const start = { ofTarget: [], automatic: {}, before: Number.POSITIVE_INFINITY, branches: true, depth: 0 };
    return { ...start, makefile, world, files: this.#shell.files, countStep: () => this.#countStep() };
  }

  #included({ text, guards }: MakeLine, scope: MakeScope): Map<string, string> {
    const { world, files } = scope;
    const texts = new Map<string, string>();
    if (!isRead(guards, scope)) return texts;
    for (const word of expandMake(text, scope).split(/\s+/)) {
      const path = repositoryPath(world.folder, word);
      if (path === undefined) continue;
      const worlds = worldsNaming(word, world.folder, world, files.tree);
      if (worlds.length > 0) throw new Undecided(worlds);
      for (const file of path.includes("*") ? files.matching(path).map((it) => it.path) : [path]) {
        if (files.tree.file(file)) texts.set(file, files.read(file) ?? "");
      }
    }
    return texts;
  }

  /** The goal's prerequisites, however indirect, and then the goal. Each has the variables of those that need it. */
  #inOrder(goal: string, { targets }: Makefile): Made[] {
    const ordered: Made[] = [];
    const seen = new Set<string>();
    const waiting: { made: Made; next: number }[] = [];
    const enter = (name: string, inherited: MakeAssignment[]): void => {
      const target = targets.get(name);
      if (!target || seen.has(name)) return;
      seen.add(name);
      const assignments = inherited.concat(target.assignments);
      keepWithin("variables", assignments.length);
      waiting.push({ made: { ...target, name, assignments }, next: 0 });
    };
    enter(goal, []);
    for (let last = waiting.at(-1); last; last = waiting.at(-1)) {
      this.#countStep();
      const name = last.made.prerequisites[last.next++];
      if (name !== undefined) enter(name, last.made.assignments);
      else {
        ordered.push(last.made);
        waiting.pop();
      }
    }
    return ordered;
  }

  /** The line, and all that its variables may stand for. */
  #reachOf(text: string, { makefile, ofTarget }: MakeScope): string {
    const texts = new Set([text]);
    for (const reached of texts) {
      for (const [, name = ""] of reached.matchAll(/\$[({](?:call +)?([\w.-]+)/g)) {
        this.#countStep();
        for (const it of makefile.variables.get(name) ?? []) texts.add(it.text);
        for (const it of ofTarget) if (it.name === name) texts.add(it.text);
      }
    }
    return [...texts].join("\n");
  }

  #environment(text: string, scope: MakeScope): World["variables"] {
    const { exportsAll, exported, variables } = scope.makefile;
    const names = exportsAll ? [...variables.keys(), ...exported] : [...exported];
    const entryFor = (name: string) => [name, [expandMake(`$(${name})`, { ...scope, branches: text.includes(name) })]];
    return Object.fromEntries(names.map(entryFor));
  }

  #recipeOf({ name, assignments, recipe }: Made, outer: MakeScope): RecipeLine[] {
    const stem = markUnknown("stem");
    const own = { ...outer, ofTarget: assignments, automatic: { "@": name.replace("%", stem), "*": stem } };
    const lines = recipe.flatMap(({ text, guards, file }) => {
      // A large Makefile has many conditions, and few of them bear on a deploy.
      const scope = { ...own, branches: this.#shell.mayDeploy(this.#reachOf(text, own)) };
      if (isRead(guards, scope) === false) return [];
      const expanded = expandMake(text, scope);
      const environment = scope.branches ? this.#environment(expanded, scope) : {};
      return expanded.split("\n").map((line) => ({ text: line.replace(/^[\s@+-]+/, ""), file, environment }));
    });
    const [first] = lines;
    if (!first || !outer.makefile.targets.has(".ONESHELL")) return lines;
    const environment = Object.fromEntries(lines.flatMap((line) => Object.entries(line.environment)));
    return [{ ...first, environment, text: lines.map(({ text }) => text).join("\n") }];
  }

  #runGoal(goal: string, makefile: Makefile, start: World): void {
    const targets = this.#inOrder(goal, makefile);
    const { files, calls } = this.#shell;
    const recipesIn = (world: World): { recipes: RecipeLine[][]; inputs: string[] } => {
      files.startRun();
      const recipes = targets.map((target) => this.#recipeOf(target, this.#scope(makefile, world)));
      return { recipes, inputs: [...makefile.files, ...files.inputs] };
    };
    for (const [world, { recipes, inputs }] of inEachWorld(start, recipesIn)) {
      calls.startRun({ target: goal });
      for (const path of inputs) files.inputs.add(path);
      // Each target can be made on its own, so only its own prerequisites surely run ahead of it.
      const uninstalledBy = new Map<string, string[]>();
      let worlds = [world];
      for (const [index, { name, prerequisites }] of targets.entries()) {
        const uninstalled = [...new Set(prerequisites.flatMap((other) => uninstalledBy.get(other) ?? []))];
        worlds = worlds.map((it) => ({ ...it, uninstalled }));
        for (const line of recipes[index] ?? []) worlds = this.#runLine(line, worlds, world);
        uninstalledBy.set(name, surelyUninstalled(worlds));
      }
    }
  }

  /** Each line has a shell of its own, so its variables and its `cd` do not last. */
  #runLine({ text, file, environment }: RecipeLine, worlds: World[], { variables, folder }: World): World[] {
    const starts = worlds.map((world) => withEnvironment(world, environment));
    const ends = this.#shell.run(text, starts, [this.#path, file]);
    return ends.length > 0
      ? distinctWorlds(ends.map((world) => ({ ...inNewShell(world, variables), folder, elsewhere: undefined })))
      : worlds;
  }
}
