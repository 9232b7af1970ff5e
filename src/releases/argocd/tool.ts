// Which tool makes the objects of a source.

import type { Maybe } from "../../kube/json.ts";
import { isEmpty, isMap } from "../../kube/json.ts";
import type { Tree } from "../../sources/git/tree.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { kustomizationIn } from "../../sources/kustomize/closure.ts";
import type { ArgoSource } from "./schema.ts";

const BLOCKS = ["helm", "kustomize", "directory", "plugin"] as const;
export type Tool = (typeof BLOCKS)[number];

function saysNothing(value: Maybe): boolean {
  return isMap(value) ? Object.values(value).every(saysNothing) : !value || isEmpty(value);
}

/** Argo CD drops a block that sets nothing, but for a plugin's. */
export function statedTools(source: ArgoSource): Tool[] {
  const blocks: Record<Tool, Maybe> = JSON.parse(JSON.stringify(source));
  return BLOCKS.filter((tool) => (tool === "plugin" ? source.plugin : !saysNothing(blocks[tool])));
}

/** A block decides. Without one, a kustomization beats a chart beside it. */
export function toolFor(source: ArgoSource, tree: Tree, folder: string): Tool {
  const [stated] = statedTools(source);
  if (stated) return stated;
  if (kustomizationIn(tree, folder)) return "kustomize";
  return tree.file(cleanPath(folder, "Chart.yaml")) ? "helm" : "directory";
}
