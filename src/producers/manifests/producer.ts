import type { ManifestRecipe } from "../../model/object-sources.ts";
import { readDirectory } from "../../releases/argocd/directory.ts";
import { readDocuments } from "../../sources/kustomize/documents.ts";
import type { Producer } from "../producer.ts";
import { outputOfDocuments } from "./output.ts";

export function plainFiles({ files, fillings, inline = [] }: Extract<ManifestRecipe, { kind: "files" }>): Producer {
  return {
    async produce({ engine, git }, { tree: own, release }) {
      const at = release.source.manifests?.at;
      const tree = at ? await git.treeAt(at) : own;
      const read = release.source.options.argocd
        ? await readDirectory(tree, files, engine.limits)
        : await readDocuments(tree, files, engine.limits, {
            needsKind: release.policy.deployer === "kubectl",
            fillings,
          });
      return outputOfDocuments(engine, tree, release, { ...read, documents: [...read.documents, ...inline] });
    },
  };
}
