// A case is a pull request for a real controller to deploy. A recording is a case with what became of it.
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { parse, stringify } from "yaml";

/** Cases name these addresses. Whoever runs one puts its own servers in their place. */
export const ORIGIN = "https://github.com/acme/shop.git";
export const CHARTS = "https://charts.example";

/** null deletes a file. */
export type Files = Record<string, string | null>;

export interface Case {
  name: string;
  about: string;
  deployer: "flux" | "argocd";
  /** Created beforehand. */
  namespaces: string[];
  /** Manifests that the cluster has and the repository lacks. */
  setup?: string;
  /** Files that someone applies by hand whenever they change, as nothing in the repository does. */
  applied: string[];
  /** The packages of the chart repository. */
  charts?: Files[];
  /** Commits before `base`. */
  tags?: Record<string, Files>;
  base: Files;
  /** Strategic merge patches, made with kubectl's name between the two commits. */
  byHand?: object[];
  head: Files;
}

export interface Recording extends Case {
  /** `skipped`: Argo CD declined to start the sync. */
  outcome: "succeeds" | "fails" | "skipped";
  errors: string[];
  /** Everything of the case's in the cluster, just before `head` was pushed. */
  before: object[];
  /** The deployed objects once the controllers came to rest. */
  after: object[];
}

export function withAddress<Value>(value: Value, from: string, to: string): Value {
  return JSON.parse(JSON.stringify(value).replaceAll(from, to));
}

/** Takes files and folders. */
export function readCases(...places: string[]): Recording[] {
  const filesIn = (folder) => readdirSync(folder).map((name) => join(folder, name));
  const files = places.flatMap((place) => (statSync(place).isDirectory() ? filesIn(place) : place));
  return files.map((file) => {
    const { before = [], after = [], ...rest } = parse(readFileSync(file, "utf8"));
    const objects = (lines) => lines.map((line) => JSON.parse(line));
    return { ...rest, name: basename(file, ".yaml"), before: objects(before), after: objects(after) };
  });
}

/** Each object is one line of JSON, which keeps the file short. */
export function writeRecording(folder: string, { name, before, after, ...rest }: Recording): void {
  const lines = (objects) => objects.map((object) => JSON.stringify(object));
  const document = { ...rest, before: lines(before), after: lines(after) };
  writeFileSync(join(folder, `${name}.yaml`), stringify(document, { lineWidth: 0, aliasDuplicateObjects: false }));
}
