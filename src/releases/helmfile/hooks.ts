import { listAt, mapAt, mapsAt } from "../../kube/json.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import type { Extraction } from "../extractor.ts";
import { digestOf, extraction } from "../extractor.ts";
import type { HelmfileState } from "./state.ts";

/** A hook is never run, so a change to it, or to a file that it names, is unread. */
export function hooksOf({ content, path, reader }: HelmfileState, lineage: string[]): Extraction {
  const { folder } = reader.files;
  const holders = [content, ...mapsAt(content, "releases"), ...Object.values(mapAt(content, "templates"))];
  const hooks = holders.flatMap((holder) => mapsAt(holder, "hooks"));
  const reason = "it goes into a helmfile hook, which is not run";
  const words = hooks
    .flatMap(({ command = "", args, kubectlApply }) => [
      command,
      ...listAt(args),
      ...Object.values(mapAt(kubectlApply)),
    ])
    .flatMap((word) => (typeof word === "string" ? word.split(/[\s="']+/) : []));
  const named = [...new Set(words.filter((word) => /[./]/.test(word)).map((word) => cleanPath(folder, word)))];
  const inputs = named.filter((it) => it !== folder && it !== "" && typeof reader.context.tree.find(it) === "object");
  return extraction({
    unfollowed: inputs.length > 0 ? [{ path, reason, inputs, lineage, hidesNoRelease: true }] : [],
    unmodelled: [...new Set(hooks.map(digestOf))].map((digest) => ({
      key: path,
      digest,
      reason,
      path,
      inputs: [...reader.templates.inputs],
      lineage,
    })),
  });
}
