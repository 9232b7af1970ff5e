// Finds the root modules that may lead to a cluster without parsing, so that a broken file cannot hide a call.

import { groupBy } from "../../kube/json.ts";
import { searchTree } from "../../sources/git/search.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import type { ExtractionContext } from "../extractor.ts";

export const TERRAFORM_FILES = ["*.tf", "*.tofu"];

const LOCAL_SOURCE = /\bsource[ \t]*=[ \t]*"(\.\.?(?:\/[^"\n]{0,500})?)"/g;
const MAY_DEPLOY = ["helm_release", "kubernetes_", "kubectl_", "kustomization_"];

export interface Roots {
  roots: string[];
  /** The roots, and the modules that they call. */
  reached: Set<string>;
  /** The modules that another one calls. */
  called: Set<string>;
}

export function isExample(context: ExtractionContext, path: string): boolean {
  return context.isFixture(path) || (/(^|\/)(_?examples?|\.terraform)\//.test(path) && !context.isNamed(path));
}

function closure(start: string[], next: (folder: string) => string[]): Set<string> {
  const found = new Set(start);
  for (const folder of found) for (const other of next(folder)) found.add(other);
  return found;
}

async function filesWith(context: ExtractionContext, words: string[]): Promise<string[]> {
  const entries = await searchTree(context.tree, words, TERRAFORM_FILES);
  return entries.map(({ path }) => path).filter((path) => !isExample(context, path));
}

async function callsIn(context: ExtractionContext): Promise<{ caller: string; callee: string }[]> {
  const { texts } = await context.tree.textsAtHand(await filesWith(context, ['"./', '"..']));
  return [...texts].flatMap(([path, text]) => {
    const caller = cleanPath(path, "..");
    const sources = text.replace(/^[ \t]*(#|\/\/).*/gm, "").matchAll(LOCAL_SOURCE);
    return [...sources].map(([, source = ""]) => ({ caller, callee: cleanPath(caller, source) }));
  });
}

export async function hasHelmRelease(context: ExtractionContext): Promise<boolean> {
  return (await filesWith(context, ["helm_release"])).length > 0;
}

export async function findRoots(context: ExtractionContext): Promise<Roots> {
  const calls = await callsIn(context);
  const byCaller = groupBy(calls, ({ caller }) => caller);
  const byCallee = groupBy(calls, ({ callee }) => callee);
  const calleesOf = (folder: string): string[] => byCaller.get(folder)?.map(({ callee }) => callee) ?? [];
  const callersOf = (folder: string): string[] => byCallee.get(folder)?.map(({ caller }) => caller) ?? [];

  const deploying = (await filesWith(context, MAY_DEPLOY)).map((path) => cleanPath(path, ".."));
  const leading = [...closure(deploying, callersOf)].sort();
  const uncalled = leading.filter((folder) => !byCallee.has(folder));
  const reached = closure(uncalled, calleesOf);
  // What is left is called only from a cycle.
  const roots = [...uncalled, ...leading.filter((folder) => !reached.has(folder))];
  return { roots, reached: closure(roots, calleesOf), called: new Set(byCallee.keys()) };
}
