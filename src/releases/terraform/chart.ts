import { posix } from "node:path";
import type { ChartSource } from "../../model/object-sources.ts";
import type { ChartIndex } from "../../sources/chart/inputs.ts";
import { isKnownPath, isPlainReference } from "../../sources/known-path.ts";
import { code } from "../../text/phrases.ts";
import { splitReference } from "../names.ts";
import type { Evaluation } from "./evaluation.ts";
import type { Value, ValueMap } from "./hcl/value.ts";
import { asText, attempt, isKnown } from "./hcl/value.ts";

const CHART_NAME = /^[a-z\d][\w.-]{0,99}$/i;

const textOf = (value: Value | undefined): string => (attempt(() => asText(value)) ?? "").trim();

function unknownChart(reference: string, reason: string): ChartSource {
  const name = posix.basename(reference);
  return { kind: "unknown", name: CHART_NAME.test(name) && isKnown(name) ? name : "chart", reason };
}

function remoteChart(repository: string, name: string, version: string): ChartSource {
  if (![repository, name, version].every(isKnown)) {
    return unknownChart(name, "its chart, or the version of that, is known only in an apply");
  }
  const isPlain = isPlainReference(repository) && isPlainReference(name) && /^[\w.+*<>=~^|,:\s-]{0,100}$/.test(version);
  if (!isPlain) return unknownChart("", "its `repository`, `chart` or `version` is not spelled as one");
  return { kind: "remote", repository, name, version: version || "*" };
}

export function chartOf(stated: ValueMap, evaluation: Evaluation, charts: ChartIndex): ChartSource {
  const [chart = "", repository = "", version = ""] = ["chart", "repository", "version"].map((it) =>
    textOf(stated.get(it)),
  );
  if (repository.includes("://")) return remoteChart(repository, chart, version);
  if (chart.startsWith("oci://")) {
    const parts = splitReference(chart);
    const [, name = "", tag = version] = /^([^:@]*)(?:[:@](.*))?$/s.exec(parts.name) ?? [];
    return remoteChart(parts.repository, name, tag);
  }
  const reference = repository !== "" && !chart.includes("/") ? `${repository}/${chart}` : chart;
  const path = evaluation.locate(reference);
  if (!isKnown(path ?? reference)) return unknownChart(chart, "its chart is known only in an apply");
  if (path === undefined || reference === "" || chart.includes("://")) {
    return unknownChart("", "its chart is neither in the repository nor in a chart repository");
  }
  if (charts.has(path) || (path.endsWith(".tgz") && charts.tree.file(path))) return { kind: "folder", path };
  if (isKnownPath(charts.tree, evaluation.setting.root, reference)) {
    return unknownChart(path, `there is no chart at ${code(path)}`);
  }
  return unknownChart(
    reference.includes("/") ? chart : "",
    "its chart is in no folder, and it has no `repository` address",
  );
}
