// A configured release may be deployed by a command that we can read. That tells what the deploy supplies.

import { assignedPaths, keysOfPath } from "../../model/assignment.ts";
import { deployerOf } from "../../model/deployers/registry.ts";
import type { Release } from "../../model/release.ts";
import { chartKey, valuesFilesOf } from "../../model/release.ts";
import { startsWithPath } from "../../model/values-paths.ts";

/** The command's release, if it is clear which one deploys this. */
export function commandFor(release: Release, scripted: Release[]): Release | undefined {
  if (release.source.definition.describedIn !== "configuration" || !deployerOf(release).runsByHand) return undefined;
  const files = valuesFilesOf(release.source).join();
  const fitting = scripted.filter(
    (other) =>
      other.policy.deployer === release.policy.deployer &&
      chartKey(other) === chartKey(release) &&
      valuesFilesOf(other.source).join() === files,
  );
  const tests: ((other: Release) => boolean)[] = [
    ({ id }) => id.name === release.id.name && id.namespace === release.id.namespace,
    ({ id }) => id.name === release.id.name && id.namespace === "default",
    () => fitting.length === 1,
  ];
  return tests.map((test) => fitting.find(test)).find(Boolean);
}

/** What the configuration states wins over the command. */
export function withCommand(release: Release, command: Release, scripted: Release[]): Release {
  const { source } = release;
  const { definition, options } = command.source;
  const stated = [...source.set.flatMap(assignedPaths).map(keysOfPath), ...source.supplied.map(({ path }) => path)];
  const isOpen = (path: string[]): boolean => !stated.some((other) => startsWithPath(path, other));
  return {
    ...release,
    source: {
      ...source,
      definition: { ...source.definition, digest: definition.digest, destination: definition.destination },
      values: [...source.values, ...command.source.values.filter(({ kind }) => kind === "unknown")],
      set: [...command.source.set.filter((it) => assignedPaths(it).map(keysOfPath).every(isOpen)), ...source.set],
      supplied: [...command.source.supplied.filter(({ path }) => isOpen(path)), ...source.supplied],
      options: options.apply === "recorded" ? { ...options, apply: source.options.apply } : options,
      manifests: command.source.manifests,
      gaps: command.source.gaps,
      refusals: command.source.refusals,
    },
    inputs: [...new Set([...release.inputs, ...command.inputs])],
    command: { own: command, all: scripted },
  };
}
