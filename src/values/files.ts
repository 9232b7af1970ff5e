import type { ReleaseSource, ValuesLayer } from "../model/release.ts";
import { chartFolderOf, pathInTree } from "../model/release.ts";
import type { Chart } from "../sources/chart/assemble.ts";
import { ChartError } from "../sources/errors.ts";
import type { GitAccess } from "../sources/git/access.ts";
import { cleanPath, type Tree } from "../sources/git/tree.ts";
import { placeholderKind } from "../sources/text.ts";
import { code } from "../text/phrases.ts";

/** One layer of values, as it is passed to Helm. */
export interface ValuesFile {
  path: string;
  content: Buffer;
  /** Written inside the file at `path`, such as an Argo CD Application. */
  isInline?: boolean;
  /** The file at `path`, where `content` is only made from it. */
  host?: Buffer;
  gitId?: string;
}

/** Where a release's values files are looked for. */
export interface ValuesHome {
  tree: Tree;
  git: GitAccess;
  /** Has the files that `tree` lacks. */
  former?: Tree;
  chart?: Chart;
}

export function chartDefaults(tree: Tree, source: ReleaseSource, chart: Chart): ValuesFile {
  const folder = source.chart.kind === "folder" ? source.chart.path : source.chart.name;
  const path = cleanPath(folder, "values.yaml");
  if (source.options.replacesDefaults) return { path, content: Buffer.alloc(0) };
  const gitId = chartFolderOf(source) === undefined ? undefined : tree.file(path)?.id;
  return { path, content: chart.files.get("values.yaml") ?? Buffer.alloc(0), gitId };
}

async function readFile(home: ValuesHome, layer: Extract<ValuesLayer, { kind: "file" }>): Promise<ValuesFile[]> {
  const { path, at, isOptional } = layer;
  const named = at ? await home.git.treeAt(at) : home.tree;
  const tree = named.file(path) || !home.former ? named : home.former;
  const entry = tree.file(path);
  if (!entry && isOptional) return [];
  if (!entry) throw new ChartError(`the values file ${named.whyMissing(path)}`);
  const content = await tree.bytes(path);
  const placeholder = placeholderKind(content);
  if (placeholder) throw new ChartError(`it is ${placeholder}`, { file: { path } });
  return [{ path, content, gitId: at ? undefined : entry.id }];
}

async function readLayer(home: ValuesHome, layer: ValuesLayer): Promise<ValuesFile[]> {
  switch (layer.kind) {
    case "file":
      return readFile(home, layer);
    case "inline":
    case "evaluated": {
      const gitId = home.tree.file(layer.path)?.id;
      const host = gitId ? await home.tree.bytes(layer.path) : undefined;
      return [{ path: layer.path, content: Buffer.from(layer.text), isInline: layer.kind === "inline", host, gitId }];
    }
    case "packaged": {
      const content = home.chart?.files.get(layer.path);
      if (content) return [{ path: layer.path, content }];
      if (layer.isOptional || !home.chart) return [];
      throw new ChartError(`it has no values file ${code(layer.path)}`);
    }
    case "unknown":
      return [];
  }
}

/** A release's layers, in order, without the chart's own defaults. */
export async function readLayers(home: ValuesHome, { values }: ReleaseSource): Promise<ValuesFile[]> {
  // One call to git for all of them; the reads below then find them cached.
  const paths = values.flatMap((layer) => pathInTree(layer) ?? []);
  await home.tree.readAll(paths.flatMap((path) => home.tree.file(path) ?? []));
  const files: ValuesFile[] = [];
  for (const layer of values) files.push(...(await readLayer(home, layer)));
  return files;
}
