import type { JsonMap } from "../kube/json.ts";
import { at, isEmpty, isMap, mapAt } from "../kube/json.ts";
import type { YamlLimits } from "../kube/yaml.ts";
import { parseYaml, YamlError } from "../kube/yaml.ts";
import { withMarks } from "../model/deployers/marks.ts";

const SEPARATOR = /^---[ \t]*$/m;
const SOURCE_LINE = /^# Source: (.+)$/m;
/** Kustomize drops comments, so the template's name goes through it as an annotation. */
const SOURCE_MARK = "chart-drift.invalid/source";

function marked(object: JsonMap, source: string | undefined): JsonMap {
  return source ? withMarks(object, { annotations: { [SOURCE_MARK]: source } }) : object;
}

function unmarked(object: JsonMap): string {
  const { annotations, ...metadata } = mapAt(object, "metadata");
  const { [SOURCE_MARK]: source, ...own } = mapAt(annotations);
  const body = { ...object, metadata: isEmpty(own) ? metadata : { ...metadata, annotations: own } };
  return `---\n${source ? `# Source: ${source}\n` : ""}${JSON.stringify(body)}\n`;
}

const isHook = (object: JsonMap): boolean => at(object, "metadata", "annotations", "helm.sh/hook") !== undefined;

export function repeatedKeyOf(text: string, limits: YamlLimits): YamlError | undefined {
  try {
    parseYaml(text, limits, "go-yaml-3");
    return undefined;
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    return error.message.includes("duplicated mapping key") ? error : undefined;
  }
}

/** Helm takes the last of a repeated key, and Kustomize refuses it. Gives the first such template, by Helm's name. */
export function templateRepeatingKey(output: string, withHooks: boolean, limits: YamlLimits): string | undefined {
  const passed = output.split(SEPARATOR).filter((text) => withHooks || !/helm\.sh\/hook["']?:/.test(text));
  const refused = passed.find((text) => repeatedKeyOf(text, limits));
  return refused && (SOURCE_LINE.exec(refused)?.[1] ?? "");
}

/** Helm's output after its post-renderers. */
export async function postRendered(
  output: string,
  { postRenderers, postRendersHooks }: { postRenderers: JsonMap[]; postRendersHooks?: boolean },
  run: (manifest: string, renderer: JsonMap) => Promise<string>,
  limits: YamlLimits,
): Promise<string> {
  const objectsIn = (text: string): JsonMap[] => parseYaml(text, limits).filter(isMap);
  const objects = output
    .split(SEPARATOR)
    .flatMap((text) => objectsIn(text).map((object) => marked(object, SOURCE_LINE.exec(text)?.[1])));
  const isSpared = (object: JsonMap): boolean => !postRendersHooks && isHook(object);
  const passed = objects.filter((object) => !isSpared(object));
  if (passed.length === 0) return output;
  let manifest = passed.map((object) => JSON.stringify(object)).join("\n---\n");
  for (const renderer of postRenderers) manifest = await run(manifest, renderer);
  return [...objectsIn(manifest), ...objects.filter(isSpared)].map(unmarked).join("");
}
