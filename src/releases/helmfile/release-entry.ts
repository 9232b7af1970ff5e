// One entry of `releases`, with what it inherits and with its own templates filled.

import pMap from "p-map";
import * as z from "zod";
import type { Json, JsonMap } from "../../kube/json.ts";
import { at, isEmpty, listAt, mapAt, mapsAt, mapValues, newMap } from "../../kube/json.ts";
import type { Gap } from "../../model/release.ts";
import { InputError } from "../../sources/errors.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { code } from "../../text/phrases.ts";
import { filledMap } from "../argocd/set-template.ts";
import { listOf, looseText, optionally, whyInvalid } from "../gitops/fields.ts";
import { type HelmfileState, layeredState } from "./state.ts";

const text = optionally(looseText);
const flag = optionally(z.union([z.boolean(), z.stringbool()]));
const json = z.custom<Json>();
const setSchema = z.object({ name: looseText, value: json.optional(), values: listOf(looseText), file: text });

const entrySchema = z.object({
  name: looseText,
  namespace: text,
  chart: looseText,
  version: text,
  installed: flag,
  installedTemplate: flag,
  condition: text,
  kubeContext: text,
  missingFileHandler: text,
  valuesPathPrefix: text,
  values: listOf(json),
  valuesTemplate: listOf(json),
  secrets: listOf(json),
  set: listOf(setSchema),
  setTemplate: listOf(setSchema),
  setString: listOf(setSchema),
  kubeVersion: text,
  apiVersions: listOf(looseText),
  reuseValues: flag,
  skipDeps: flag,
  takeOwnership: flag,
  forceConflicts: flag,
  skipSchemaValidation: flag,
  force: flag,
});

export type HelmfileEntry = z.output<typeof entrySchema> & { stated: JsonMap };
export type SetEntry = z.output<typeof setSchema>;

/** These change how helmfile goes about a deploy, and not what it deploys. */
const WITHOUT_EFFECT = `labels description needs hooks verify keyring devel wait waitRetries waitForJobs timeout recreatePods atomic
  rollbackOnFailure cleanupOnFail historyMax createNamespace disableOpenAPIValidation disableValidation disableValidationOnInstall
  missingFileHandlerConfig unitTests insecureSkipTLSVerify plainHttp verifyTemplate waitTemplate skipRefresh cascade
  suppressOutputLineRegex disableAutoDetectedKubeVersionForDiff inherit suppressDiff deleteWait deleteTimeout syncReleaseLabels`;

export function unmodelledFields({ stated }: HelmfileEntry, file: string): Gap[] {
  const known = [...Object.keys(entrySchema.shape), ...WITHOUT_EFFECT.split(/\s+/)];
  const others = Object.keys(stated).filter((field) => !known.includes(field) && !isEmpty(stated[field]));
  const filesIn = (field: string): string[] =>
    [stated[field]].flat().flatMap((it) => (typeof it === "string" ? cleanPath(file, "..", it) : []));
  return others.map((field) => ({ reason: `its ${code(field)} is not followed`, paths: [file, ...filesIn(field)] }));
}

const MOST_INHERITED = 100;

function withInherited(own: JsonMap, templates: JsonMap): JsonMap {
  let count = 0;
  const inherited = (entry: JsonMap, seen: string[]): JsonMap => {
    const parents = mapsAt(entry, "inherit").map(({ template, except }) => {
      const name = String(template);
      if (seen.includes(name) || !templates[name])
        throw new InputError(`its template ${code(name)} is missing, or inherits itself`);
      if (++count > MOST_INHERITED)
        throw new InputError(`it inherits more than the limit of ${MOST_INHERITED} templates`);
      const whole = inherited(mapAt(templates, name), [...seen, name]);
      return mapValues(whole, (value, field) => (listAt(except).includes(field) ? undefined : value));
    });
    return [...parents, entry].reduce(layeredState);
  };
  return inherited(own, []);
}

const TEMPLATED = [
  "name",
  "namespace",
  "chart",
  "version",
  "kubeContext",
  "labels",
  "installedTemplate",
  "valuesTemplate",
  "setTemplate",
  "secrets",
];
const MOST_PASSES = 6;

export function releaseData(state: HelmfileState, entry: JsonMap): JsonMap {
  const { name = "", namespace = "", chart = "", kubeContext = "", version = "", labels = {} } = entry;
  const release = {
    Name: name,
    Namespace: namespace,
    Chart: chart,
    KubeContext: kubeContext,
    ChartVersion: version,
    Labels: labels,
  };
  return { ...state.data, Release: release };
}

/** Its fields may refer to each other, so they are filled until nothing changes. */
async function withOwnTemplates(state: HelmfileState, entry: JsonMap): Promise<JsonMap> {
  const isFile = (item: Json): boolean => typeof item === "string";
  const values = listAt(entry, "values");
  let fields = newMap(
    mapValues(entry, (value, field) => (TEMPLATED.includes(field) ? value : undefined)),
    { files: values.filter(isFile) },
  );
  for (let pass = 0; pass < MOST_PASSES && JSON.stringify(fields).includes("{{"); pass++) {
    const data = releaseData(state, fields);
    fields = await filledMap(fields, data, (texts) =>
      pMap(texts, (it) => state.templates.evaluate(it, state.request.path, data)),
    );
  }
  const { files, ...filled } = fields;
  const paths = listAt(files).toReversed();
  return { ...entry, ...filled, values: values.map((item) => (isFile(item) ? (paths.pop() ?? item) : item)) };
}

const FROM_DEFAULTS = [
  "kubeContext",
  "reuseValues",
  "takeOwnership",
  "forceConflicts",
  "skipSchemaValidation",
  "force",
  "postRenderer",
  "args",
  "syncArgs",
];

export async function readEntry(state: HelmfileState, own: JsonMap): Promise<HelmfileEntry> {
  const { content } = state;
  const defaults = mapValues(mapAt(content, "helmDefaults"), (value, field) =>
    FROM_DEFAULTS.includes(field) ? value : undefined,
  );
  const always = [content.defaultInherit ?? []].flat().map((template) => ({ template }));
  const whole = withInherited({ ...own, inherit: [...always, ...listAt(own, "inherit")] }, mapAt(content, "templates"));
  const overrides: JsonMap = content.namespace ? { namespace: content.namespace } : {};
  const kubeContext = at(state.data, "Environment", "KubeContext");
  const ofEnvironment: JsonMap = kubeContext ? { kubeContext } : {};
  const stated = await withOwnTemplates(state, newMap(defaults, ofEnvironment, whole, overrides));
  const { data, error } = entrySchema.safeParse(stated);
  if (error) throw new InputError(whyInvalid(error));
  return { ...data, stated };
}
