import type { YamlLimits } from "../kube/yaml.ts";
import type { ReleaseSource, ValuesLayer } from "../model/release.ts";
import { chartFolderOf, pathInTree } from "../model/release.ts";
import type { Chart } from "../sources/chart/assemble.ts";
import { ChartError } from "../sources/errors.ts";
import type { GitAccess } from "../sources/git/access.ts";
import { cleanPath, type Tree } from "../sources/git/tree.ts";
import { encryptionOf, placeholderKind } from "../sources/text.ts";
import { code } from "../text/phrases.ts";
import { keysOnly } from "./encrypted.ts";
import type { ValuesFile } from "./layer.ts";
import { standInsWithin } from "./stand-ins.ts";

/** Where a release's values files are looked for. */
export interface ValuesHome {
  tree: Tree;
  git: GitAccess;
  /** Has the files that `tree` lacks. */
  former?: Tree;
  chart?: Chart;
  limits: YamlLimits;
}

export function chartDefaults(tree: Tree, source: ReleaseSource, chart: Chart): ValuesFile {
  const folder = source.chart.kind === "folder" ? source.chart.path : chart.metadata.name;
  const path = cleanPath(folder, "values.yaml");
  if (source.options.replacesDefaults) return { path, content: Buffer.alloc(0) };
  const gitId = chartFolderOf(source) === undefined ? undefined : tree.file(path)?.id;
  const content = chart.files.get("values.yaml") ?? Buffer.alloc(0);
  if (source.keptDefaults === undefined) return { path, content, gitId };
  return { path, content: Buffer.from(source.keptDefaults), host: content, gitId };
}

/** A layer of which not even the keys are known. `what` completes "the values in …". */
interface UnknownLayer {
  what: string;
}

type ReadLayer = ValuesFile | UnknownLayer | undefined;

/** Such a file is often kept out of git, and put in place by the deploy. */
export const mayHoldSecrets = (path: string): boolean => /secret/i.test(path);

async function readFile(home: ValuesHome, layer: Extract<ValuesLayer, { kind: "file" }>): Promise<ReadLayer> {
  const { path, at, isOptional, isSecret } = layer;
  const named = at ? await home.git.treeAt(at) : home.tree;
  const tree = named.file(path) || !home.former ? named : home.former;
  const entry = tree.file(path);
  if (!entry) {
    if (isOptional) return undefined;
    if (isSecret || mayHoldSecrets(path)) return { what: `${code(path)}, which is not in the repository` };
    throw new ChartError(`the values file ${named.whyMissing(path)}`);
  }
  const content = await tree.bytes(path);
  const gitId = at ? undefined : entry.id;
  const encryption = encryptionOf(content);
  if (encryption || isSecret) {
    const keys = encryption === "git-crypt" ? undefined : keysOnly(content, home.limits);
    return keys ? { path, gitId, host: content, ...keys } : { what: `${code(path)}, which is encrypted` };
  }
  const placeholder = placeholderKind(content);
  if (placeholder) throw new ChartError(`it is ${placeholder}`, { file: { path } });
  return { path, content, gitId };
}

async function readText(
  { tree, limits }: ValuesHome,
  layer: Extract<ValuesLayer, { text: string }>,
): Promise<ReadLayer> {
  const { path, text, kind } = layer;
  const gitId = tree.file(path)?.id;
  const place = { path, gitId, host: gitId ? await tree.bytes(path) : undefined, isInline: kind === "inline" };
  const content = Buffer.from(text);
  if (kind === "evaluated" || !layer.isSecret) return { ...place, content, standIns: standInsWithin(text, limits) };
  const keys = keysOnly(content, limits, layer.replaced);
  return keys ? { ...place, ...keys } : { what: `the Secret in ${code(path)}` };
}

async function readLayer(home: ValuesHome, layer: ValuesLayer): Promise<ReadLayer> {
  switch (layer.kind) {
    case "file":
      return readFile(home, layer);
    case "inline":
    case "evaluated":
      return readText(home, layer);
    case "packaged": {
      const content = home.chart?.files.get(layer.path);
      if (!content && !layer.isOptional && home.chart)
        throw new ChartError(`it has no values file ${code(layer.path)}`);
      return content && { path: layer.path, content };
    }
    case "unknown":
      return { what: layer.what };
  }
}

export interface ReleaseLayers {
  /** In order, without the chart's own defaults. */
  files: ValuesFile[];
  /** Names each layer whose keys are not known. */
  unknown: string[];
}

export async function readLayers(home: ValuesHome, { values }: ReleaseSource): Promise<ReleaseLayers> {
  // One call to git for all of them; the reads below then find them cached.
  const paths = values.flatMap((layer) => pathInTree(layer) ?? []);
  await home.tree.readAll(paths.flatMap((path) => home.tree.file(path) ?? []));
  const layers: ReleaseLayers = { files: [], unknown: [] };
  for (const layer of values) {
    const read = await readLayer(home, layer);
    if (read && "what" in read) layers.unknown.push(read.what);
    else if (read) layers.files.push(read);
  }
  return layers;
}
