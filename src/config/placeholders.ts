import { isMap } from "../kube/json.ts";
import { nearestName } from "../text/nearest.ts";
import { code } from "../text/phrases.ts";

export const PLACEHOLDERS = ["name", "environment", "namespace"] as const;
export type Placeholder = (typeof PLACEHOLDERS)[number];

export const ANY_PLACEHOLDER = /\{(name|environment|namespace)\}/g;

export const placeholdersIn = (text: string): Placeholder[] =>
  PLACEHOLDERS.filter((name) => text.includes(`{${name}}`));

/** A word in braces. In `set`, that may as well be meant as text. */
const IN_BRACES = /(?<![{$])\{([A-Za-z][\w-]*)\}/g;

export interface PlaceholderFault {
  path: (string | number)[];
  message: string;
}

interface Patterned {
  chart?: string;
  manifests?: string[];
  from?: string[];
  environment?: string;
  environments?: string[];
  values: string[];
}

function* textsIn(node: unknown, path: PlaceholderFault["path"]): Generator<[PlaceholderFault["path"], string]> {
  if (typeof node === "string") yield [path, node];
  else if (Array.isArray(node)) for (const [index, item] of node.entries()) yield* textsIn(item, [...path, index]);
  else if (isMap(node)) for (const [key, child] of Object.entries(node)) yield* textsIn(child, [...path, key]);
}

/** Each placeholder of an entry that nothing can fill. */
export function* placeholderFaults(entry: Patterned): Generator<PlaceholderFault> {
  const sources = [entry.chart ?? "", ...(entry.manifests ?? []), ...entry.values];
  const hasEnvironments =
    entry.from || entry.environments || (entry.environment && !entry.environment.includes("{environment}"));
  const canFillEnvironment = hasEnvironments || sources.some((pattern) => pattern.includes("{environment}"));
  for (const [path, text] of textsIn(entry, [])) {
    for (const [spelled, name = ""] of text.matchAll(IN_BRACES)) {
      const meant =
        PLACEHOLDERS.find((it) => it === name || (name.length > 2 && it.startsWith(name))) ??
        nearestName(name, PLACEHOLDERS);
      if (path[0] === "from") yield { path, message: `${code(spelled)} cannot be filled here; use \`*\`` };
      else if (meant !== name && (meant || path[0] !== "set")) {
        yield {
          path,
          message: `${code(spelled)} is no placeholder; there are \`{name}\`, \`{environment}\` and \`{namespace}\``,
        };
      } else if (name === "environment" && !canFillEnvironment) {
        yield { path, message: "nothing fills `{environment}`; add `environments`, or use it in `values`" };
      }
    }
  }
}
