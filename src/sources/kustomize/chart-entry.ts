// One entry of a kustomization's `helmCharts`.

import * as z from "zod";
import type { Json, JsonMap } from "../../kube/json.ts";
import { isMap } from "../../kube/json.ts";
import { code } from "../../text/phrases.ts";
import { InputError } from "../errors.ts";

const text = z.string().default("");
const flag = z.boolean().default(false);

const entrySchema = z.object({
  name: z.string().min(1),
  // Kustomize takes a bare `1.2` too.
  version: z.union([z.string(), z.number()]).transform(String).default(""),
  repo: text,
  releaseName: text,
  namespace: text,
  nameTemplate: text,
  valuesFile: text,
  additionalValuesFiles: z.array(z.string()).default([]),
  valuesInline: z.custom<JsonMap>(isMap).optional(),
  valuesMerge: z.enum(["", "override", "merge", "replace"]).default(""),
  includeCRDs: flag,
  skipHooks: flag,
  skipTests: flag,
  apiVersions: z.array(z.string()).default([]),
  kubeVersion: z.union([z.string(), z.number()]).transform(String).optional(),
  debug: flag,
  devel: flag,
});

export type ChartEntry = z.infer<typeof entrySchema>;

export const CHART_FIELDS = Object.keys(entrySchema.shape);

export function parseChartEntry(stated: Json): ChartEntry {
  const { data, error } = entrySchema.safeParse(stated);
  if (data) return data;
  throw new InputError(`in its \`helmCharts\`, ${code(String(error.issues[0]?.path[0]))} is missing or not valid`);
}

/** Where the chart lies once it is pulled, relative to the kustomization. One that is there already is not pulled. */
export function chartPathOf({ name, version, repo }: ChartEntry, chartHome: string): string {
  const home = version && repo ? `${chartHome}/${name}-${version}` : chartHome;
  return `${home}/${name}`;
}
