// A pull request may change the deploy command and leave the configuration as it is. The command is what runs.

import { isDeepStrictEqual } from "node:util";
import { assignedPaths, keysOfPath } from "../../model/assignment.ts";
import type { Release, ReleaseId, ReleaseSource } from "../../model/release.ts";
import { chartKey, valuesFilesOf } from "../../model/release.ts";
import { startsWithPath } from "../../model/values-paths.ts";
import { code } from "../../text/phrases.ts";
import { withCommand } from "./commands.ts";

type Command = NonNullable<Release["command"]>;

const placeOf = ({ name, namespace }: ReleaseId): string => `${namespace}/${name}`;
const filesOf = (release: Release): string => JSON.stringify([chartKey(release), valuesFilesOf(release.source)]);
const isSameCommand = (a: Release, b: Release): boolean => placeOf(a.id) === placeOf(b.id) && filesOf(a) === filesOf(b);

/** What base's command has become. One that base had beside it is another release's. */
function successorOf({ own, all }: Command, scripted: Release[]): Release | undefined {
  const unchanged = scripted.filter((it) => isSameCommand(it, own));
  const added = scripted.filter((it) => !all.some((old) => isSameCommand(it, old)));
  const inSamePlace = added.filter((it) => placeOf(it.id) === placeOf(own.id));
  const candidates = [
    unchanged.filter(({ id }) => id.environment === own.id.environment).slice(0, 1),
    unchanged.slice(0, 1),
    inSamePlace,
    inSamePlace.filter(({ id }) => id.environment === own.id.environment),
    added.filter((it) => filesOf(it) === filesOf(own)),
    added.filter((it) => it.id.name === own.id.name && chartKey(it) === chartKey(own)),
  ];
  return candidates.find((commands) => commands.length === 1)?.[0];
}

/** The paths that only one of the two commands sets in that way. */
function reassignedPaths(old: ReleaseSource, next: ReleaseSource): string[][] {
  const onlyIn = (one: ReleaseSource, other: ReleaseSource): string[][] => {
    const set = one.set.filter((it) => !other.set.some((same) => isDeepStrictEqual(it, same)));
    const supplied = one.supplied.filter((it) => !other.supplied.some((same) => isDeepStrictEqual(it, same)));
    return [...set.flatMap(assignedPaths).map(keysOfPath), ...supplied.map(({ path }) => path)];
  };
  return [...onlyIn(old, next), ...onlyIn(next, old)];
}

/** The configured source, less all that the change to the command overrules. */
function overruled(source: ReleaseSource, old: ReleaseSource, next: ReleaseSource): ReleaseSource {
  const reassigned = reassignedPaths(old, next);
  const stays = (path: string[]): boolean => !reassigned.some((other) => isDeepStrictEqual(other, path));
  const isStillSupplied = (path: string[]): boolean => next.supplied.some((it) => startsWithPath(it.path, path));
  const hasSameFiles = isDeepStrictEqual(valuesFilesOf(old), valuesFilesOf(next));
  return {
    ...source,
    chart: isDeepStrictEqual(old.chart, next.chart) ? source.chart : next.chart,
    values: hasSameFiles ? source.values : next.values.filter(({ kind }) => kind !== "unknown"),
    set: source.set.filter((it) => assignedPaths(it).map(keysOfPath).every(stays)),
    supplied: source.supplied.filter(({ path }) => stays(path) || isStillSupplied(path)),
  };
}

function withGap(release: Release, reason: string): Release {
  return { ...release, source: { ...release.source, gaps: [...release.source.gaps, { reason, inputs: [] }] } };
}

/** Under another name or in another namespace, Helm installs a second release and leaves the first. */
function withPlace(release: Release, old: ReleaseId, next: ReleaseId): Release {
  const name = next.name === old.name ? release.id.name : next.name;
  const namespace = next.namespace === old.namespace ? release.id.namespace : next.namespace;
  const id = { ...release.id, name, namespace };
  if (placeOf(id) === placeOf(release.id)) return release;
  // That is also what a command gets whose namespace is a variable.
  if (namespace === "default" && old.namespace !== "default") {
    return withGap(release, `its command no longer names the namespace ${code(old.namespace)}`);
  }
  const definition = { ...release.source.definition, isMoved: true };
  return { ...release, id, source: { ...release.source, definition } };
}

/** Head's configured release, as head's form of the command that deploys it on base would deploy it. */
export function followingCommand(release: Release, onBase: Command, scripted: Release[]): Release {
  const old = onBase.own;
  const next = successorOf(onBase, scripted);
  if (!next) {
    const file = code(old.source.definition.file ?? "");
    return withGap(release, `the command in ${file} that deploys it is gone, or has changed past recognition`);
  }
  const source = overruled(release.source, old.source, next.source);
  const followed = withPlace(withCommand({ ...release, source }, next, scripted), old.id, next.id);
  if (old.source.definition.destination === next.source.definition.destination) return followed;
  return withGap(followed, "its command goes to another cluster, which is not predicted");
}

/** Whether the commit uninstalls what base's command installs, and does not install it again. */
export function isUninstalled(onBase: Command, scripted: Release[], uninstalled: ReleaseId[]): boolean {
  const isNamed = uninstalled.some((id) => placeOf(id) === placeOf(onBase.own.id));
  return isNamed && successorOf(onBase, scripted) === undefined;
}
