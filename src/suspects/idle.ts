// Proofs that a change to a suspect alters nothing.

import { fingerprint } from "../kube/json.ts";
import type { YamlLimits } from "../kube/yaml.ts";
import { parseYaml, YamlError } from "../kube/yaml.ts";
import type { Statement } from "./statements.ts";
import { linesOf, statementsOfData } from "./statements.ts";

/** What only one side says. Where they differ only in order, that is everything. */
export function changedStatements(before: Statement[], after: Statement[]): Statement[] {
  const [old = [], next = []] = [before, after].map((side) => side.map(({ text }) => text));
  if (old.join("\n") === next.join("\n")) return [];
  const unmatched = (side: Statement[], other: string[]): Statement[] => {
    const left = new Map<string, number>();
    for (const text of other) left.set(text, (left.get(text) ?? 0) + 1);
    return side.filter(({ text }) => {
      const count = left.get(text) ?? 0;
      left.set(text, count - 1);
      return count <= 0;
    });
  };
  const changed = [...unmatched(before, next), ...unmatched(after, old)];
  return changed.length > 0 ? changed : after;
}

const withoutComments = (text: string): string[] => statementsOfData(linesOf(text)).map((it) => it.text);

/** YAML reads `1.10` as `1.1`, and ytt's comments are its program. Whoever wrote them meant a change. */
const LOST_IN_PARSING = /#@.*|(?<![\w.])\d[\w.]*/g;

function meaningOfYaml(text: string, limits: YamlLimits): string | undefined {
  try {
    const lost = withoutComments(text).flatMap((line) => line.match(LOST_IN_PARSING) ?? []);
    const documents = parseYaml(text, limits).filter((document) => document !== null);
    return fingerprint([documents, lost.sort()]);
  } catch (error) {
    if (error instanceof YamlError) return undefined;
    throw error;
  }
}

/** Whether the texts differ only in comments and layout. */
export function meanTheSame(path: string, texts: [string, string], limits: YamlLimits): boolean {
  if (/\.(jsonnet|libsonnet|cue|hcl|py|[jt]s|go)$/.test(path)) {
    const [before, after] = texts.map((text) => linesOf(text).join("\n"));
    return before === after;
  }
  // A template's action runs inside a comment too.
  const actionsOf = (text: string): string => text.match(/\{[{%].*/g)?.join("\n") ?? "";
  if (!/\.(ya?ml|json)$/.test(path) || actionsOf(texts[0]) !== actionsOf(texts[1])) return false;
  const [before, after] = texts.map((text) => meaningOfYaml(text, limits));
  return before !== undefined && before === after;
}
