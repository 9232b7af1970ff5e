import * as z from "zod";
import { parseYaml, YamlError, type YamlLimits } from "../../kube/yaml.ts";
import { ChartError } from "../errors.ts";

const text = z.union([z.string(), z.number()]).transform(String);
const dependencySchema = z.object({
  name: z.string().regex(/^[\w.-]+$/),
  version: text.nullish(),
  repository: z.string().nullish(),
  alias: z.string().nullish(),
  condition: z.string().nullish(),
});
const dependenciesSchema = z.object({ dependencies: z.array(dependencySchema).nullish() }).nullable();
const metadataSchema = z.object({ name: text, version: text, type: z.string().nullish() });

export type Dependency = z.infer<typeof dependencySchema> & { locked?: string };
export type ChartMetadata = z.infer<typeof metadataSchema> & { dependencies: Dependency[] };

export const METADATA_FILES = ["Chart.yaml", "requirements.yaml", "Chart.lock", "requirements.lock"];

/** `folder` names the chart in errors. */
export function readMetadata(
  read: (name: string) => Buffer | undefined,
  folder: string,
  limits: YamlLimits,
): ChartMetadata {
  function parse<Schema extends z.ZodType>(name: string, schema: Schema): z.output<Schema> {
    const path = folder ? `${folder}/${name}` : name;
    try {
      const [document = null] = parseYaml(read(name)?.toString() ?? "", limits);
      const { data, error } = schema.safeParse(document);
      if (error)
        throw new ChartError(`it has no valid \`${error.issues[0]?.path.join(".") || "content"}\``, { file: { path } });
      return data;
    } catch (error) {
      throw error instanceof YamlError ? new ChartError(error.message, { file: { path, line: error.line } }) : error;
    }
  }
  const [declared = [], locked = []] = [METADATA_FILES.slice(0, 2), METADATA_FILES.slice(2)].map((names) =>
    names.flatMap((name) => parse(name, dependenciesSchema)?.dependencies ?? []),
  );
  const dependencies = declared.map((dependency, index) => {
    const pin = [locked[index], ...locked].find(
      (it) => it?.name === dependency.name && it.repository === dependency.repository,
    );
    return { ...dependency, locked: pin?.version ?? undefined };
  });
  return { ...parse("Chart.yaml", metadataSchema), dependencies };
}
