// Objects that another tool made become commits of a repository of our own, and so pass the one pipeline.

import { readdir, stat } from "node:fs/promises";
import { basename, isAbsolute, join, resolve } from "node:path";
import type { DeployerName } from "../config/repository.ts";
import type { Release } from "../model/release.ts";
import { newRelease } from "../model/release.ts";
import type { Run } from "../pipeline/run.ts";
import { MANIFEST_FILE } from "../releases/plain-manifests.ts";
import { Engine } from "../render/engine.ts";
import { InputError } from "../sources/errors.ts";
import { commitFiles } from "../sources/git/given-files.ts";
import { GitStore } from "../sources/git/store.ts";
import { cleanPath } from "../sources/git/tree.ts";
import { readOperatorSettings } from "../sources/settings.ts";
import { readObjects, requireObjects } from "../sources/state.ts";
import { readTextFile, unreadableFile } from "../sources/text.ts";
import { code } from "../text/phrases.ts";
import { withOwnRun } from "./local-run.ts";
import { fetchPolicyTree } from "./policy-remote.ts";
import type { ReleaseFlags } from "./release-flags.ts";
import { readNamed, requireNoChartFlags, selectionFrom } from "./release-flags.ts";
import { throwIfOverrun } from "./thread.ts";

export interface RenderedFlags extends ReleaseFlags {
  deployer?: DeployerName;
}

/** Texts by their paths below what was given. A single file has the path "". */
type Rendered = Map<string, string>;

/** Tanka lists what it has exported in a file beside the objects. */
const isIndex = (name: string, text: string): boolean => name === "manifest.json" && !text.includes('"apiVersion"');

async function readRendered(path: string): Promise<Rendered> {
  const entry = await stat(path).catch((error: unknown) => {
    throw unreadableFile(path, error);
  });
  if (!entry.isDirectory()) return new Map([["", await readTextFile(path)]]);
  const files: Rendered = new Map();
  for (const name of (await readdir(path, { recursive: true })).sort()) {
    if (!MANIFEST_FILE.test(name) || /(^|\/)\.git\//.test(name) || (await stat(join(path, name))).isDirectory())
      continue;
    const text = await readTextFile(join(path, name));
    if (!isIndex(name, text)) files.set(name, text);
  }
  return files;
}

/** What is empty or broken is a command that failed, and no release that has lost its objects. */
async function readValid({ reader }: Engine, path: string, namespace: string): Promise<Rendered> {
  const files = await readRendered(path);
  const objects = [...files].flatMap(([name, text]) => readObjects(reader, text, namespace, code(join(path, name))));
  requireObjects(objects, code(path));
  return files;
}

/** What the report calls it. */
function shownAs(path: string): string {
  const isBelow = !isAbsolute(path) && !/^(\.\.?(\/|$)|$)/.test(cleanPath(path));
  return isBelow ? cleanPath(path) : basename(resolve(path));
}

function releaseOf(flags: RenderedFlags, path: string, files: string[]): Release {
  const { release: name = "rendered", namespace = "default", environment, kubeVersion, deployer = "kubectl" } = flags;
  return newRelease({
    id: { name, namespace, environment },
    source: {
      definition: { describedIn: "flags", lineage: [] },
      chart: { kind: "none" },
      manifests: { paths: [path], recipe: { kind: "files", files }, inputs: files },
      target: { kubeVersion, apiVersions: [] },
    },
    policy: { deployer },
  });
}

/** A run with one commit for each path, in their order. All sides take the last one's name. */
export async function withRenderedRun<Result>(
  flags: RenderedFlags,
  paths: string[],
  use: (run: Run, commits: string[], release: Release) => Promise<Result>,
): Promise<Result> {
  requireNoChartFlags(flags);
  throwIfOverrun();
  const settings = await readOperatorSettings(flags.settings);
  const engine = new Engine(settings);
  const sides = await Promise.all(paths.map((path) => readValid(engine, path, flags.namespace ?? "default")));
  const shown = shownAs(paths.at(-1) ?? "");
  const trees = sides.map((side) => new Map([...side].map(([name, text]) => [cleanPath(shown, name), text])));
  const store = new GitStore();
  const commits = await commitFiles(store, trees);
  const release = releaseOf(flags, shown, [...new Set(trees.flatMap((tree) => [...tree.keys()]))].sort());
  const file = flags.config === undefined ? undefined : await readNamed(flags.config);
  const git: Run["git"] = {
    store,
    address: async () => undefined,
    trackedBranches: async () => [],
    tags: async () => [],
    changesTo: async () => [],
    policyTree: (repository) => fetchPolicyTree(repository, undefined, settings),
    treeAt: () => Promise.reject(new InputError("with --rendered, no repository is read")),
  };
  const particulars = {
    engine,
    git,
    selection: { ...(await selectionFrom(flags)), only: {}, context: undefined },
    origin: { kind: "flags" as const, release, file },
    audience: flags.showValues ? ("terminal" as const) : ("reviewers" as const),
  };
  return withOwnRun(
    settings,
    () => particulars,
    (run) => use(run, commits, release),
  );
}
