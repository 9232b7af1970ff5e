// The chart of one release, at the version that the state's lock file holds.

import { posix } from "node:path";
import { mapsAt, textAt } from "../../kube/json.ts";
import type { ChartSource } from "../../model/object-sources.ts";
import { hasStandIn } from "../../model/stand-in.ts";
import { inRange } from "../../sources/chart/version.ts";
import { withoutCredentials } from "../../sources/errors.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { isPlainReference } from "../../sources/known-path.ts";
import { code } from "../../text/phrases.ts";
import { splitReference, withScheme } from "../names.ts";
import type { HelmfileEntry } from "./release-entry.ts";
import type { HelmfileState } from "./state.ts";
import { documentsIn } from "./syntax.ts";

const WITH_PRERELEASES = ">0.0.0-0";

/** Undefined where the state has no lock file, or that lacks the chart. */
async function lockedVersion(state: HelmfileState, name: string, range: string): Promise<string | undefined> {
  const { context, files, templates, objections } = state.reader;
  const usual = `${posix.basename(state.path).replace(/(\.ya?ml)?(\.gotmpl)?$/, "")}.lock`;
  const file = cleanPath(files.folder, textAt(state.content, "lockFilePath") || usual);
  if (!context.tree.file(file)) return undefined;
  templates.inputs.add(file);
  const source = { file, text: await context.tree.text(file), isEvaluated: false };
  const [lock] = documentsIn(source, context.engine.limits, "text");
  const versions = mapsAt(lock, "dependencies")
    .filter((it) => posix.basename(String(it.name)) === name)
    .map((it) => String(it.version));
  const locked = versions.find((version) => inRange(version, range));
  if (locked === undefined && !hasStandIn(range)) {
    const cause = `it locks no version of ${code(name)} that the state asks for`;
    objections.push({ file, cause, unless: "the deploy runs `helmfile deps` first" });
  }
  return locked;
}

function unknownChart({ reader }: HelmfileState, chart: string): ChartSource {
  const folder = cleanPath(reader.files.folder, chart);
  const isLocal = !chart.includes("://") && reader.context.tree.folder(folder);
  const why = isLocal
    ? "is a folder without a Chart.yaml"
    : "is neither here nor in a chart repository that its state file names";
  const reference = withoutCredentials(chart);
  if (!isLocal && !isPlainReference(reference)) return { kind: "unknown", name: "chart", reason: `its chart ${why}` };
  return { kind: "unknown", name: isLocal ? folder : reference, reason: `its chart ${code(reference)} ${why}` };
}

/** An alias holds only within its own state. */
export async function chartOfEntry(state: HelmfileState, entry: HelmfileEntry): Promise<ChartSource> {
  const { context, files } = state.reader;
  const { chart } = entry;
  const version = entry.version || (entry.devel ? WITH_PRERELEASES : "*");
  if (chart.startsWith("oci://")) {
    const [, reference = chart, tag] = /^(.*\/[^/:@]+)(?:[:@](.+))?$/.exec(chart) ?? [];
    return { kind: "remote", ...splitReference(reference), version: tag ?? version };
  }
  const folder = cleanPath(files.folder, chart);
  const isHere = context.charts.has(folder) || (folder.endsWith(".tgz") && context.tree.file(folder));
  if (isHere && !chart.includes("://")) return { kind: "folder", path: folder };

  const [alias, ...rest] = chart.split("/");
  const repository = mapsAt(state.content, "repositories").findLast(({ name }) => name === alias);
  const url = textAt(repository, "url") ?? "";
  if (!/^(https?:|oci:|[\w.-]+(:\d+)?(\/|$))/.test(url) || hasStandIn(url)) return unknownChart(state, chart);
  const remote = splitReference([withScheme(url).replace(/\/$/, ""), ...rest].join("/"));
  return { kind: "remote", ...remote, version: (await lockedVersion(state, remote.name, version)) ?? version };
}
