import { isMap } from "../kube/json.ts";
import { oncePer } from "../kube/memo.ts";
import type { Chart } from "../sources/chart/assemble.ts";
import { ChartError } from "../sources/errors.ts";

const BUILT_INTO_HELM =
  /^https?:\/\/json-schema\.org\/(draft-0[467]\/|draft\/(2019-09|2020-12)\/)schema#?$|^http:\/\/json-schema\.org\/schema#?$/;

function reachesOutside(node: unknown): boolean {
  if (Array.isArray(node)) return node.some(reachesOutside);
  return Object.entries(isMap(node) ? node : {}).some(([key, value]) => {
    if (typeof value !== "string") return reachesOutside(value);
    return key === "$schema"
      ? !BUILT_INTO_HELM.test(value)
      : /^\$(ref|dynamicRef|recursiveRef)$/.test(key) && !value.startsWith("#");
  });
}

/** Helm loads what a `values.schema.json` refers to, from any file or address. */
export const hasOutsideSchema = oncePer(findsOutsideSchema);

function findsOutsideSchema(chart: Chart): boolean {
  return chart.homes.some(({ prefix, folder, logical }) => {
    const schema = chart.files.get(`${prefix}values.schema.json`);
    try {
      return schema !== undefined && schema.length > 0 && reachesOutside(JSON.parse(new TextDecoder().decode(schema)));
    } catch {
      throw new ChartError("it is not valid JSON", {
        file: { path: [folder ?? logical, "values.schema.json"].filter(Boolean).join("/") },
      });
    }
  });
}
