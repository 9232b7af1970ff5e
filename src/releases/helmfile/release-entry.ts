// One entry of `releases`, with what it inherits and with its own templates filled.

import pMap from "p-map";
import * as z from "zod";
import type { Json, JsonMap } from "../../kube/json.ts";
import { at, fingerprint, isEmpty, isMap, listAt, mapAt, mapValues, newMap, textAt } from "../../kube/json.ts";
import type { Gap } from "../../model/gap.ts";
import { hasStandIn } from "../../model/stand-in.ts";
import { InputError } from "../../sources/errors.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { code, listed } from "../../text/phrases.ts";
import { filledMap } from "../argocd/set-template.ts";
import { listOf, looseText, optionally, whyInvalid } from "../gitops/fields.ts";
import { appendFields } from "./merge.ts";
import { Refused, UNLESS_STATE_VALUES } from "./refusal.ts";
import type { HelmfileState } from "./state.ts";
import { templateData, valuesOf } from "./state-values.ts";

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
  conditionTemplate: flag,
  devel: flag,
  serverSide: text,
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
const WITHOUT_EFFECT = `labels description needs hooks verify keyring wait waitRetries waitForJobs timeout recreatePods atomic
  rollbackOnFailure cleanupOnFail historyMax createNamespace disableOpenAPIValidation disableValidation disableValidationOnInstall
  missingFileHandlerConfig unitTests insecureSkipTLSVerify plainHttp verifyTemplate waitTemplate skipRefresh cascade
  suppressOutputLineRegex disableAutoDetectedKubeVersionForDiff inherit suppressDiff deleteWait deleteTimeout syncReleaseLabels
  trackMode trackTimeout trackLogs trackFailedLogs trackKinds skipKinds trackResources trackFailOnError helmStuckGrace
  kubedogQPS kubedogBurst`;

export function unmodelledFields({ stated }: HelmfileEntry, file: string): Gap[] {
  const known = [...Object.keys(entrySchema.shape), ...WITHOUT_EFFECT.split(/\s+/)];
  const others = Object.keys(stated).filter((field) => !known.includes(field) && !isEmpty(stated[field]));
  const filesIn = (field: string): string[] =>
    [stated[field]].flat().flatMap((it) => (typeof it === "string" ? cleanPath(file, "..", it) : []));
  return others.map((field) => ({ reason: `its ${code(field)} is not followed`, inputs: [file, ...filesIn(field)] }));
}

const MOST_INHERITED = 100;

const EXCEPTABLE = ["labels", "values", "valuesTemplate", "set", "setTemplate", "setString", "secrets"];

function withInherited({ content, reader }: HelmfileState, own: JsonMap): JsonMap {
  const templates = mapAt(content, "templates");
  const refused = (text: string, cause: string): Refused => new Refused({ ...reader.files.holderOf(text), cause });
  // `inherit` was a single mapping once, and may still be.
  const parentsOf = ({ inherit = [] }: JsonMap): JsonMap[] => [inherit].flat().filter(isMap);
  let count = 0;
  const inherited = (entry: JsonMap, seen: string[]): JsonMap => {
    const parents = parentsOf(entry).map(({ template, except }) => {
      const name = textAt(template) ?? "";
      if (seen.includes(name) || !(name in templates))
        throw refused(`template: ${name}`, `the template ${code(name)} is missing, or inherits itself`);
      if (listAt(except).some((field) => !EXCEPTABLE.includes(String(field))))
        throw refused("except:", `\`except\` takes only ${listed(EXCEPTABLE.map(code), EXCEPTABLE.length)}`);
      if (++count > MOST_INHERITED)
        throw new InputError(`it inherits more than the limit of ${MOST_INHERITED} templates`);
      const whole = inherited(mapAt(templates, name), [...seen, name]);
      return mapValues(whole, (value, field) => (listAt(except).includes(field) ? undefined : value));
    });
    return [...parents, entry].reduce(appendFields);
  };
  const named = parentsOf(own);
  const isUnnamed = (name: Json): boolean => !isEmpty(name) && !named.some(({ template }) => template === name);
  const always = [content.defaultInherit ?? []].flat().filter(isUnnamed);
  return inherited({ ...own, inherit: [...always.map((template) => ({ template })), ...named] }, []);
}

const TRIMMED = ["name", "namespace", "chart", "version", "installedTemplate", "conditionTemplate"];
const TEMPLATED = [...TRIMMED, "labels", "needs", "valuesTemplate", "setTemplate", "secrets"];
const MOST_PASSES = 6;

export function releaseData({ environment, content }: HelmfileState, entry: JsonMap): JsonMap {
  const { name, namespace, chart, kubeContext, version, labels } = entry;
  const release = {
    Name: name ?? "",
    Namespace: namespace ?? "",
    Chart: chart ?? "",
    KubeContext: kubeContext ?? "",
    ChartVersion: version ?? "",
    Labels: labels ?? {},
  };
  const overrides = {
    Namespace: content.namespace ?? "",
    KubeContext: content.kubeContext ?? "",
    Chart: content.chart ?? "",
  };
  return { ...templateData(environment), ...overrides, Release: release };
}

/** Its fields may refer to each other, so they are filled anew until what they refer to stays. */
async function withOwnTemplates(state: HelmfileState, entry: JsonMap): Promise<JsonMap> {
  const isFile = (item: Json): boolean => typeof item === "string";
  const trimmed = (value: Json, field: string): Json =>
    typeof value === "string" && TRIMMED.includes(field) ? value.trim() : value;
  const values = listAt(entry, "values");
  const fields = newMap(
    mapValues(entry, (value, field) => (TEMPLATED.includes(field) ? value : undefined)),
    { files: values.filter(isFile) },
  );
  let latest = entry;
  for (let pass = 0; pass < MOST_PASSES; pass++) {
    const data = releaseData(state, latest);
    const { files, ...filled } = await filledMap(fields, data, (texts) =>
      pMap(texts, (it) => state.reader.templates.evaluate(it, state.path, data)),
    );
    const paths = listAt(files).toReversed();
    latest = newMap(entry, mapValues(filled, trimmed));
    latest.values = values.map((item) => (isFile(item) ? (paths.pop() ?? item) : item));
    if (fingerprint(releaseData(state, latest).Release) === fingerprint(data.Release)) return latest;
  }
  throw new Refused({ file: state.path, cause: "the fields of a release refer to each other without end" });
}

const FROM_DEFAULTS =
  `kubeContext reuseValues takeOwnership forceConflicts serverSide skipSchemaValidation skipDeps devel
  force postRenderer args syncArgs`.split(/\s+/);

const picked = (fields: JsonMap, names: string[]): JsonMap =>
  mapValues(fields, (value, name) => (names.includes(name) && !isEmpty(value) ? value : undefined));

export async function readEntry(state: HelmfileState, own: JsonMap): Promise<HelmfileEntry> {
  const { content, environment, path } = state;
  const whole = mapValues(withInherited(state, own), (value) => value ?? undefined);
  const labels = newMap(mapAt(whole, "labels"), mapAt(content, "commonLabels"));
  const ofEnvironment = picked(mapAt(content, "environments", environment.name), ["kubeContext"]);
  const entry = newMap(ofEnvironment, picked(mapAt(content, "helmDefaults"), FROM_DEFAULTS), whole, { labels });
  const filled = await withOwnTemplates(state, entry);
  if (isEmpty(filled.chart)) {
    throw new Refused({ file: path, cause: `the release ${code(textAt(filled, "name") ?? "")} has no \`chart\`` });
  }
  const overridden = newMap(filled, picked(content, ["namespace", "kubeContext", "chart"]));
  const { data, error } = entrySchema.safeParse(overridden);
  if (error) throw new InputError(whyInvalid(error));
  return { ...data, stated: overridden };
}

/** A release whose `condition` fails is neither deployed nor uninstalled. */
export function isEnabled(state: HelmfileState, { name, condition, conditionTemplate }: HelmfileEntry): boolean {
  if (conditionTemplate !== undefined) return conditionTemplate;
  if (!condition || hasStandIn(condition)) return true;
  if (/^(true|false)$/i.test(condition)) return condition.toLowerCase() === "true";
  const { files, templates } = state.reader;
  const keys = condition.split(".");
  const place = files.holderOf(condition);
  if (keys.pop() !== "enabled")
    throw new Refused({ ...place, cause: `the \`condition\` of ${code(name)} must end in \`.enabled\`` });
  const holder = at(valuesOf(state.environment), ...keys);
  if (isMap(holder)) return holder.enabled === true || hasStandIn(textAt(holder, "enabled") ?? "");
  if (templates.unseenFile) return true;
  const cause = `the \`condition\` of ${code(name)} names values that are not set`;
  throw new Refused({ ...place, cause, unless: UNLESS_STATE_VALUES, isOfEnvironment: true });
}
