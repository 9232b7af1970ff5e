import { isDeepStrictEqual } from "node:util";
import { matchesName } from "../../config/glob.ts";
import { entryOf } from "../../kube/json.ts";
import { oncePer } from "../../kube/memo.ts";
import type { DependencyStep } from "../../model/options.ts";
import { keepWithin } from "./limits.ts";
import type { Printed } from "./printed.ts";
import { fillUnknowns, isKnown, ROOT, soleUnknown } from "./unknowns.ts";

/** One way in which a script may run: a branch that cannot be decided makes two. */
export interface World {
  /** A plain variable is a list of one. Arguments are `1`, `2` and so on, and `@`. */
  variables: Record<string, string[]>;
  /** The names that another program sees. After `set -a`, each that is assigned joins them. */
  exported: string[];
  exportsAll?: boolean;
  /** Within a function: the names that it has declared its own. */
  locals?: string[];
  /** What it has written to `GITHUB_ENV`, for the job's later steps. */
  handedOn?: World["variables"];
  /** What the branches taken say that an unknown is, or is not. */
  assumed: Record<string, string>;
  excluded: Record<string, string[]>;
  folder: string;
  /** From `helm repo add`. */
  repositories: Record<string, string>;
  /** From the last `helm dependency`. */
  dependencies?: DependencyStep;
  /** The releases that `helm uninstall` has removed. */
  uninstalled: string[];
  /** The folder that it has changed to, where that is not the repository's. */
  elsewhere?: string;
  /** From `kubectl config`. */
  kubeContext?: string;
  kubeNamespace?: string;
  /** The name that picked one of several env files. */
  environment?: string;
  /** Which of its run's known edits it has surely made, by their numbers. */
  edited?: number[];
  /** What it has printed into files. */
  saved?: Record<string, Printed>;
  /** Set from `continue`, `break`, `return` or `exit` until the round, the loop, the function or the script ends. */
  leaving?: "round" | "loop" | "function" | "script";
}

export function newWorld(folder = ""): World {
  const exported = ["CIRCLE_WORKING_DIRECTORY", "CI_PROJECT_DIR", "GITHUB_WORKSPACE"];
  const variables = Object.fromEntries(exported.map((name) => [name, [ROOT]]));
  return { variables, exported, assumed: {}, excluded: {}, folder, repositories: {}, uninstalled: [] };
}

/** Most commands leave most worlds as they are. */
const textOfWorld = oncePer((world: World) => JSON.stringify(world));

export function distinctWorlds(worlds: World[]): World[] {
  if (worlds.length < 2) return worlds;
  const distinct = new Map([...new Set(worlds)].map((world) => [textOfWorld(world), world]));
  keepWithin("branches", distinct.size);
  return [...distinct.values()];
}

export function surelyUninstalled(worlds: World[]): string[] {
  const candidates = worlds[0]?.uninstalled ?? [];
  return candidates.filter((release) => worlds.every(({ uninstalled }) => uninstalled.includes(release)));
}

/** The world after another shell has run, which passes on only what it did to the cluster and to its job. */
export function afterOtherShell(ended: World[], caller: World): World {
  const [first] = ended;
  if (!first) return caller;
  const isAgreed = ended.every(({ handedOn }) => isDeepStrictEqual(handedOn, first.handedOn));
  return { ...caller, uninstalled: surelyUninstalled(ended), handedOn: isAgreed ? first.handedOn : caller.handedOn };
}

export function withAssumptions({ assumed }: World, text: string): string {
  return fillUnknowns(text, ({ name }) => entryOf(assumed, name));
}

export interface Branches {
  yes: World[];
  no: World[];
}

export const either = (worlds: World[]): Branches => ({ yes: worlds, no: worlds });
export function decided(world: World, holds: boolean | undefined): Branches {
  return { yes: holds === false ? [] : [world], no: holds === true ? [] : [world] };
}
export const succeeded = (worlds: World[]): Branches => ({ yes: worlds, no: [] });

/** The worlds in which a text is, and is not, the literal. */
export function whetherEqual(world: World, text: string, literal: string): Branches {
  const value = withAssumptions(world, text);
  if (isKnown(value) && isKnown(literal)) {
    return matchesName(literal, value) ? { yes: [world], no: [] } : { yes: [], no: [world] };
  }
  // What a deploy is given is taken to be set.
  if (literal === "") return { yes: [], no: [world] };
  const name = soleUnknown(value)?.name;
  if (name === undefined || !isKnown(literal) || literal.includes("*")) return { yes: [world], no: [world] };
  const excluded = entryOf(world.excluded, name) ?? [];
  if (excluded.includes(literal)) return { yes: [], no: [world] };
  return {
    yes: [{ ...world, assumed: { ...world.assumed, [name]: literal } }],
    no: [{ ...world, excluded: { ...world.excluded, [name]: [...excluded, literal] } }],
  };
}
