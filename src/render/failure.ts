// Helm's errors quote values. Only a file that the chart has, a line and our own words for the cause are passed on.

import { assignedPaths, keysOfPath } from "../model/assignment.ts";
import type { Chart } from "../sources/chart/assemble.ts";
import { locate } from "../sources/chart/assemble.ts";
import { ChartError } from "../sources/errors.ts";
import { code } from "../text/phrases.ts";
import type { LayeredValues } from "../values/layer.ts";
import { definitionOf } from "../values/lines.ts";
import { shownSetPaths } from "./set-paths.ts";
import { readsLookupAt, traitsOf } from "./template-source.ts";
import { wantedValues } from "./wanted-value.ts";

const GUARD = /execution error at|error calling (required|fail)/;
const CAUSES: [RegExp, string][] = [
  [GUARD, "a `required` or `fail` guard stops it"],
  [/parse error (at|in)/, "the template's syntax is wrong"],
  [/YAML parse error on/, "its output is not valid YAML"],
  [/nil pointer evaluating|index of (untyped )?nil/, "it reads a field of something that is unset"],
  [/no template "|nested reference/, "it includes a template that is missing or endless"],
  [
    /wrong type for value|can't evaluate field|incompatible types|invalid value; expected|can't iterate|invalid type/,
    "a value has the wrong type",
  ],
  [
    /requires kubeVersion/,
    "its `kubeVersion` excludes this Kubernetes version; set `kubeVersion` for the release if that is wrong",
  ],
  [/missing in charts\//, "a dependency is missing"],
  [/library charts/, "it is a library chart"],
  [/greater than maximum supported nested level/, "a `--set` path has more than Helm's limit of 30 keys"],
  [/failed parsing --set/, "a `--set` argument is malformed"],
  [/release name/, "the release's name is not valid"],
  [/invalid kube version/, "the Kubernetes version is not valid"],
  [/validation: chart\.metadata|Chart\.yaml/, "its Chart.yaml is not valid"],
  [/larger than the maximum/, "a file is larger than Helm allows"],
];

const VIOLATIONS: [RegExp, string][] = [
  [/missing propert|is required/, "is required"],
  [/additional propert/i, "is not allowed"],
  [/got \w+, want|Invalid type/, "has the wrong type"],
  [/must be one of/, "is not one of the allowed values"],
  [/(minimum|maximum|greater than|less than)/i, "is out of range"],
  [/match pattern/, "does not match the pattern"],
];

function schemaViolation(helmText: string, chart: Chart, { values, set }: LayeredValues): ChartError {
  const [, owner = "", pointer, dotted, complaint = ""] =
    /\n([^\n]+):\n- (?:at '([^\n']*)'|(\S+)): ([^\n]*)/.exec(helmText) ?? [];
  const steps =
    pointer
      ?.split("/")
      .slice(1)
      .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~")) ??
    dotted?.replace("(root)", "").split(".") ??
    [];
  const property =
    /^(?:missing propert\w+|additional propert\w+) '([^']+)'|^Additional property (\S+)|^(\S+) is required/
      .exec(complaint)
      ?.slice(1)
      .find(Boolean);
  const path = [owner === chart.metadata.name ? "" : owner, ...steps, property ?? ""].filter(Boolean);
  const verdict = VIOLATIONS.find(([pattern]) => pattern.test(complaint))?.[1] ?? "is not valid";
  const isUnset = /missing propert|is required|got null|given: null|minLength: got 0|length must be/.test(complaint);
  const startsAlike = (stated: string): boolean => keysOfPath(stated)[0] === path[0];
  const isNamed = !set.flatMap(assignedPaths).some(startsAlike) || shownSetPaths({ values, set }).some(startsAlike);
  const key = (isNamed && path.join(".")) || undefined;
  return new ChartError(`by \`values.schema.json\`, ${key ? code(key) : "a value"} ${verdict}`, {
    key,
    file: definitionOf(values, path),
    helmText,
    wantsValues: true,
    wantedValues: isUnset && key ? [path] : [],
  });
}

/** `values` starts with the chart's own, and then lists the files that were passed, in order. */
export function explainFailure(helmText: string, chart: Chart, layers: LayeredValues): ChartError {
  const { values } = layers;
  const error = helmText.slice(Math.max(0, helmText.search(/^Error:/m)));
  if (/^Error: values don't meet the specifications/.test(error)) return schemaViolation(error, chart, layers);
  const [, layer] = /^Error: (?:failed to parse values\/(\d+)|.*cannot load values\.yaml)/.exec(error) ?? [
    undefined,
    null,
  ];
  const broken = layer === null ? undefined : values[layer === undefined ? 0 : Number(layer) + 1];
  if (broken) {
    const line = broken.isInline ? undefined : Number(/yaml: line (\d+)/.exec(error)?.[1]) || undefined;
    return new ChartError("it is not a valid YAML mapping", { file: { path: broken.path, line }, helmText });
  }
  // The last place named is the innermost.
  const places = [
    ...error.matchAll(/(?:template: |at \(|error on |^(?:Error: )?)([^:()\n"]+\/templates\/[^:\n"]+)(?::(\d+))?/gm),
  ].flatMap(([, logical = "", number]) => {
    const file = locate(chart, logical.replace(/^.*(template: |error on )/, ""));
    const line = Number(number);
    return file ? { file, line: line <= file.content.toString().split("\n").length ? line : undefined } : [];
  });
  const place = /^Error: execution error/.test(error) ? places[0] : places.at(-1);
  let cause = CAUSES.find(([pattern]) => pattern.test(error))?.[1] ?? "Helm reports an error";
  const expression =
    /function "(\w+)" not defined/.exec(error)?.[1] ?? [...error.matchAll(/ at <([$.][\w.]+)>/g)].at(-1)?.[1];
  if (expression && place?.file.content.includes(expression)) cause += ` (${code(expression)})`;
  const wanted = wantedValues(error, chart);
  const ranIntoIt = /error calling|execution error|executing "/.test(error) && wanted.length === 0;
  return new ChartError(cause, {
    file: place && { path: place.file.path, line: place.line },
    helmText,
    wantsValues: GUARD.test(error) || wanted.length > 0,
    wantedValues: wanted,
    readsLookup: ranIntoIt && place?.line !== undefined && readsLookupAt(place.file.content.toString(), place.line),
    needsVersion: /invalid semantic version/i.test(error),
    mayNeedLookup: GUARD.test(error) || traitsOf(places.map(({ file }) => file.content)).usesLookup,
  });
}
