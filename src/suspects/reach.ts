// Follows the parts that deploy to all that runs them, and to all that feeds them, at any remove.

import { groupBy } from "../kube/json.ts";
import { oncePer } from "../kube/memo.ts";
import type { Entry, Tree } from "../sources/git/tree.ts";
import { cleanPath, foldersAround } from "../sources/git/tree.ts";
import { findExcerpts } from "./ansible.ts";
import type { Deployer, Deploying } from "./deployers.ts";
import { isTestRun } from "./deployers.ts";
import { foldersOf, kindOf, mayBeMisnamed } from "./file-kinds.ts";
import type { Library } from "./library.ts";
import type { Named } from "./named-paths.ts";
import { entriesNamed, pathsNamedBy } from "./named-paths.ts";
import type { Part } from "./part.ts";
import { namesUsedBy, usesVariable } from "./part.ts";
import { hasParts, isTerraform } from "./parts.ts";
import { CLUSTER_PROVIDERS, SETS_UP_MACHINES } from "./signs.ts";
import type { Statement } from "./statements.ts";

interface Naming extends Named {
  by: Deployer;
}

export interface LiveStatements {
  statements: Statement[];
  deployer?: Deployer;
}

/** Data in these formats goes on to name other files. */
const NAMES_MORE = /\.(jsonnet|libsonnet|cue|j2|jinja2?|gotmpl|tm?pl|tftpl|env|hcl|toml|ya?ml|json|properties)$/;

/** The settings of bots, linters and version managers. A script that names one hands it to no deploy. */
const READ_BY_OWN_TOOL =
  /(^\.?|^\.github\/|\/\.)(renovate(rc)?|dependabot|aqua|pre-commit-\w+|yamllint|tool-versions)(\.\w+)?$/;

const isActionIn = (folder: Entry, path: string): boolean =>
  /(^|\/)action\.ya?ml$/.test(path) && cleanPath(path, "..") === folder.path;

/** Elsewhere these files only set up a build. */
const isImportedByNix = ({ by, isPlainWord }: Naming, { path }: Entry): boolean =>
  by.tool === "Nix" && !isPlainWord && /\.nix$|(^|\/)flake\.lock$/.test(path);

/** Many scripts name the same large folder. */
const programsIn = oncePer((tree: Tree) =>
  oncePer((folder: Entry) =>
    tree.below(folder).filter(({ path }) => isActionIn(folder, path) || /\.(jsonnet|libsonnet|cue|nix)$/.test(path)),
  ),
);

export class Reach {
  readonly #library: Library;
  readonly #live: Deploying;
  /** By the path that is named. */
  readonly #namings = new Map<string, Naming[]>();
  #byName = new Map<string, Part[]>();

  private constructor(library: Library, deploying: Deploying) {
    this.#library = library;
    this.#live = new Map(deploying);
  }

  static async ofScripts(library: Library, deploying: Deploying): Promise<Reach> {
    const reach = new Reach(library, deploying);
    if (deploying.size === 0) return reach;
    const folders = foldersOf(library.tree);
    const entries = library.tree.entries.filter(
      (it) => it.type === "file" && hasParts(it) && !folders.isTestData(it.path),
    );
    await library.load(entries);
    const parts = entries.flatMap((entry) => library.partsOf(entry));
    const { calls, variables } = await findExcerpts(library, deploying);
    for (const [call, deployer] of calls) reach.#add(call, deployer);
    const named = [...parts, ...variables].flatMap((part) => part.names.map((name) => ({ name, part })));
    const byName = [...groupBy(named, ({ name }) => name)];
    reach.#byName = new Map(byName.map(([name, all]) => [name, all.map(({ part }) => part)]));
    reach.#addCallers(parts);
    await reach.#addInputs();
    return reach;
  }

  static async ofDefinitions(library: Library, deploying: Deploying): Promise<Reach> {
    const reach = new Reach(library, deploying);
    await reach.#addInputs();
    return reach;
  }

  #partsUsedBy(part: Part): Part[] {
    return namesUsedBy(part).flatMap((name) => this.#byName.get(name) ?? []);
  }

  /** Their blocks say which cluster a resource or a module goes to. */
  #providersOf({ path }: Part): Part[] {
    if (!isTerraform(path)) return [];
    return CLUSTER_PROVIDERS.flatMap((name) => this.#byName.get(`${cleanPath(path, "..")} provider.${name}`) ?? []);
  }

  /** What a part runs: tasks by their names, scripts and programs by their paths, and Terraform's modules by folder. */
  #calleesOf(part: Part): (Part | string)[] {
    const isModule = /^module |^terraform /.test(part.statements[0]?.text ?? "") || part.path.endsWith(".hcl");
    if (isTerraform(part.path) && !isModule) return [];
    const calls = isModule
      ? part.statements.filter(({ text }) => /\bsource =|\bsource +=/.test(text))
      : part.statements;
    const named = pathsNamedBy(this.#library.tree, { ...part, statements: calls });
    const paths = named.flatMap(({ entry, isExact }) => (isExact ? entry.path : []));
    return [...this.#partsUsedBy(part).filter(({ isCallable }) => isCallable), ...paths];
  }

  #addCallers(parts: Part[]): void {
    const calls = parts
      .filter((part) => !this.#live.has(part) && !part.isShared && !isTestRun(part))
      .flatMap((caller) => this.#calleesOf(caller).map((callee) => ({ caller, callee })));
    const callers = new Map<Part | string, Part[]>();
    for (const { caller, callee } of calls) callers.set(callee, [...(callers.get(callee) ?? []), caller]);
    // A map's iterator also visits what is added on the way.
    for (const [part, deployer] of this.#live) {
      const isCalledByFolder = isTerraform(part.path) || /(^|\/)action\.ya?ml$/.test(part.path);
      const handles = [part, isCalledByFolder ? cleanPath(part.path, "..") : part.path];
      for (const caller of handles.flatMap((handle) => callers.get(handle) ?? [])) this.#add(caller, deployer);
    }
  }

  #add(part: Part, deployer: Deployer): void {
    if (!this.#live.has(part)) this.#live.set(part, deployer);
  }

  #name(naming: Naming): void {
    const { path } = naming.entry;
    const known = this.#namings.get(path) ?? [];
    const isSame = (it: Naming): boolean =>
      it.by === naming.by &&
      it.isExact === naming.isExact &&
      it.isPlainWord === naming.isPlainWord &&
      it.isCaptured === naming.isCaptured &&
      it.takesAnyFile === naming.takesAnyFile;
    if (!known.some(isSame)) this.#namings.set(path, [...known, naming]);
  }

  #namedBy(part: Part, by: Deployer): Naming[] {
    const { tree } = this.#library;
    const implied = (part.path === by.path && by.implies) || [];
    const starts = (word: string): string[] =>
      word.startsWith("./") ? [cleanPath(by.path, "..")] : foldersAround(by.path);
    const entries = implied.flatMap((word) => entriesNamed(tree, word, starts(word)));
    const named = [
      ...pathsNamedBy(tree, part),
      ...entries.map((entry) => ({ entry, isExact: false, isPlainWord: false, takesAnyFile: false })),
    ];
    const linked = named.flatMap((it) =>
      tree.linksBelow(it.entry).flatMap((link) => entriesNamed(tree, link, [""]).map((entry) => ({ ...it, entry }))),
    );
    return [...named, ...linked].map((it) => ({ ...it, by }));
  }

  /** The named files whose own text may name more. */
  #filesToOpen(naming: Naming): Entry[] {
    const library = this.#library;
    const { entry } = naming;
    const isAction = ({ path }: Entry): boolean => isActionIn(entry, path);
    const files = entry.type === "folder" ? programsIn(library.tree)(entry) : [entry];
    return files.filter((file) => {
      if (file.type !== "file" || isTerraform(file.path) || library.holdsObjects(file.path)) return false;
      if (isImportedByNix(naming, file)) return file.path.endsWith(".nix");
      const kind = kindOf(file);
      if (kind === "data") return NAMES_MORE.test(file.path) && this.#takes(naming, file);
      return isAction(file) || (naming.isExact && (kind === "script" || kind === "code"));
    });
  }

  async #addInputs(): Promise<void> {
    const library = this.#library;
    const opened = new Set([...this.#live.keys()].flatMap(({ path, isExcerpt }) => (isExcerpt ? [] : path)));
    const followed = new Set<Part>();
    while (followed.size < this.#live.size) {
      const files = new Map<Entry, Deployer>();
      for (const [part, deployer] of this.#live) {
        if (followed.has(part)) continue;
        followed.add(part);
        const entry = library.tree.file(part.path);
        const isScript = entry !== undefined && kindOf(entry) === "script";
        const shared = isScript ? library.partsOf(entry).filter(({ isShared }) => isShared) : [];
        for (const used of [...shared, ...this.#partsUsedBy(part), ...this.#providersOf(part)])
          this.#add(used, deployer);
        for (const naming of this.#namedBy(part, deployer)) {
          this.#name(naming);
          for (const file of this.#filesToOpen(naming)) if (!opened.has(file.path)) files.set(file, deployer);
        }
      }
      await library.load([...files.keys()]);
      for (const [file, deployer] of files) {
        opened.add(file.path);
        for (const part of library.partsOf(file)) if (!part.isCallable) this.#add(part, deployer);
      }
    }
  }

  /** Whether naming this file, or a folder around it, makes the file an input. */
  #takes(naming: Naming, file: Entry): boolean {
    if (isImportedByNix(naming, file)) return true;
    const { entry, isExact, isPlainWord, takesAnyFile, by } = naming;
    const folders = foldersOf(this.#library.tree);
    const isItself = entry.path === file.path;
    const isNamedInput = isItself && by.tool !== undefined && file.path.includes("/") && mayBeMisnamed(file);
    const kind = isNamedInput ? "data" : kindOf(file);
    if (kind === "build" || (!takesAnyFile && READ_BY_OWN_TOOL.test(file.path))) return false;
    if (takesAnyFile || (isItself && isExact)) return true;
    if (kind !== "data") return false;
    // A word such as `kubernetes` is no reason to take the machines' settings below that folder.
    if (isPlainWord && SETS_UP_MACHINES.test(file.path) && !SETS_UP_MACHINES.test(`${entry.path}/`)) return false;
    if (folders.isTestData(file.path) && !(isExact && folders.isTestData(`${entry.path}/`))) return false;
    return isItself || folders.surroundingsOf(file.path) !== "code";
  }

  #namingsOf(file: Entry, top = ""): Naming[] {
    const places = [file.path, ...foldersAround(file.path).reverse()].filter((path) => path.startsWith(top));
    return places.flatMap((path) => this.#namings.get(path) ?? []).filter((naming) => this.#takes(naming, file));
  }

  /** The deployers that name the file or a folder around it, the nearest naming first, and none above `top`. */
  deployersNaming(file: Entry, top = ""): Deployer[] {
    return [...new Set(this.#namingsOf(file, top).map(({ by }) => by))];
  }

  /** To kubectl and Helm, a plain word is mostly the name of an object or a release, which its folder has too. */
  deployersOfManifest(file: Entry): Deployer[] {
    const isMereName = ({ isPlainWord, by }: Naming): boolean => isPlainWord && /^(kubectl|Helm)$/.test(by.tool ?? "");
    return [...new Set(this.#namingsOf(file).flatMap((naming) => (isMereName(naming) ? [] : naming.by)))];
  }

  /** One that runs the file in a substitution, so that whatever it prints is an input. */
  deployerCapturing(file: Entry): Deployer | undefined {
    return this.#namings.get(file.path)?.find(({ isCaptured }) => isCaptured)?.by;
  }

  deployerReading(variable: string): Deployer | undefined {
    const reads = (part: Part): boolean =>
      part.statements.some(({ text }) => text.includes(variable)) && usesVariable(part, variable);
    return [...this.#live].find(([part]) => reads(part))?.[1];
  }

  /** Whether a deploy may take the file as text, comments and all. */
  mayEmbed(file: Entry): boolean {
    const namings = [file.path, ...foldersAround(file.path)].flatMap((path) => this.#namings.get(path) ?? []);
    const isByCommand = ({ by }: Naming): boolean => kindOf(by) === "script" && !isTerraform(by.path);
    return namings.some((it) => it.takesAnyFile || !isByCommand(it) || it.by.tool === "Ansible");
  }

  /** The paths that each deployer leads to. */
  get namings(): [path: string, by: Deployer][] {
    return [...this.#namings].flatMap(([path, namings]) => namings.map(({ by }): [string, Deployer] => [path, by]));
  }

  get deployers(): Deployer[] {
    return [...new Set(this.#live.values())];
  }

  /** The excerpts of the file that bear on a deploy. */
  liveExcerpts(path: string): LiveStatements {
    const own = [...this.#live].filter(([part]) => part.path === path && part.isExcerpt);
    return { statements: own.flatMap(([{ statements }]) => statements), deployer: own[0]?.[1] };
  }

  /** What the file says that bears on a deploy. */
  liveStatements(file: Entry): LiveStatements {
    const own = [...this.#live].filter(([part]) => part.path === file.path && !part.isExcerpt);
    const parts = new Set(own.map(([part]) => part));
    const inOrder = parts.size > 0 ? this.#library.partsOf(file).filter((part) => parts.has(part)) : [];
    const deployers = own.map(([, deployer]) => deployer);
    return {
      statements: inOrder.flatMap(({ statements }) => statements),
      deployer: deployers.find(({ tool }) => tool) ?? deployers[0],
    };
  }
}
