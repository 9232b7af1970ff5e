// Finds the parts of a repository that deploy.

import { posix } from "node:path";
import { searchFiles } from "../sources/git/search.ts";
import type { Entry } from "../sources/git/tree.ts";
import { cleanPath, foldersAround } from "../sources/git/tree.ts";
import { commandsOfTasks, isTaskList } from "./ansible-tasks.ts";
import { foldersOf } from "./file-kinds.ts";
import type { Library } from "./library.ts";
import { pathsNamedBy } from "./named-paths.ts";
import type { Part } from "./part.ts";
import { isTerraform } from "./parts.ts";
import type { Sign } from "./signs.ts";
import * as signs from "./signs.ts";
import { signIn } from "./signs.ts";
import type { Statement } from "./statements.ts";
import { statementsOfScript } from "./statements.ts";

/** A file that deploys. */
export interface Deployer extends Pick<Sign, "implies" | "installsCharts" | "findsCharts" | "isLocal"> {
  path: string;
  /** Undefined where only what it names, or calls itself, shows that it deploys. */
  tool?: string;
  /** It only handles a chart or objects, and may as well check or pack them. */
  isFaint?: boolean;
  /** It edits files and pushes them, for something else to deploy. */
  onlyCommits?: boolean;
  /** It is a script for a developer's own cluster, and says nothing of how its files reach any other. */
  isOnOwnCluster?: boolean;
  /** It deletes, patches or scales what something else has deployed. */
  onlyOperates?: boolean;
}

/** Whatever it names must reach a real cluster in some other way. */
export const leavesDeployToOthers = ({ isOnOwnCluster, onlyOperates }: Deployer): boolean =>
  Boolean(isOnOwnCluster || onlyOperates);

export type Deploying = Map<Part, Deployer>;

const MOST_FOLDERS_SEARCHED = 200;
const COPIED_TO_MACHINES = /(^|\/)roles\/[^/]+\/(files|templates)\//;
const RUNS_COMMANDS = /([Dd]ockerfile|Containerfile|compose)[^/]*$|\.(nix|gradle(\.kts)?)$/;

/** What installs a chart says the most, wherever it stands. */
function signAmong(statements: Statement[]): Sign | undefined {
  const found = statements.flatMap((statement) => signIn(statement) ?? []);
  const sign = found.find(({ installsCharts }) => installsCharts) ?? found[0];
  const says = (pattern: RegExp): boolean => statements.some(({ text, isOutput }) => !isOutput && pattern.test(text));
  return sign && says(signs.RENDERS_CHART) && says(signs.APPLIES_OBJECTS) ? { ...sign, installsCharts: true } : sign;
}

/** Whatever may deploy runs only where this statement does. */
function covers(start: Statement, statements: Statement[]): boolean {
  if (start.isConditional) return false;
  const from = statements.indexOf(start);
  const mayDeploy = statements.filter((it, index) => (index > from && it.isCommand) || signIn(it));
  return start.condition === undefined || mayDeploy.every(({ condition }) => condition === start.condition);
}

const namesOtherCluster = (statements: Statement[]): boolean =>
  statements.some(({ text }) => signs.NAMES_OTHER_CLUSTER.test(text));

/** It surely starts a throwaway cluster, and names no other. */
export function isTestRun({ statements }: Part): boolean {
  const starts = statements.some((it) => signs.STARTS_TEST_CLUSTER.test(it.text) && covers(it, statements));
  return starts && !namesOtherCluster(statements);
}

function namesObjects(library: Library, part: Part): boolean {
  const folders = foldersOf(library.tree);
  const isCommand = part.statements.some((it) => it.isCommand);
  return pathsNamedBy(library.tree, part).some(({ entry: { path, type }, isPlainWord }) => {
    if (folders.isChart(path)) return isCommand || !isPlainWord;
    if (path === part.path || isPlainWord || folders.isTestData(`${path}/`)) return false;
    return library.holdsObjects(path) || (type !== "folder" && Boolean(folders.chartAround(path)));
  });
}

const runs = ({ statements }: Part, pattern: RegExp): boolean =>
  statements.some(({ text, isCommand }) => isCommand && pattern.test(text));

const usesOwnCluster = (part: Part): boolean =>
  runs(part, signs.USES_OWN_CLUSTER) && !namesOtherCluster(part.statements);

function callsItselfDeploy(part: Part): boolean {
  const { path, title, labels = [], statements } = part;
  // A workflow of this repository speaks for itself.
  if (runs(part, /^uses: \.\//) || COPIED_TO_MACHINES.test(path)) return false;
  if (signs.SAYS_DEPLOY.test(posix.basename(title)))
    return statements.some(({ text, isCommand }) => isCommand && !signs.DEPLOYS_ELSEWHERE.test(text));
  const saysDeploy = (label: string): boolean =>
    signs.LEADS_WITH_DEPLOY.test(label) && !signs.SAYS_OTHER_DESTINATION.test(label);
  return labels.some(saysDeploy) && !runs(part, signs.DEPLOYS_ELSEWHERE);
}

/** By what it runs, whatever the program is. */
function actsLikeDeploy(part: Part): boolean {
  const commands = part.statements.flatMap(({ text, isCommand }) => (isCommand ? text : []));
  const callsDeploy = commands.some((text) => signs.CALLS_DEPLOY.test(text) && !signs.SAYS_OTHER_WORK.test(text));
  const passesInput = part.statements.some(({ text }) => signs.PASSES_CLUSTER_INPUT.test(text));
  const login = commands.findIndex((text) => signs.LOGS_INTO_CLUSTER.test(text));
  const usesLogin = login >= 0 && commands.slice(login + 1).some((text) => !signs.KNOWN_CLIENT.test(text));
  const isForeign = runs(part, /^uses: \w/);
  return (
    callsDeploy ||
    usesLogin ||
    (isForeign && passesInput) ||
    runs(part, signs.SPEAKS_TO_CLUSTER) ||
    runs(part, signs.EDITS_DEFINITION)
  );
}

/** The stages of a Jenkinsfile share their files, so a later one may push. */
function pushesToGit(library: Library, part: Part): boolean {
  const file = /jenkinsfile/i.test(part.path) && library.tree.file(part.path);
  return (file ? library.partsOf(file) : [part]).some((it) => runs(it, signs.PUSHES_TO_GIT));
}

function onlyOperates(part: Part): boolean {
  const signed = part.statements.filter(signIn);
  const operates = (it: Statement): boolean =>
    signIn(it)?.tool === "kubectl" && !signs.HANDS_OVER_OBJECTS.test(it.text);
  return signed.every(operates) && !callsItselfDeploy(part) && !runs(part, signs.CALLS_DEPLOY);
}

function deployerOfScript(library: Library, part: Part): Deployer | undefined {
  const { path, title, statements } = part;
  if (isTestRun(part)) return undefined;
  const sign = signAmong(statements);
  if (sign?.tool === "kubectl")
    return { ...sign, path, isOnOwnCluster: usesOwnCluster(part), onlyOperates: onlyOperates(part) };
  if (sign) return { ...sign, path };
  const name = posix.basename(title);
  const isOtherWork = signs.SAYS_OTHER_WORK.test(`${name} ${posix.basename(path)}`);
  if (!statements.some(({ isCommand }) => isCommand) || (isOtherWork && !signs.LEADS_WITH_DEPLOY.test(name)))
    return undefined;
  const deployer = { path, onlyCommits: runs(part, /^(sed|yq) /) && pushesToGit(library, part) };
  if (callsItselfDeploy(part)) return deployer;
  if (namesObjects(library, part)) return { ...deployer, isFaint: !runs(part, signs.SAYS_DEPLOY) };
  return actsLikeDeploy(part) ? deployer : undefined;
}

/** Ansible fills in its variables, and so leads to wherever those are set. */
function deployerOfTemplate(library: Library, { path }: Part): Deployer | undefined {
  return signs.statesClusterObject(library.textOf(path) ?? "") ? { path, tool: "Ansible" } : undefined;
}

/** Ansible's tasks may state objects inline, and still are no manifest. */
function deployerOfTasks(library: Library, { path, statements }: Part): Deployer | undefined {
  const text = library.textOf(path) ?? "";
  if (/^apiVersion:/m.test(text)) return undefined;
  const inCommand = isTaskList(text) ? signAmong(commandsOfTasks(text)) : undefined;
  const sign = statements.map(signIn).find((it) => it?.tool === "Ansible") ?? inCommand;
  return sign && { ...sign, path, tool: "Ansible" };
}

function deploysWithNix(path: string, text: string): boolean {
  if (!path.endsWith(".nix")) return false;
  const hasWord = signs.NIX_WORDS.some((word) => text.includes(word));
  return hasWord || signs.MAKES_OBJECTS.test(text) || signs.NIX_AMONG_OBJECTS.test(path);
}

function deployerOfBuildFile(library: Library, part: Part): Deployer | undefined {
  const { path, statements } = part;
  if (deploysWithNix(path, library.textOf(path) ?? ""))
    return { path, tool: "Nix", implies: path.endsWith("flake.nix") ? ["./flake.lock"] : [] };
  // What a Dockerfile runs while it is built has no cluster.
  const lines = statements.flatMap((it) => (it.text.startsWith("RUN ") ? [] : it.text));
  const sign = isTestRun(part) ? undefined : signAmong(statementsOfScript(lines));
  return sign && { ...sign, path };
}

function deployerOfProgram(library: Library, { path, statements }: Part): Deployer | undefined {
  const imported = signs.LIBRARIES.find((sign) => statements.some(({ text }) => sign.text?.test(text)));
  if (imported) return { ...imported, path };
  const text = library.textOf(path) ?? "";
  if (/[._](test|spec)\.\w+$|(^|\/)test_/.test(path)) return undefined;
  if (signs.MAKES_OBJECTS.test(text) && !foldersOf(library.tree).goesIntoImage(path)) return { path, implies: ["./*"] };
  if (!signs.STARTS_PROCESS.test(text)) return undefined;
  // A list of arguments often has a line for each.
  const sign = signAmong(statements) ?? signIn({ text: text.replace(/(?<=["'],)\s+/g, " ") });
  return sign && { ...sign, path };
}

function deployerOfData(library: Library, part: Part): Deployer | undefined {
  const { path } = part;
  const folders = foldersOf(library.tree);
  const own = signs.SIGNS.find(({ file }) => file?.test(path));
  if (own) return { ...own, path };
  const chart = folders.chartAround(path);
  const isChartsOwn =
    chart !== undefined &&
    (chart ? /^values|^Chart|\// : /^(values|Chart|templates\/)/).test(posix.relative(chart, path));
  if (isChartsOwn || library.holdsObjects(path)) return undefined;
  const text = library.textOf(path) ?? "";
  const isAnsibles = isTaskList(text);
  const lines = [...part.statements, ...(isAnsibles ? commandsOfTasks(text) : [])].filter(signIn);
  const sign = signAmong(statementsOfScript(lines.map((it) => it.text)));
  if (sign) return { ...sign, path, tool: isAnsibles ? "Ansible" : sign.tool };
  return folders.surroundingsOf(path) !== "code" && namesObjects(library, part) ? { path } : undefined;
}

/** The modules from elsewhere that are handed a way into a cluster. Nothing here tells what they do with it. */
function modulesWithCluster(parts: Part[]): Part[] {
  const says = ({ statements }: Part, pattern: RegExp): boolean => statements.some(({ text }) => pattern.test(text));
  const folderOf = ({ path }: Part): string => cleanPath(path, "..");
  const blocks = parts.filter(({ path }) => isTerraform(path));
  const withCluster = new Set(blocks.filter((block) => says(block, signs.CLUSTER_PROVIDER)).map(folderOf));
  return blocks
    .filter((block) => withCluster.has(folderOf(block)) && says(block, /^module /))
    .filter((block) => !says(block, /\bsource = "\.\.?[/"]/) && !says(block, signs.CLOUD_MODULE));
}

/** What a tool that we have never heard of would have to name. */
function placesOfObjects({ objectFiles }: Library): string[] {
  const outermost = [...objectFiles].map((path) => foldersAround(path)[1] ?? path);
  return [...new Set(outermost)].slice(0, MOST_FOLDERS_SEARCHED);
}

/** Scripts, CI, Terraform, programs, and the files of tools. */
export async function findDeployers(library: Library): Promise<Deploying> {
  const folders = foldersOf(library.tree);
  const ofTools = library.files("data").filter(({ path }) => signs.SIGNS.some(({ file }) => file?.test(path)));
  const data = await library.search("data", [...signs.DATA_WORDS, ...placesOfObjects(library)]);
  const withObjects = data.filter(({ path }) => library.holdsObjects(path));
  const builds = library.files("build").filter(({ path }) => RUNS_COMMANDS.test(path));
  const templates = library.files("data").filter(({ path }) => COPIED_TO_MACHINES.test(path) && path.endsWith(".j2"));
  const searches: [Entry[], typeof deployerOfScript][] = [
    [library.files("script"), deployerOfScript],
    [await library.search("code", signs.PROGRAM_WORDS), deployerOfProgram],
    [
      await searchFiles(library.tree, [...signs.PROGRAM_WORDS, ...signs.NIX_WORDS, "k3s", "kube"], builds),
      deployerOfBuildFile,
    ],
    [builds.filter(({ path }) => signs.NIX_AMONG_OBJECTS.test(path)), deployerOfBuildFile],
    [[...ofTools, ...data.filter(({ path }) => !library.holdsObjects(path))], deployerOfData],
    [await searchFiles(library.tree, signs.ANSIBLE_WORDS, withObjects), deployerOfTasks],
    [await searchFiles(library.tree, ["apiVersion"], templates), deployerOfTemplate],
  ];
  const deploying: Deploying = new Map();
  for (const [entries, deployerOf] of searches) {
    const candidates = entries.filter(({ path }) => !folders.isTestData(path));
    await library.load(candidates);
    const parts = candidates.flatMap((entry) => library.partsOf(entry));
    for (const part of modulesWithCluster(parts)) deploying.set(part, { path: part.path, tool: "Terraform" });
    for (const part of parts) {
      const deployer = deployerOf(library, part);
      if (deployer) deploying.set(part, deployer);
    }
  }
  return deploying;
}
