// The gate's -f and --set. A values file may lie anywhere: a deploy job often writes one.

import { resolve } from "node:path";
import { otherAssignment, otherValue } from "../gate/derived.ts";
import { GivenValues } from "../gate/given.ts";
import type { Overrides } from "../gate/overrides.ts";
import type { Json, JsonMap } from "../kube/json.ts";
import type { YamlLimits } from "../kube/yaml.ts";
import type { Assignment } from "../model/assignment.ts";
import { assignedPaths, keysOfPath, splitAssignment } from "../model/assignment.ts";
import type { ValuesLayer } from "../model/release.ts";
import type { ValuesPath } from "../model/values-paths.ts";
import { tryParseValues, valueLeaves } from "../model/values-paths.ts";
import { InputError } from "../sources/errors.ts";
import type { LocalRepository } from "../sources/git/local.ts";
import { Tree } from "../sources/git/tree.ts";
import { readTextFile } from "../sources/text.ts";
import { code } from "../text/phrases.ts";
import type { ReleaseFlags } from "./release-flags.ts";

export interface DeployValues {
  overrides: Overrides;
  /** The same, with other values in place of the given ones. */
  otherOverrides: Overrides;
  given: GivenValues;
  /** The paths whose values no commit holds. */
  givenPaths: ValuesPath[];
}

interface Place {
  repository: LocalRepository;
  /** What is deployed. */
  tree: Tree;
  /** The commit under it, unless there is none yet. */
  committed?: Tree;
  limits: YamlLimits;
}

function textsOf({ text }: Assignment): string[] {
  const value = text.slice(text.indexOf("=") + 1);
  const items = /^\{.*\}$/s.test(value) ? value.slice(1, -1).split(/(?<!\\),/) : [value];
  return items.map((item) => item.replace(/\\(.)/gs, "$1"));
}

async function readValuesFile(name: string, place: Place): Promise<{ layer: ValuesLayer; values: JsonMap }> {
  const { repository, tree, committed, limits } = place;
  const absolute = resolve(repository.root, name);
  const path = absolute.startsWith(`${repository.root}/`) ? repository.relative(absolute) : undefined;
  const entry = path === undefined ? undefined : tree.file(path);
  if (path !== undefined && entry && entry.id === committed?.file(path)?.id)
    return { layer: { kind: "file", path }, values: tryParseValues(await tree.bytes(path), limits) ?? {} };
  const text = await readTextFile(absolute);
  const values = tryParseValues(Buffer.from(text), limits);
  if (!values) throw new InputError(`the values file ${code(name)} is not valid YAML`);
  return { layer: { kind: "inline", path: "", text }, values };
}

export async function deployValuesFrom(
  flags: ReleaseFlags & { head?: string },
  repository: LocalRepository,
  commit: string,
  limits: YamlLimits,
): Promise<DeployValues> {
  const { values: names = [], kubeVersion, apiVersions = [] } = flags;
  const files: { layer: ValuesLayer; values: JsonMap }[] = [];
  if (names.length > 0) {
    const tree = await Tree.open(repository.store, commit);
    const last = flags.head ? commit : await repository.commit("HEAD").catch(() => undefined);
    const committed = last === undefined ? undefined : await Tree.open(repository.store, last);
    for (const name of names) files.push(await readValuesFile(name, { repository, tree, committed, limits }));
  }
  const set = [...(flags.set ?? []), ...(flags.setString ?? [])];
  const setPaths = set.flatMap(assignedPaths).map(keysOfPath);
  const pathsIn = (some: typeof files): ValuesPath[] =>
    some.flatMap(({ values }) => [...valueLeaves(values)].map(([path]) => path));
  const uncommitted = files.filter(({ layer }) => layer.kind === "inline");
  const texts: Json[] = [...uncommitted.map(({ values }) => values), ...set.flatMap(splitAssignment).flatMap(textsOf)];
  const paths = [...pathsIn(files), ...setPaths];
  const overrides = { values: files.map(({ layer }) => layer), set, paths, kubeVersion, apiVersions };
  const otherLayers = files.map(({ layer, values }) =>
    layer.kind === "inline" ? { ...layer, text: JSON.stringify(otherValue(values)) } : layer,
  );
  return {
    overrides,
    otherOverrides: { ...overrides, values: otherLayers, set: set.flatMap(otherAssignment) },
    given: new GivenValues(texts, [flags.release, flags.namespace, flags.environment]),
    givenPaths: [...pathsIn(uncommitted), ...setPaths],
  };
}
