import pMap from "p-map";
import type { Json, Maybe } from "../../kube/json.ts";
import { at, isEmpty, listAt, mapsAt, textAt } from "../../kube/json.ts";
import type { Assignment } from "../../model/assignment.ts";
import { PLAIN_UPGRADE } from "../../model/options.ts";
import type { ChartSource, ReleaseId, ValuesLayer } from "../../model/release.ts";
import { newRelease } from "../../model/release.ts";
import { hasStandIn } from "../../model/stand-in.ts";
import { InputError, withoutCredentials } from "../../sources/errors.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { isPlainReference } from "../../sources/known-path.ts";
import { code, listed } from "../../text/phrases.ts";
import type { Extraction, ExtractionContext } from "../extractor.ts";
import { digestOf, extraction, inlineLayer } from "../extractor.ts";
import { guessEnvironment, splitReference, withScheme } from "../names.ts";
import type { HelmfileEntry, SetEntry } from "./release-entry.ts";
import { releaseData, unmodelledFields } from "./release-entry.ts";
import type { HelmfileState } from "./state.ts";
import { StateTemplates, withoutLookups } from "./templates.ts";

export interface HelmfileSetting {
  context: ExtractionContext;
  state: HelmfileState;
  lineage: string[];
  hasEnvironment: boolean;
}

/** An alias holds only within its own state. */
function chartOfEntry({ context, state }: HelmfileSetting, { chart, version = "*" }: HelmfileEntry): ChartSource {
  if (chart.startsWith("oci://")) {
    const [, reference = chart, tag] = /^(.*\/[^/:@]+)(?:[:@](.+))?$/.exec(chart) ?? [];
    return { kind: "remote", ...splitReference(reference), version: tag ?? version };
  }
  const [alias, ...rest] = chart.split("/");
  const url = textAt(
    mapsAt(state.content, "repositories").find(({ name }) => name === alias),
    "url",
  );
  const folder = cleanPath(state.folder, chart);
  if (!chart.includes("://") && (context.charts.has(folder) || (folder.endsWith(".tgz") && context.tree.file(folder))))
    return { kind: "folder", path: folder };
  if (url && /^(https?:|oci:|[\w.-]+(:\d+)?(\/|$))/.test(url) && !hasStandIn(url)) {
    return { kind: "remote", ...splitReference([withScheme(url).replace(/\/$/, ""), ...rest].join("/")), version };
  }
  const isLocal = !chart.includes("://") && context.tree.folder(folder);
  const why = isLocal
    ? "is a folder without a Chart.yaml"
    : "is neither here nor in a chart repository that its state file names";
  const reference = withoutCredentials(chart);
  if (!isLocal && !isPlainReference(reference)) return { kind: "unknown", name: "chart", reason: `its chart ${why}` };
  return { kind: "unknown", name: isLocal ? folder : reference, reason: `its chart ${code(reference)} ${why}` };
}

async function layersOfEntry(
  { context, state }: HelmfileSetting,
  entry: HelmfileEntry,
  templates: StateTemplates,
): Promise<ValuesLayer[]> {
  const isOptional = (entry.missingFileHandler ?? state.content.missingFileHandler ?? "Error") !== "Error" || undefined;
  const layerOf = async (path: string, isSecret?: true): Promise<ValuesLayer> => {
    const text = isSecret ? undefined : (await context.tree.texts([path])).get(path);
    const isEvaluated = text !== undefined && (path.endsWith(".gotmpl") || withoutLookups(text) !== text);
    if (!isEvaluated) return { kind: "file", path, isOptional, isSecret };
    return { kind: "evaluated", path, text: await templates.read(path, releaseData(state, entry.stated)) };
  };
  const layersOf = async (item: Json, isSecret?: true): Promise<ValuesLayer[]> => {
    if (typeof item !== "string") return inlineLayer(state.request.path, item).map((layer) => ({ ...layer, isSecret }));
    if (item.includes("://") && isPlainReference(withoutCredentials(item)))
      return [{ kind: "unknown", what: `${code(withoutCredentials(item))}, which is never fetched` }];
    const paths = state.filesNamed(`${entry.valuesPathPrefix ?? ""}${item}`, isOptional);
    if (paths.length > 1) throw new InputError(`one entry matches ${listed(paths.map(code))}, which helmfile refuses`);
    return pMap(paths, (path) => layerOf(path, isSecret));
  };
  const plain = await pMap([...entry.valuesTemplate, ...entry.values], (item) => layersOf(item));
  const secret = await pMap(entry.secrets, (item) => layersOf(item, true));
  return [...plain, ...secret].flat();
}

async function assignmentOf(
  { state }: HelmfileSetting,
  set: SetEntry,
  flag: "set" | "set-string",
  templates: StateTemplates,
): Promise<Assignment[]> {
  const escaped = (text: string): string => text.replace(/[{},]/g, "\\$&");
  if (set.file) {
    const content = await templates.read(state.filesNamed(set.file)[0] ?? "", {});
    return [{ flag: "set-json", text: `${set.name}=${JSON.stringify(content)}` }];
  }
  if (set.values.length > 0) return [{ flag, text: `${set.name}={${set.values.map(escaped).join()}}` }];
  return isEmpty(set.value) ? [] : [{ flag, text: `${set.name}=${escaped(String(set.value))}` }];
}

function idOfEntry({ state }: HelmfileSetting, entry: HelmfileEntry, files: string[]): ReleaseId {
  const { environment, path } = state.request;
  return {
    name: entry.name,
    namespace: entry.namespace || "default",
    environment: environment === "default" ? guessEnvironment(path, ...files) : environment,
  };
}

export async function followEntry(setting: HelmfileSetting, entry: HelmfileEntry): Promise<Extraction> {
  const { context, state, lineage, hasEnvironment } = setting;
  const { path } = state.request;
  if (entry.condition && entry.condition.split(".").reduce<Maybe>((node, key) => at(node, key), state.values) !== true)
    return extraction();
  const namedFiles = entry.values.flatMap((item) => (typeof item === "string" ? cleanPath(state.folder, item) : []));
  const id = idOfEntry(setting, entry, namedFiles);
  if ((entry.installedTemplate ?? entry.installed) === false) return extraction({ uninstalled: [id] });

  const templates = new StateTemplates(context, hasEnvironment);
  const values = await layersOfEntry(setting, entry, templates);
  const set = await pMap([...entry.setTemplate, ...entry.set], (it) => assignmentOf(setting, it, "set", templates));
  const setString = await pMap(entry.setString, (it) => assignmentOf(setting, it, "set-string", templates));
  const chart = chartOfEntry(setting, entry);
  const forces = entry.force ? [{ reason: "`force` replaces objects, which is not predicted", paths: [] }] : [];
  const elsewhere =
    chart.kind === "unknown" && context.tree.folder(chart.name) ? [{ reason: chart.reason, paths: [chart.name] }] : [];
  const release = newRelease({
    id,
    source: {
      definition: {
        tool: "helmfile",
        file: path,
        lineage,
        destination: entry.kubeContext || undefined,
        digest: digestOf(entry.stated),
      },
      chart,
      values,
      set: [...set, ...setString].flat(),
      target: {
        kubeVersion: entry.kubeVersion ?? textAt(state.content, "kubeVersion"),
        apiVersions: [...listAt(state.content, "apiVersions").map(String), ...entry.apiVersions],
      },
      options: {
        ...PLAIN_UPGRADE,
        apply: entry.forceConflicts ? "server-force" : "recorded",
        ownership: entry.takeOwnership ? "takes" : "usual",
        reuses: entry.reuseValues ? "values-and-defaults" : "nothing",
        resetsValues: !entry.reuseValues,
        dependencies: entry.skipDeps ? undefined : "builds",
        skipsSchema: entry.skipSchemaValidation ?? false,
      },
      gaps: [...state.templates.gaps, ...templates.gaps, ...unmodelledFields(entry, path), ...forces, ...elsewhere],
    },
    inputs: [...state.templates.inputs, ...templates.inputs],
  });
  return extraction({ releases: [release], unmodelled: templates.unmodelled.map((it) => ({ ...it, lineage })) });
}
