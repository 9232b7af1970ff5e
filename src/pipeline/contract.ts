import * as z from "zod";
import { ConfigError } from "../config/document.ts";
import type { EnvContract } from "../config/repository.ts";
import { parseYaml, YamlError, type YamlLimits } from "../kube/yaml.ts";
import type { Tree } from "../sources/git/tree.ts";

const schemaSchema = z.union([
  z.array(z.string()).transform((allowed) => ({ allowed, required: [] })),
  z
    .object({ properties: z.record(z.string(), z.unknown()), required: z.array(z.string()).default([]) })
    .transform(({ properties, required }) => ({ allowed: Object.keys(properties), required })),
]);

/** The contract with the names from the application's own schema, which changes with the application. */
export async function readContract(
  contract: EnvContract | undefined,
  tree: Tree,
  limits: YamlLimits,
): Promise<EnvContract | undefined> {
  if (!contract?.schema) return contract;
  try {
    const { data } = schemaSchema.safeParse(parseYaml(await tree.text(contract.schema), limits)[0]);
    if (!data)
      throw new ConfigError(contract.schema, 1, "expected a JSON Schema with `properties`, or a list of names");
    return {
      ...contract,
      allowed: [...contract.allowed, ...data.allowed],
      required: [...contract.required, ...data.required],
    };
  } catch (error) {
    throw error instanceof YamlError ? new ConfigError(contract.schema, error.line ?? 1, error.message) : error;
  }
}
