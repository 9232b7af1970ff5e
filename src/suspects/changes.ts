// The net over both sides of a change.

import { posix } from "node:path";
import { parseEnv } from "node:util";
import type { YamlLimits } from "../kube/yaml.ts";
import type { ChartIndex } from "../sources/chart/inputs.ts";
import type { Entry, Tree } from "../sources/git/tree.ts";
import type { FileKind } from "./file-kinds.ts";
import { foldersOf, kindOf } from "./file-kinds.ts";
import { changedStatements, meanTheSame } from "./idle.ts";
import type { Suspicion } from "./net.ts";
import { Net } from "./net.ts";
import { hasParts } from "./parts.ts";
import { SETS_UP_MACHINES, SIGNS } from "./signs.ts";
import type { Statement } from "./statements.ts";
import { linesOf, statementsOfData } from "./statements.ts";

const CLEAR: Record<FileKind, string> = {
  prose: "it is documentation, and no deploy names it",
  code: "it is code, which reaches a cluster only in an image",
  build: "it only goes into the build of an image",
  tooling: "it holds the settings of a tool that deploys nothing",
  script: "nothing in it deploys, and no deploy runs it",
  data: "it bears no sign of a deploy, and no deploy names it",
};

export class SuspectChanges {
  readonly head: Net;
  readonly base: Net;
  readonly #trees: [base: Tree, head: Tree];
  readonly #limits: YamlLimits;

  constructor(base: ChartIndex, head: ChartIndex, limits: YamlLimits, isIgnored: (path: string) => boolean) {
    this.base = new Net(base, limits, isIgnored);
    this.head = new Net(head, limits, isIgnored);
    this.#trees = [base.tree, head.tree];
    this.#limits = limits;
  }

  #entry(path: string): Pick<Entry, "path" | "isExecutable"> {
    const [base, head] = this.#trees;
    return head.entry(path) ?? base.entry(path) ?? { path };
  }

  /** Tools load a `.env` or `.envrc` by themselves, so that no deploy has to name it. */
  async #asEnvironment(path: string): Promise<Suspicion | undefined> {
    if (!/^\.env(rc)?$/.test(posix.basename(path))) return undefined;
    const before = parseEnv((await this.base.textOf(path)) ?? "");
    const after = parseEnv((await this.head.textOf(path)) ?? "");
    const changed = Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name]);
    const deployer = await this.head.deployerReading(changed);
    return deployer && { sign: "named", deployer };
  }

  /** So does Ansible with an inventory's or a play's variables. */
  async #asAnsibleVariables(path: string): Promise<Suspicion | undefined> {
    const entry = this.#entry(path);
    if (kindOf(entry) !== "data" || hasParts(entry)) return undefined;
    const [before = "", after = ""] = [await this.base.textOf(path), await this.head.textOf(path)];
    if (!SETS_UP_MACHINES.test(path) && !/^(-| ) hosts:/m.test(after)) return undefined;
    const changed = changedStatements(statementsOfData(linesOf(before)), statementsOfData(linesOf(after)));
    const deployer = await this.head.deployerReading(
      changed.flatMap(({ text }) => text.match(/\b\w+(?==|:( |$))/g) ?? []),
    );
    return deployer?.tool === "Ansible" ? { sign: "named", deployer } : undefined;
  }

  /** Of a playbook, or a file of variables that one loads. */
  async #byExcerpts(path: string): Promise<Suspicion | undefined> {
    const [before, after] = [await this.base.liveExcerpts(path), await this.head.liveExcerpts(path)];
    const isChanged = changedStatements(before.statements, after.statements).length > 0;
    return isChanged ? { sign: "named", deployer: after.deployer ?? before.deployer } : undefined;
  }

  /** `valuesBeside` are the files in its folder that are known to be values. */
  async suspicionOf(path: string, valuesBeside: string[] = []): Promise<Suspicion | undefined> {
    const suspicion =
      (await this.head.suspicionOf(path)) ??
      (await this.base.suspicionOf(path)) ??
      (await this.#asEnvironment(path)) ??
      (await this.#asAnsibleVariables(path)) ??
      (await this.#byExcerpts(path));
    if ((suspicion && suspicion.sign !== "place") || kindOf(this.#entry(path)) !== "data") return suspicion;
    const isAlike =
      (await this.head.sharesKeys(path, valuesBeside)) || (await this.base.sharesKeys(path, valuesBeside));
    return isAlike ? { sign: "values" } : suspicion;
  }

  /** Such as a fleet.yaml, which lies in a chart and is no part of it. */
  isToolsOwn(path: string): boolean {
    return !path.includes("templates/") && SIGNS.some(({ file, installsCharts }) => installsCharts && file?.test(path));
  }

  /** Of a script, what bears on a deploy on either side, and what of that has changed. Of any other file, nothing. */
  async statementsOf(path: string): Promise<{ changed: Statement[]; all: Statement[] }> {
    if (!hasParts(this.#entry(path))) return { changed: [], all: [] };
    const before = (await this.base.suspicionOf(path))?.statements ?? [];
    const after = (await this.head.suspicionOf(path))?.statements ?? [];
    return { changed: changedStatements(before, after), all: [...before, ...after] };
  }

  /** The proof, if there is one, that the change to a suspect alters nothing. */
  async whyIdle(path: string): Promise<string | undefined> {
    const { changed, all } = await this.statementsOf(path);
    if (all.length > 0) return changed.length === 0 ? "only parts of it change that bear on no deploy" : undefined;
    if (!/^(data|code)$/.test(kindOf(this.#entry(path)))) return undefined;
    const [before, after] = [await this.base.textOf(path), await this.head.textOf(path)];
    if (before === undefined || after === undefined || !meanTheSame(path, [before, after], this.#limits))
      return undefined;
    const { sign, deployer } = (await this.suspicionOf(path)) ?? {};
    // A file that goes into a ConfigMap does so with its comments.
    const isParsed = sign === "object" || sign === "deploys" || (sign === "values" && deployer?.tool !== "Kustomize");
    const isOnlyNamed = sign === "named" && path.match(/\.ya?ml$/) && !(await this.head.mayBeEmbedded(path));
    return isParsed || isOnlyNamed ? "only its comments or its layout change" : undefined;
  }

  /** For a file that is no suspect. */
  whyClear(path: string): string {
    const kind = kindOf(this.#entry(path));
    const isTestData = kind === "data" && this.#trees.some((tree) => foldersOf(tree).isTestData(path));
    return isTestData ? "it is test data or an example, and no deploy leads to it" : CLEAR[kind];
  }
}
