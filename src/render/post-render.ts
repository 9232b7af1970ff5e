import type { JsonMap } from "../kube/json.ts";
import { at, isEmpty, isMap, mapAt } from "../kube/json.ts";
import type { YamlLimits } from "../kube/yaml.ts";
import { parseYaml } from "../kube/yaml.ts";
import { withMarks } from "../model/deployers/marks.ts";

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

/** Helm's output after its post-renderers, which hooks do not go through. */
export async function postRendered(
  output: string,
  renderers: JsonMap[],
  run: (manifest: string, renderer: JsonMap) => Promise<string>,
  limits: YamlLimits,
): Promise<string> {
  const objectsIn = (text: string): JsonMap[] => parseYaml(text, limits).filter(isMap);
  const objects = output
    .split(/^---[ \t]*$/m)
    .flatMap((text) => objectsIn(text).map((object) => marked(object, SOURCE_LINE.exec(text)?.[1])));
  const ordinary = objects.filter((object) => !isHook(object));
  if (ordinary.length === 0) return output;
  let manifest = ordinary.map((object) => JSON.stringify(object)).join("\n---\n");
  for (const renderer of renderers) manifest = await run(manifest, renderer);
  return [...objectsIn(manifest), ...objects.filter(isHook)].map(unmarked).join("");
}
