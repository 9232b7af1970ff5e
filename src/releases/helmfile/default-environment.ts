// helmfile's `default` environment exists without being declared. Yet most states that list their own environments
// are never run in it, so it counts only where a state works in it and has something for it alone.

import { append, groupBy } from "../../kube/json.ts";
import type { Release } from "../../model/release.ts";
import type { Tree } from "../../sources/git/tree.ts";
import type { Extraction } from "../extractor.ts";
import { extraction } from "../extractor.ts";

function lacksAFile(tree: Tree, { source }: Release): boolean {
  return source.values.some((layer) => layer.kind === "file" && !layer.isOptional && !tree.file(layer.path));
}

/** What of `tried` is deployed, beside the `named` environments. `asking` are the states that test for `default`. */
export function meantForDefault(tree: Tree, tried: Extraction, named: Extraction, asking: Set<string>): Extraction {
  const readByNamed = new Set([...named.reached, ...named.releases.flatMap(({ inputs }) => inputs)]);
  const found = extraction();
  for (const [path, releases] of groupBy(tried.releases, ({ source }) => source.definition.file ?? "")) {
    const inputs = releases.flatMap((release) => release.inputs);
    const ownFiles = inputs.filter((input) => !readByNamed.has(input) && tree.file(input));
    if (ownFiles.length === 0 && !asking.has(path)) continue;
    const works = !tried.unfollowed.some((it) => it.path === path && !it.hidesNoRelease);
    if (works && !releases.some((release) => lacksAFile(tree, release))) {
      append(found.releases, releases);
    } else if (ownFiles.length > 0) {
      const reason = "only helmfile's `default` environment reads it, and the state does not work in that one";
      const { lineage } = releases[0].source.definition;
      found.unfollowed.push({ path, reason, inputs: ownFiles, lineage, hidesNoRelease: true, isDormant: true });
    }
  }
  return found;
}
