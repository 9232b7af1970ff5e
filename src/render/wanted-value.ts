// Tells from Helm's error, and the templates, which value a chart asks for.
import type { ValuesPath } from "../model/values-paths.ts";
import type { Chart } from "../sources/chart/assemble.ts";
import { locate } from "../sources/chart/assemble.ts";
import { actionsIn } from "./go-actions.ts";

const VALUES_PATH = /\.Values\.([\w.]*\w)/g;

/** A subchart sees its values without its own name. */
function fromTheTop(spelled: string, logicalFile: string): ValuesPath {
  const path = spelled.split(".");
  const subcharts = [...logicalFile.matchAll(/\/charts\/([^/]+)/g)].map(([, name = ""]) => name);
  return path[0] === "global" ? path : [...subcharts, ...path];
}

/** The value that a `required` is applied to: the first after its message, or else the one piped into it. */
function requiredIn(action: string, message: string): string | undefined {
  const start = action.indexOf(message, action.search(/\brequired\b/));
  if (!/\brequired\b/.test(action) || start < 0) return undefined;
  const spelledIn = (text: string): string[] =>
    [...text.replace(/"[^"]*"/g, "").matchAll(VALUES_PATH)].map(([, path = ""]) => path);
  return spelledIn(action.slice(start + message.length + 1))[0] ?? spelledIn(action.slice(0, start)).at(-1);
}

/** Helm names the outermost template, so the guard itself is found by its message. */
function requiredValues(helmText: string, chart: Chart): ValuesPath[] {
  const [, file = "", line = "0", message] = /execution error at \(([^:]+):(\d+)[^)]*\): (.*)/.exec(helmText) ?? [];
  if (message === undefined) return [];
  const ownLine = locate(chart, file)?.content.toString().split("\n")[Number(line) - 1] ?? "";
  const helpers = [...chart.files].flatMap(([path, content]) => (/\/_[^/]*$/.test(path) ? content.toString() : []));
  const requiredBy = (text: string): string[] => actionsIn(text).flatMap((action) => requiredIn(action, message) ?? []);
  const onLine = requiredBy(ownLine);
  return (onLine.length > 0 ? onLine : helpers.flatMap(requiredBy)).map((path) => fromTheTop(path, file));
}

export function wantedValues(helmText: string, chart: Chart): ValuesPath[] {
  const file = [...helmText.matchAll(/([^\s:"(]+\/templates\/[^\s:"]+)/g)][0]?.[1] ?? "";
  const unset = /at <\$?\.Values\.([\w.]+)>:\s+nil pointer/.exec(helmText)?.[1];
  return unset ? [fromTheTop(unset, file)] : requiredValues(helmText, chart);
}
