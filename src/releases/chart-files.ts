// A chart's folder holds more than a render reads: docs, and the values files of other environments.

import { posix } from "node:path";
import picomatch from "picomatch";
import { oncePer } from "../kube/memo.ts";
import { actionsIn } from "../render/go-actions.ts";
import type { ChartIndex } from "../sources/chart/inputs.ts";

const READ_BY_HELM =
  /^(Chart\.(yaml|lock)|requirements\.(yaml|lock)|values\.(yaml|schema\.json)|\.helmignore|(templates|charts|crds)\/.*)$/s;
const DOCS = /^(README|LICEN[CS]E|CHANGELOG|CONTRIBUTING|UPGRAD)[^/]*$/i;
const OTHER_VALUES = /^[^/]*values[^/]*\.ya?ml$|^(values|envs?|environments|ci)\/.*\.ya?ml$/;
const USE_OF_FILES = /\.Files\b(?:\.(?:Get|GetBytes|Lines|Glob) +(?:\( *printf +)?["`]([^"`]*)["`])?/g;

/** `name` is a path inside a chart. */
export const isReadByHelm = (name: string): boolean => READ_BY_HELM.test(name);

/** The globs of the files that a chart's templates ask for. `**` stands for a name that is only known in the render. */
async function globsOf({ tree }: ChartIndex, folder: string): Promise<string[]> {
  const own = tree.filesBelow(folder).filter((path) => isReadByHelm(posix.relative(folder, path)));
  const texts = await tree.texts(own.filter((path) => !path.endsWith(".tgz")));
  const uses = [...texts.values()].flatMap(actionsIn).flatMap((action) => [...action.matchAll(USE_OF_FILES)]);
  return uses.map(([, literal = "%s"]) => literal.replace(/%.*/s, "**") || "**");
}

const knownGlobs = oncePer((_charts: ChartIndex) => new Map<string, Promise<string[]>>());

/** Whether a render of the chart reads this file of its folder, other than as values. */
export async function useOfFile(charts: ChartIndex, folder: string, path: string): Promise<"read" | "maybe" | "never"> {
  const name = posix.relative(`/${folder}`, `/${path}`);
  if (isReadByHelm(name)) return "read";
  const reading = knownGlobs(charts).get(folder) ?? globsOf(charts, folder);
  knownGlobs(charts).set(folder, reading);
  const globs = await reading;
  if (globs.some((glob) => glob !== "**" && picomatch.isMatch(name, glob, { dot: true, bash: true }))) return "read";
  if (DOCS.test(name)) return "never";
  if (globs.includes("**")) return "maybe";
  // A dependency's helpers can read the parent's files too, and a link may lead to any of them.
  const hasOtherReaders =
    charts.metadata(folder)?.dependencies.length !== 0 || charts.tree.linksBelow({ path: folder }).length > 0;
  return hasOtherReaders && !OTHER_VALUES.test(name) && !/^[^/]*\.md$/.test(name) ? "maybe" : "never";
}
