// Which variables a function, another program and a job's next step get to see.

import { isCredential } from "../../kube/credential.ts";
import { keepWithin } from "./limits.ts";
import { isKnown, markComputed } from "./unknowns.ts";
import type { World } from "./world.ts";

export type Variables = World["variables"];

const union = (known: string[], more: string[]): string[] => [...new Set([...known, ...more])].sort();

export function picked(variables: Variables, isMeant: (name: string) => boolean): Variables {
  return Object.fromEntries(Object.entries(variables).filter(([name]) => isMeant(name)));
}

export const withExports = (world: World, names: string[]): World => ({
  ...world,
  exported: union(world.exported, names),
});

export const withLocals = (world: World, names: string[]): World =>
  world.locals ? { ...world, locals: union(world.locals, names) } : world;

export function withVariables(world: World, variables: Variables): World {
  const all = { ...world.variables, ...variables };
  keepWithin("variables", Object.keys(all).length);
  const next = { ...world, variables: all };
  return world.exportsAll ? withExports(next, Object.keys(variables)) : next;
}

export const withEnvironment = (world: World, variables: Variables): World =>
  withExports(withVariables(world, variables), Object.keys(variables));

/** Of lines or words such as `NAME=value`. */
export function definedBy(definitions: string[]): Variables {
  const entries = definitions.flatMap((definition) => {
    const [, name, value = ""] = /^(?:export )?(\w+)=(.*)$/s.exec(definition) ?? [];
    return name ? [[name, [value]]] : [];
  });
  return Object.fromEntries(entries);
}

/** Those variables are again what they were in the `earlier` world. */
export function withVariablesFrom(earlier: World, world: World, isMeant: (name: string) => boolean): World {
  return {
    ...world,
    variables: { ...picked(world.variables, (name) => !isMeant(name)), ...picked(earlier.variables, isMeant) },
    exported: union(
      world.exported.filter((name) => !isMeant(name)),
      earlier.exported.filter(isMeant),
    ),
  };
}

/** The world of a shell that has just started, with nothing but this environment. */
export function inNewShell(world: World, environment: Variables): World {
  const bare = { ...world, variables: {}, exported: [], exportsAll: undefined, locals: undefined };
  return withEnvironment(bare, environment);
}

export const environmentOf = ({ variables, exported }: World): Variables =>
  picked(variables, (name) => exported.includes(name) && !isArgument(name));

const isArgument = (name: string): boolean => /^([1-9]|@)$/.test(name);

export function withArguments(world: World, args: string[]): World {
  const numbered = Array.from({ length: 9 }, (_, index) => [String(index + 1), [args[index] ?? ""]]);
  return withVariables(world, { ...Object.fromEntries(numbered), "@": args });
}

export const inFunction = (world: World, args: string[]): World => ({ ...withArguments(world, args), locals: [] });

/** The world after a function, without its arguments and its local variables. */
export function returned(inner: World, caller: World): World {
  const isOwn = (name: string): boolean => isArgument(name) || Boolean(inner.locals?.includes(name));
  return {
    ...withVariablesFrom(caller, inner, isOwn),
    locals: caller.locals,
    leaving: inner.leaving === "script" ? "script" : undefined,
  };
}

const holdsCredential = (name: string, value: string): boolean => isKnown(value) && isCredential(name, value);

export function credentialsIn({ variables }: World): string[] {
  return Object.entries(variables).flatMap(([name, values]) => values.filter((value) => holdsCredential(name, value)));
}

/** A credential may land in a field whose name gives no reason to hide it. */
export function withCredentialsUnknown(world: World): World {
  const variables = Object.entries(world.variables).map(([name, values]) => [
    name,
    values.map((value) => (holdsCredential(name, value) ? markComputed(value) : value)),
  ]);
  return { ...world, variables: Object.fromEntries(variables) };
}
