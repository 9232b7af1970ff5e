import type { Release, ValuesLayer } from "../../config/release.ts";
import type { Json, JsonMap } from "../../kube/json.ts";
import { isEmpty } from "../../kube/json.ts";
import type { Tree } from "../git/tree.ts";

/** One YAML document that may define releases. */
export interface Definition {
  file: string;
  document: JsonMap;
}

/** Something that looks like a release, with why it cannot be reviewed. */
export interface Unfollowed {
  file: string;
  reason: string;
}

export type Follower = (definition: Definition, tree: Tree, all: Definition[]) => Iterable<Release | Unfollowed>;

export function inlineLayer(file: string, values: Json | undefined): ValuesLayer[] {
  return isEmpty(values) ? [] : [{ file, inline: typeof values === "string" ? values : JSON.stringify(values) }];
}

export const hasChart = (tree: Tree, folder: string): boolean => tree.file(`./${folder}/Chart.yaml`) !== undefined;

/** Registries are often named without their scheme. */
export const withScheme = (url: string): string => (url.includes("://") ? url : `oci://${url}`);

/** `oci://host/path/name` as a repository and a name. */
export function splitReference(reference: string): { repository: string; name: string } {
  const slash = reference.lastIndexOf("/");
  return { repository: reference.slice(0, slash), name: reference.slice(slash + 1) };
}

const ENVIRONMENT =
  /(?:^|[-_./])((?:dev|development|test|qa|uat|stag(?:e|ing)|stg|sandbox|preprod|prod|production|prd)(?:-[a-z\d]+)*)(?=$|[_./])/;

export function guessEnvironment(...names: string[]): string | undefined {
  return names.map((name) => ENVIRONMENT.exec(name)?.[1]?.replace(/-values$/, "")).find(Boolean);
}
