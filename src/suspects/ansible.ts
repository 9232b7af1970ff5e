// Ansible joins its files by the names of roles and variables. A playbook mostly sets up machines, so only the
// excerpts of it that lead to a deploy count.

import { posix } from "node:path";
import { groupBy } from "../kube/json.ts";
import type { Entry } from "../sources/git/tree.ts";
import { isTaskList } from "./ansible-tasks.ts";
import type { Deployer, Deploying } from "./deployers.ts";
import { foldersOf } from "./file-kinds.ts";
import type { Library } from "./library.ts";
import { pathsNamedBy } from "./named-paths.ts";
import type { Section } from "./outline.ts";
import { outlineOf } from "./outline.ts";
import type { Part } from "./part.ts";
import { variable } from "./part.ts";
import { hasParts } from "./parts.ts";
import { SETS_UP_MACHINES } from "./signs.ts";
import { statementsOfData } from "./statements.ts";

export interface Excerpts {
  /** The plays, tasks and entries of `roles` that run something which deploys. */
  calls: Deploying;
  /** Wherever they are set. They bear on a deploy only if it uses them. */
  variables: Part[];
}

const LINKING_WORDS = ["hosts", "roles", "include", "import_", "set_fact", "dependencies"];
const CALLS = /^(\w+\.\w+\.)?(roles?|dependencies|include|(include|import)_(role|tasks|playbook))$/;
const NAMES_CALLEE = /^(name|file|)$/;
const LOADS_VARIABLES = /^(\w+\.\w+\.)?(vars_files|include_vars)$/;
const SETS_VARIABLES = /^(\w+\.\w+\.)?(vars|set_fact)$/;
const ROLES_TASKS = /(^|\/)roles\/[^/]+\/tasks\//;
const IN_ROLE = /(?:^|\/)([^/]+)\/(?:tasks|handlers|templates|meta)\//;

const isYaml = ({ path }: Entry): boolean => /\.ya?ml$/.test(path);

const excerptOf = (path: string, { lines }: Section): Part => ({
  path,
  title: "",
  statements: statementsOfData(lines),
  names: [],
  isExcerpt: true,
});

/** The innermost item of a list around the section. */
function itemAround(section: Section): Section {
  return section.isItem || !section.parent ? section : itemAround(section.parent);
}

/** A role is called by its name, and a file of tasks or plays by its own. */
function namesOfCallee(path: string): string[] {
  const role = IN_ROLE.exec(path)?.[1];
  const file = posix.basename(path);
  return [...(role ? [role] : []), ...(role && file.startsWith("main.") ? [] : [file])];
}

function namesCalledBy({ key, lines: [line = ""], parent }: Section): string[] {
  const owner = parent?.isItem ? parent.parent : parent;
  const isCall = CALLS.test(key) || (NAMES_CALLEE.test(key) && CALLS.test(owner?.key ?? ""));
  const words = isCall ? (line.match(/[\w.-]+/g) ?? []) : [];
  // A role of a collection has that collection's name ahead of its own.
  return words.flatMap((word) => [word, word.slice(word.lastIndexOf(".") + 1)]);
}

function callsOf(outlines: Map<string, Section[]>, deployers: Deployer[]): Deploying {
  const named = [...outlines].flatMap(([path, sections]) =>
    sections.flatMap((section) => namesCalledBy(section).map((name) => ({ name, path, item: itemAround(section) }))),
  );
  const callers = groupBy(named, ({ name }) => name);
  const calls: Deploying = new Map();
  const callees = new Map(deployers.flatMap((it) => namesOfCallee(it.path).map((name) => [name, it] as const)));
  const seen = new Set<Section>();
  // A map's iterator also visits what is added on the way.
  for (const [name, deployer] of callees) {
    for (const { path, item } of callers.get(name) ?? []) {
      if (!seen.has(item)) calls.set(excerptOf(path, item), deployer);
      seen.add(item);
      for (const outer of namesOfCallee(path)) if (!callees.has(outer)) callees.set(outer, deployer);
    }
  }
  return calls;
}

function isVariable({ key, parent }: Section): boolean {
  if (key === "") return false;
  return !parent || SETS_VARIABLES.test(parent.key) || parent.parent?.key === "hosts";
}

function variableFilesNamedIn(library: Library, path: string, sections: Section[]): Entry[] {
  const loading = sections.filter(({ key }) => LOADS_VARIABLES.test(key));
  const named = loading.flatMap((section) => pathsNamedBy(library.tree, excerptOf(path, section)));
  return named.flatMap(({ entry }) => (entry.type === "folder" ? library.tree.below(entry) : entry));
}

export async function findExcerpts(library: Library, deploying: Deploying): Promise<Excerpts> {
  const deployers = [...deploying.values()].filter(({ tool, path }) => tool === "Ansible" || ROLES_TASKS.test(path));
  if (deployers.length === 0) return { calls: new Map(), variables: [] };
  const folders = foldersOf(library.tree);
  const whole = new Set([...deploying.keys()].map(({ path }) => path));
  const outlines = new Map<string, Section[]>();
  const open = async (entries: Entry[], takes: (text: string) => boolean = () => true): Promise<void> => {
    const files = entries.filter(
      (it) => isYaml(it) && !hasParts(it) && !whole.has(it.path) && !folders.isTestData(it.path),
    );
    await library.load(files);
    for (const { path } of files) {
      const text = library.textOf(path) ?? "";
      if (!outlines.has(path) && !/^apiVersion:/m.test(text) && takes(text)) outlines.set(path, outlineOf(text));
    }
  };
  await open(await library.search("data", LINKING_WORDS), isTaskList);
  await open([...outlines].flatMap(([path, sections]) => variableFilesNamedIn(library, path, sections)));
  await open(library.files("data").filter(({ path }) => SETS_UP_MACHINES.test(path)));

  const variables = [...outlines].flatMap(([path, sections]) =>
    sections.filter(isVariable).map(({ key, lines }) => ({ ...variable(path, key, lines), isExcerpt: true })),
  );
  return { calls: callsOf(outlines, deployers), variables };
}
