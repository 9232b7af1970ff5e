// A stand-in has the right type and truth, but a chart that looks at its text may take another branch than the deploy.

import type { SuppliedValue } from "../../model/release.ts";
import type { ValuesPath } from "../../model/values-paths.ts";
import { actionsIn } from "../../render/go-actions.ts";
import type { Rendering } from "../../render/render.ts";
import type { StoredRelease } from "../../sources/state.ts";
import { suppliedPathsOf } from "../../values/stand-ins.ts";
import { twinsOf } from "../as-deployed/twins.ts";
import type { BlindSpot } from "../output.ts";

const LOOKS_AT_TEXT =
  /\b(eq|ne|lt|le|gt|ge|contains|has|hasPrefix|hasSuffix|hasKey|semverCompare|regexMatch|index|pluck|get)\b/;

/** Whether a template compares one of the values, by its path or through a variable. */
function comparesAny(template: string, spellings: string[]): boolean {
  const actions = actionsIn(template);
  const words = (action: string): string[] => action.match(/\.Values\.[\w.]*\w|\$\w+/g) ?? [];
  const names = new Set(spellings);
  for (const action of actions) {
    const variable = /(\$\w+) *:?=/.exec(action)?.[1];
    if (variable && words(action).some((word) => names.has(word))) names.add(variable);
  }
  return actions.some(
    (action) => LOOKS_AT_TEXT.test(action.replace(/"[^"]*"/g, "")) && words(action).some((word) => names.has(word)),
  );
}

/** A sample, a truth value and an empty value are rendered as they are. */
function unseenPaths({ request, release }: Rendering): ValuesPath[] {
  const isExact = ({ sample, sketch }: SuppliedValue): boolean =>
    sample !== undefined || (sketch !== undefined && (!sketch || sketch === true));
  const exact = new Set(release.source.supplied.filter(isExact).map(({ path }) => path.join(".")));
  return suppliedPathsOf(request).filter((path) => !exact.has(path.join(".")));
}

export function blindSpotOf(rendering: Rendering, stored: StoredRelease | undefined): BlindSpot {
  if (rendering.unknownLayers.length > 0 && !stored?.userValues) return "everywhere";
  const paths = unseenPaths(rendering);
  const sources = new Set<string>();
  if (paths.length === 0) return sources;
  const { files, homes } = rendering.request.chart;
  for (const { logical, prefix } of homes) {
    const depth = logical.split("/charts/").length - 1;
    const spellings = paths.map((path) => `.Values.${(path[0] === "global" ? path : path.slice(depth)).join(".")}`);
    for (const [path, content] of files) {
      if (
        !path.startsWith(`${prefix}templates/`) ||
        path.endsWith("NOTES.txt") ||
        !comparesAny(content.toString(), spellings)
      )
        continue;
      if (/\/_[^/]*$/.test(path)) return "everywhere";
      sources.add(`${logical}/${path.slice(prefix.length)}`);
    }
  }
  // An object that only one of the two renders has hangs on a stand-in too.
  for (const [object, twin] of twinsOf(rendering.objects, rendering.variant ?? rendering.objects)) {
    if (!twin) sources.add(object.source ?? "");
  }
  for (const [object, twin] of twinsOf(rendering.variant ?? [], rendering.objects)) {
    if (!twin) sources.add(object.source ?? "");
  }
  return sources;
}
