// Gathers the calls of Helm and kubectl that deploy, and what a run does ahead of them.

import { isDeepStrictEqual } from "node:util";
import type { DeletedFirst, ObjectsCalled } from "../../model/options.ts";
import type { CallTo } from "./aftermath.ts";
import { noteAftermath } from "./aftermath.ts";
import type { Arguments } from "./arguments.ts";
import { flagsOf, STANDARD_INPUT } from "./arguments.ts";
import type { Call, HelmCall, Labels } from "./call.ts";
import { clonedBy } from "./copies.ts";
import type { ScriptFiles } from "./files.ts";
import { kubeContextOf, parseHelmCommand, releaseAddress } from "./helm-command.ts";
import type { KubectlCall } from "./kubectl-calls.ts";
import { contextOf, startsTestCluster, usesLocalCluster } from "./kubectl-calls.ts";
import { isApply, parseKubectlArguments } from "./kubectl-command.ts";
import { createsFromFlags, createsNamespace } from "./kubectl-create.ts";
import { deletedBy, lookedUpBy } from "./kubectl-targets.ts";
import { keepWithin } from "./limits.ts";
import type { Printed } from "./printed.ts";
import { savedIn } from "./saved-output.ts";
import { withPrintedValues } from "./values.ts";
import type { World } from "./world.ts";
import { withAssumptions } from "./world.ts";

/** What Helm is given to read: by a redirection, or else by a pipe. */
interface HelmInput {
  text?: string;
  piped?: Printed;
}

interface KubectlInput {
  stdin?: Printed;
  /** Only a deploy is worth that work. */
  pipe?: () => string;
}

export class Calls {
  readonly ofHelm: HelmCall[] = [];
  readonly ofKubectl: KubectlCall[] = [];
  readonly #files: ScriptFiles;
  #labels: Labels = {};
  /** The present run has handed an image to a developer's own cluster. */
  #isLocal = false;
  #deleted: DeletedFirst[] = [];
  readonly #lookedUp = new Map<string, ObjectsCalled>();
  #deploys: CallTo[] = [];
  #conditions: string[] = [];
  #clones: string[] = [];
  /** What was assumed wherever the present run started a throwaway cluster. */
  #testClusters: World["assumed"][] = [];

  constructor(files: ScriptFiles) {
    this.#files = files;
  }

  /** A run is a script that nothing calls, a job in one cell of its matrix, or a goal of a Makefile. */
  startRun(labels: Labels = {}): void {
    this.#labels = labels;
    this.#testClusters = [];
    this.#isLocal = false;
    this.#deleted = [];
    this.#lookedUp.clear();
    this.#deploys = [];
    this.#clones = [];
    this.#files.startRun();
  }

  /** Does the work of a step that runs only under this condition, if it has one. */
  under<Result>(condition: string | undefined, work: () => Result): Result {
    const outer = this.#conditions;
    if (condition !== undefined) this.#conditions = [...outer, condition];
    const result = work();
    this.#conditions = outer;
    return result;
  }

  /** What any other command says of the run's cluster, and of its files. */
  noteOther(words: string[], { assumed }: World): void {
    for (const name of clonedBy(words)) this.#clones = [...new Set([...this.#clones, name])];
    if (startsTestCluster(words)) this.#testClusters.push(assumed);
    this.#isLocal ||= usesLocalCluster(words);
  }

  /** What is installed into a throwaway cluster is a test, not a deploy. */
  isTest({ assumed }: World): boolean {
    return this.#testClusters.some((then) => Object.entries(then).every(([name, value]) => assumed[name] === value));
  }

  /** The world after Helm has run with these arguments. */
  noteHelm(args: string[], input: HelmInput, world: World, lineage: string[]): World {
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
    const printedAt = (word: string): Printed | undefined =>
      STANDARD_INPUT.test(word) ? input.piped : savedIn(word, { world, files: this.#files });
    const given = withPrintedValues({ ...command, stdin: input.text }, printedAt);
    const context = kubeContextOf(command, world) ?? world.kubeContext;
    this.#add(this.ofHelm, { ...this.#callIn(world, lineage), command: given }, context);
    return world;
  }

  noteKubectl(args: string[], { stdin, pipe }: KubectlInput, world: World, lineage: string[]): void {
    const command = parseKubectlArguments(args);
    this.#deleted = [...this.#deleted, ...deletedBy(command, world.folder)];
    keepWithin("calls", this.#deleted.length);
    const context = contextOf({ command, world });
    noteAftermath(command, { call: this.#callIn(world, lineage), context }, this.#deploys);
    for (const target of lookedUpBy(command)) this.#lookedUp.set(JSON.stringify(target), target);
    keepWithin("calls", this.#lookedUp.size);
    if (!(isApply(command) || createsFromFlags(command)) || this.#isLocal || this.isTest(world)) return;
    const saved = this.#savedInputOf(command, world);
    const { created, filters } = saved ?? stdin ?? {};
    if (created && createsNamespace(created) && !filters) return;
    if (created) this.#forgetDryRun(created);
    const ofRun = {
      edits: this.#files.editsIn(world),
      deleted: this.#deleted,
      lookedUp: [...this.#lookedUp.values()],
      clones: this.#clones,
    };
    this.#add(
      this.ofKubectl,
      { ...this.#callIn(world, lineage), ...ofRun, command, stdin, saved, pipe: pipe?.() },
      context,
    );
  }

  /** The call that applies its output speaks for it. Any other dry run stays, and is not followed. */
  #forgetDryRun({ operands, flags }: Arguments): void {
    const index = this.ofKubectl.findLastIndex(({ command }) =>
      isDeepStrictEqual([command.operands, command.flags], [operands, flags]),
    );
    if (index >= 0) this.ofKubectl.splice(index, 1);
  }

  #add<Own extends Call>(calls: Own[], call: Own, context: string | undefined): void {
    calls.push(call);
    this.#deploys.push({ call, context });
    keepWithin("calls", calls.length);
  }

  #savedInputOf(command: Arguments, world: World): Printed | undefined {
    const [file, ...others] = flagsOf(command, "filename");
    return file === undefined || others.length > 0 ? undefined : savedIn(file, { world, files: this.#files });
  }

  #callIn(world: World, lineage: string[]): Call {
    return {
      world,
      lineage: [...new Set(lineage)],
      inputs: [...this.#files.inputs],
      labels: this.#labels,
      conditions: this.#conditions,
    };
  }
}
