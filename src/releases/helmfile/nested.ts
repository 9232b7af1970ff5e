// What a state's `helmfiles` lead to, and what each entry hands down.

import type { Json, JsonMap } from "../../kube/json.ts";
import { at, listAt, mapAt, mapValues, newMap } from "../../kube/json.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { skipsMissing } from "./files.ts";
import type { HelmfileEntry } from "./release-entry.ts";
import type { HelmfileState, StateRequest } from "./state.ts";

export interface NestedState extends StateRequest {
  /** Undefined where the parent's hold. */
  selectors?: string[];
}

const INHERITABLE = ["repositories", "helmDefaults", "commonLabels", "apiVersions", "kubeVersion", "templates"];

function statesIn({ reader, content }: HelmfileState, named: string): string[] {
  const { tree } = reader.context;
  return reader.files.existing(named, skipsMissing(content.missingFileHandler)).flatMap((path) => {
    if (!tree.folder(path)) return path;
    return tree.glob(cleanPath(path, "*")).filter((file) => /\.ya?ml(\.gotmpl)?$/.test(file));
  });
}

export function nestedStates(parent: HelmfileState, entry: Json): NestedState[] {
  const { content, environment, reader } = parent;
  const entries = listAt(entry, "values");
  const inherits = listAt(entry, "inherits");
  const handedDown = {
    environment: environment.name,
    passed: entries.length > 0 ? { entries, files: reader.files } : undefined,
    inherited: {
      content: mapValues(content, (value, key) =>
        INHERITABLE.includes(key) && inherits.includes(key) ? value : undefined,
      ),
      environment: inherits.includes("environments") ? environment : undefined,
    },
    selectors: Array.isArray(at(entry, "selectors")) ? listAt(entry, "selectors").map(String) : undefined,
  };
  const paths = statesIn(parent, typeof entry === "string" ? entry : String(at(entry, "path")));
  return paths.map((path) => ({ ...handedDown, path }));
}

export function labelsOf({ name, namespace = "", chart, stated }: HelmfileEntry): JsonMap {
  return newMap(mapAt(stated, "labels"), { name, namespace, chart: chart.split("/").at(-1) ?? "" });
}

/** One selector is enough, and all of its terms must hold. */
export function isSelected(entry: HelmfileEntry, selectors: string[]): boolean {
  const labels = labelsOf(entry);
  const holds = (term: string): boolean => {
    const [, key = "", operator, value] = /^(.*?)(!?=)(.*)$/.exec(term) ?? [];
    return (key in labels && String(labels[key]) === value) === (operator === "=");
  };
  return selectors.length === 0 || selectors.some((selector) => selector.split(",").every(holds));
}
