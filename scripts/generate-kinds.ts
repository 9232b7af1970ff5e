// Rewrites src/kube/kinds.generated.json from a real API server's OpenAPI document.
import { writeFile } from "node:fs/promises";
import { execa } from "execa";
import * as z from "zod";
import { fieldFromOpenApi, openApiSchema } from "../src/kube/openapi.ts";
import type { FieldEntry } from "../src/kube/shape.ts";
import { startControlPlane } from "./control-plane.ts";

const groupVersionKind = z.object({ group: z.string(), version: z.string(), kind: z.string() });
const operation = z.object({ "x-kubernetes-group-version-kind": groupVersionKind.optional() });
const documentSchema = z.object({
  paths: z.record(z.string(), z.object({ patch: operation.optional() })),
  components: z.object({ schemas: z.record(z.string(), z.unknown()).default({}) }),
});
const definitionSchema = z.object({ "x-kubernetes-group-version-kind": z.array(groupVersionKind).default([]) });

const SPECIAL: Record<string, string> = { Quantity: "quantity", IntOrString: "intOrString", JSONSchemaProps: "any" };
const shortName = (name: string): string => name.split(".").slice(-3).join(".");

const plane = await startControlPlane();
const get = async (path: string): Promise<unknown> =>
  JSON.parse((await execa(plane.kubectl, ["--kubeconfig", plane.kubeconfig, "get", "--raw", path])).stdout);

const definitions = new Map<string, unknown>();
const kinds = new Map<string, { type: string; namespaced: boolean }>();
const types = new Map<string, FieldEntry>();

function reference(pointer: string): FieldEntry {
  const name = pointer.replace("#/components/schemas/", "");
  const special = SPECIAL[name.split(".").at(-1) ?? ""];
  if (special) return special;
  const schema = openApiSchema.parse(definitions.get(name));
  if (!schema.properties) return schema.type === "string" ? "string" : "any";
  if (!types.has(shortName(name))) {
    types.set(shortName(name), "any");
    // A whole object's status is never applied; a claim template's is part of the template.
    if (name.split(".").at(-1) !== "PersistentVolumeClaim" && schema.properties.kind) delete schema.properties.status;
    types.set(shortName(name), fieldFromOpenApi(schema, reference));
  }
  return shortName(name);
}

try {
  const index = z.object({ paths: z.record(z.string(), z.unknown()) }).parse(await get("/openapi/v3"));
  for (const path of Object.keys(index.paths).filter((name) => /\/v\d/.test(name))) {
    const document = documentSchema.parse(await get(`/openapi/v3/${path}`));
    const schemas = Object.entries(document.components.schemas);
    for (const [name, schema] of schemas) definitions.set(name, schema);
    for (const [url, { patch }] of Object.entries(document.paths)) {
      const served = patch?.["x-kubernetes-group-version-kind"];
      if (!served || !url.endsWith("{name}")) continue;
      const [name] =
        schemas.find(([, schema]) =>
          definitionSchema
            .parse(schema)
            ["x-kubernetes-group-version-kind"].some((it) => it.kind === served.kind && it.group === served.group),
        ) ?? [];
      const key = [served.group, served.version, served.kind].filter(Boolean).join("/");
      if (name) kinds.set(key, { type: String(reference(name)), namespaced: url.includes("{namespace}") });
    }
  }
  const { gitVersion } = z.object({ gitVersion: z.string() }).parse(await get("/version"));
  const lines = (table: Map<string, unknown>): string =>
    [...table.keys()]
      .sort()
      .map((key) => `${JSON.stringify(key)}:${JSON.stringify(table.get(key))}`)
      .join(",\n");
  const version = /\d+\.\d+\.\d+/.exec(gitVersion)?.[0];
  await writeFile(
    new URL("../src/kube/kinds.generated.json", import.meta.url),
    `{"version":"${version}",\n"kinds":{\n${lines(kinds)}},\n"types":{\n${lines(types)}}}\n`,
  );
} finally {
  await plane.stop();
}
