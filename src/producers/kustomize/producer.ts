import type { ManifestRecipe } from "../../model/release.ts";
import { closureOf } from "../../sources/kustomize/closure.ts";
import { buildDocuments } from "../../sources/kustomize/documents.ts";
import { outputOfDocuments } from "../manifests/output.ts";
import type { Producer } from "../producer.ts";

export function kustomization({ folder, overlay }: Extract<ManifestRecipe, { kind: "kustomization" }>): Producer {
  return {
    async produce(run, { tree: own, release }) {
      const at = release.source.manifests?.at;
      const tree = at ? await run.git.treeAt(at) : own;
      const closure = await closureOf(tree, folder, overlay, run.engine.limits);
      const built = await buildDocuments(run, tree, closure);
      const leftOut = closure.leftOut.map(({ path, reason }) => ({ path, reason, isRefusal: false }));
      return outputOfDocuments(run.engine, tree, release, { ...built, unread: [...built.unread, ...leftOut] });
    },
  };
}
