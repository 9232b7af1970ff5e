import pMap from "p-map";
import type { Json } from "../../kube/json.ts";
import { isEmpty, listAt, textAt } from "../../kube/json.ts";
import type { Assignment } from "../../model/assignment.ts";
import type { Gap } from "../../model/gap.ts";
import type { ChartSource } from "../../model/object-sources.ts";
import type { DeployOptions } from "../../model/options.ts";
import { PLAIN_UPGRADE } from "../../model/options.ts";
import type { ReleaseId, ValuesLayer } from "../../model/release.ts";
import { newRelease } from "../../model/release.ts";
import { withoutCredentials } from "../../sources/errors.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { isPlainReference } from "../../sources/known-path.ts";
import { code, listed } from "../../text/phrases.ts";
import type { Extraction } from "../extractor.ts";
import { digestOf, extraction, inlineLayer } from "../extractor.ts";
import { guessEnvironment } from "../names.ts";
import { chartOfEntry } from "./chart.ts";
import { skipsMissing } from "./files.ts";
import { labelsOf } from "./nested.ts";
import { Refused } from "./refusal.ts";
import type { HelmfileEntry, SetEntry } from "./release-entry.ts";
import { releaseData, unmodelledFields } from "./release-entry.ts";
import type { HelmfileState } from "./state.ts";
import { StateTemplates, withoutLookups } from "./templates.ts";

async function layersOfEntry(
  state: HelmfileState,
  entry: HelmfileEntry,
  templates: StateTemplates,
): Promise<ValuesLayer[]> {
  const { context, files } = state.reader;
  const isOptional = skipsMissing(entry.missingFileHandler ?? state.content.missingFileHandler) || undefined;
  const data = releaseData(state, { ...entry.stated, labels: labelsOf(entry) });
  const layerOf = async (path: string, isSecret?: true): Promise<ValuesLayer> => {
    const text = isSecret ? undefined : (await context.tree.texts([path])).get(path);
    const isEvaluated = text !== undefined && (path.endsWith(".gotmpl") || withoutLookups(text) !== text);
    if (!isEvaluated) return { kind: "file", path, isOptional, isSecret };
    return { kind: "evaluated", path, text: await templates.read(path, data) };
  };
  const layersOf = async (item: Json, isSecret?: true): Promise<ValuesLayer[]> => {
    if (typeof item !== "string") return inlineLayer(state.path, item).map((layer) => ({ ...layer, isSecret }));
    if (item.includes("://") && isPlainReference(withoutCredentials(item)))
      return [{ kind: "unknown", what: `${code(withoutCredentials(item))}, which is never fetched` }];
    const named = `${entry.valuesPathPrefix ?? ""}${item}`;
    if (files.liesOnHost(named))
      return [{ kind: "unknown", what: `${code(named)}, which lies outside the repository` }];
    const paths = files.named(named, isOptional);
    if (paths.length > 1)
      throw new Refused({
        ...files.holderOf(item),
        cause: `one entry of \`values\` matches ${listed(paths.map(code))}`,
      });
    return pMap(paths, (path) => layerOf(path, isSecret));
  };
  const plain = await pMap([...entry.valuesTemplate, ...entry.values], (item) => layersOf(item));
  const secret = await pMap(entry.secrets, (item) => layersOf(item, true));
  return [...plain, ...secret].flat();
}

const escaped = (text: string): string => text.replace(/[{},]/g, "\\$&");

async function assignmentsOf(
  { reader }: HelmfileState,
  entry: HelmfileEntry,
  inputs: Set<string>,
): Promise<Assignment[]> {
  const assignmentOf = async (
    { name, value, file, values }: SetEntry,
    flag: "set" | "set-string",
  ): Promise<Assignment[]> => {
    const key = escaped(name);
    if (!isEmpty(value) && typeof value !== "object") return [{ flag, text: `${key}=${escaped(String(value))}` }];
    if (file && flag === "set") {
      const [path = ""] = reader.files.named(file);
      inputs.add(path);
      return [{ flag: "set-json", text: `${key}=${JSON.stringify(await reader.context.tree.text(path))}` }];
    }
    return values.length > 0 ? [{ flag, text: `${key}={${values.map(escaped).join()}}` }] : [];
  };
  const set = await pMap([...entry.setTemplate, ...entry.set], (it) => assignmentOf(it, "set"));
  const setString = await pMap(entry.setString, (it) => assignmentOf(it, "set-string"));
  return [...set, ...setString].flat();
}

function idOfEntry({ environment, path, reader }: HelmfileState, entry: HelmfileEntry): ReleaseId {
  const files = entry.values.flatMap((item) => (typeof item === "string" ? cleanPath(reader.files.folder, item) : []));
  return {
    name: entry.name,
    namespace: entry.namespace || "default",
    environment: environment.name === "default" ? guessEnvironment(path, ...files) : environment.name,
  };
}

function applyOf({ serverSide, forceConflicts }: HelmfileEntry): DeployOptions["apply"] {
  if (serverSide === "false") return "client";
  if (forceConflicts) return "server-force";
  return serverSide === "true" ? "server" : "recorded";
}

function optionsOf(entry: HelmfileEntry): DeployOptions {
  return {
    ...PLAIN_UPGRADE,
    apply: applyOf(entry),
    ownership: entry.takeOwnership ? "takes" : "usual",
    reuses: entry.reuseValues ? "values-and-defaults" : "nothing",
    resetsValues: !entry.reuseValues,
    dependencies: entry.skipDeps ? undefined : "builds",
    skipsSchema: entry.skipSchemaValidation ?? false,
  };
}

function gapsOfEntry({ path, reader }: HelmfileState, entry: HelmfileEntry, chart: ChartSource): Gap[] {
  const gaps = unmodelledFields(entry, path);
  if (entry.force) gaps.push({ reason: "`force` replaces objects, which is not predicted", inputs: [] });
  if (chart.kind === "unknown" && reader.context.tree.folder(chart.name))
    gaps.push({ reason: chart.reason, inputs: [chart.name] });
  return gaps;
}

export async function followEntry(state: HelmfileState, entry: HelmfileEntry, lineage: string[]): Promise<Extraction> {
  const { path, content, reader } = state;
  const id = idOfEntry(state, entry);
  if ((entry.installedTemplate ?? entry.installed) === false) return extraction({ uninstalled: [id] });

  const templates = new StateTemplates(reader.context, state.hasVariables);
  templates.unseenFile = reader.templates.unseenFile;
  const values = await layersOfEntry(state, entry, templates).finally(() => {
    reader.objections.push(...templates.objections);
  });
  const set = await assignmentsOf(state, entry, templates.inputs);
  const chart = await chartOfEntry(state, entry);
  const destination = entry.kubeContext || undefined;
  const release = newRelease({
    id,
    source: {
      definition: { tool: "helmfile", file: path, lineage, destination, digest: digestOf(entry.stated) },
      chart,
      values,
      set,
      target: {
        kubeVersion: entry.kubeVersion ?? textAt(content, "kubeVersion"),
        apiVersions: entry.apiVersions.length > 0 ? entry.apiVersions : listAt(content, "apiVersions").map(String),
      },
      options: optionsOf(entry),
      gaps: [...reader.templates.gaps, ...templates.gaps, ...gapsOfEntry(state, entry, chart)],
    },
    inputs: [...reader.templates.inputs, ...templates.inputs],
  });
  return extraction({ releases: [release], unmodelled: templates.unmodelled.map((it) => ({ ...it, lineage })) });
}
