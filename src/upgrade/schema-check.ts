import type { KubeObject } from "../kube/object.ts";
import { apiOf } from "../kube/object.ts";
import type { SchemaCheck } from "./deployed.ts";

/** The schema library is slow to load, and most releases do without it. */
export async function schemaCheckFor(objects: KubeObject[]): Promise<SchemaCheck | undefined> {
  const defined = new Set(objects.flatMap(({ schemas }) => [...(schemas?.keys() ?? [])]));
  if (!objects.some((object) => defined.has(apiOf(object)))) return undefined;
  return (await import("./custom-schema.ts")).schemaRefusals;
}
