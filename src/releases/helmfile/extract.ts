// helmfile itself is never run: a state file can name the program to call.

import pMap from "p-map";
import { at, listAt, mapAt, mapsAt } from "../../kube/json.ts";
import type { Release } from "../../model/release.ts";
import { valuesFilesOf } from "../../model/release.ts";
import { hasStandIn } from "../../model/stand-in.ts";
import { asInputFault, InputError } from "../../sources/errors.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { code } from "../../text/phrases.ts";
import type { Extraction, ExtractionContext, Extractor } from "../extractor.ts";
import { combine, digestOf, extraction, unfollowedFile } from "../extractor.ts";
import { MOST_GENERATIONS } from "../gitops/trail.ts";
import { meantForDefault } from "./default-environment.ts";
import type { HelmfileSetting } from "./release.ts";
import { followEntry } from "./release.ts";
import { readEntry } from "./release-entry.ts";
import type { StateRequest } from "./state.ts";
import { HelmfileState } from "./state.ts";

const MOST_ENVIRONMENTS = 200;
const MOST_NESTED = 2000;
const NAMED_HELMFILE = /(^|\/)helmfile[^/]*\.(ya?ml|gotmpl)$|(^|\/)helmfile\.d\/[^/]+$/;

interface Visit extends StateRequest {
  ancestors: string[];
  /** Gathers the environments that any state declares. */
  declared: Set<string>;
  /** Counts the nested states of this environment. */
  nested: { count: number };
  /** Set where `default` is tried on the states that do not declare it. Gathers those that test for it by name. */
  askingForDefault?: Set<string>;
}

/** What it names, as far as that can be told without evaluating it, is unread along with it. */
async function refusal(
  { tree }: ExtractionContext,
  state: HelmfileState,
  lineage: string[],
  reason: string,
): Promise<Extraction> {
  const { path } = state.request;
  const words = (await tree.texts([path])).get(path)?.match(/(?<![\w./-])[\w./-]+(\.ya?ml|\.gotmpl|\/(?=\{\{))/g) ?? [];
  const named = words
    .map((word) => cleanPath(state.folder, word))
    .filter((it) => it !== "" && typeof tree.find(it) === "object");
  const inputs = [path, ...state.templates.inputs, ...named];
  return extraction({ unfollowed: [{ path, reason, inputs, lineage }], reached: [...state.templates.inputs] });
}

const hasOpenName = (release: Release): boolean =>
  hasStandIn(JSON.stringify([release.id, release.source.chart, valuesFilesOf(release.source)]));

async function followNested(context: ExtractionContext, state: HelmfileState, visit: Visit): Promise<Extraction[]> {
  const nested = await pMap(listAt(state.content, "helmfiles"), async (entry) => {
    const overrides = await state.valuesIn(at(entry, "values"));
    const named = state.filesNamed(typeof entry === "string" ? entry : String(at(entry, "path")));
    const paths = named.flatMap((path) =>
      context.tree.folder(path) ? context.tree.glob(cleanPath(path, "*.y*ml*")) : path,
    );
    visit.nested.count += paths.length;
    if (visit.nested.count > MOST_NESTED)
      throw new InputError(`its \`helmfiles\` lead to more than the limit of ${MOST_NESTED} states`);
    const ancestors = [...visit.ancestors, visit.path];
    return pMap(paths, (path) => followState(context, { ...visit, path, overrides, ancestors }));
  });
  return nested.flat();
}

/** A hook is never run, so a change to it, or to a file that it names, is unread. */
function hooksOf({ context, state, lineage }: HelmfileSetting): Extraction {
  const { content, request, templates, folder } = state;
  const { path } = request;
  const holders = [content, ...mapsAt(content, "releases"), ...Object.values(mapAt(content, "templates"))];
  const hooks = holders.flatMap((holder) => mapsAt(holder, "hooks"));
  const reason = "it goes into a helmfile hook, which is not run";
  const words = hooks
    .flatMap(({ command = "", args }) => [command, ...listAt(args)])
    .flatMap((word) => String(word).split(/[\s="']+/));
  const named = [...new Set(words.filter((word) => /[./]/.test(word)).map((word) => cleanPath(folder, word)))];
  const inputs = named.filter((it) => it !== folder && it !== "" && typeof context.tree.find(it) === "object");
  return extraction({
    unfollowed: inputs.length > 0 ? [{ path, reason, inputs, lineage, hidesNoRelease: true }] : [],
    unmodelled: [...new Set(hooks.map(digestOf))].map((digest) => ({
      key: path,
      digest,
      reason,
      path,
      inputs: [...templates.inputs],
      lineage,
    })),
  });
}

/** helmfile passes over a state that does not know the environment. */
function isDeployed({ declared }: HelmfileState, { environment, askingForDefault }: Visit): boolean {
  if (askingForDefault) return declared.size > 0 && !declared.has("default");
  return declared.size === 0 ? environment === "default" : declared.has(environment);
}

async function followLoaded(setting: HelmfileSetting, visit: Visit): Promise<Extraction> {
  const { context, state, lineage } = setting;
  const nested = await followNested(context, state, visit);
  if (state.asksForDefault) visit.askingForDefault?.add(visit.path);
  const own = await pMap(isDeployed(state, visit) ? mapsAt(state.content, "releases") : [], async (stated) => {
    try {
      return await followEntry(setting, await readEntry(state, stated));
    } catch (error) {
      return refusal(
        context,
        state,
        lineage,
        `the release ${code(String(stated.name))} is not followed: ${asInputFault(error).message}`,
      );
    }
  });
  const { gaps, inputs, unmodelled } = state.templates;
  const ofTemplates = extraction({
    reached: [...inputs],
    unfollowed: gaps.map(({ reason, paths }) => ({ path: visit.path, reason, inputs: paths, lineage })),
    unmodelled: unmodelled.map((it) => ({ ...it, lineage })),
  });
  return combine([ofTemplates, hooksOf(setting), ...nested, ...own]);
}

async function followState(context: ExtractionContext, visit: Visit, hasEnvironment = true): Promise<Extraction> {
  const state = new HelmfileState(context, visit, hasEnvironment);
  const lineage = [...visit.ancestors, visit.path];
  if (visit.ancestors.includes(visit.path) || visit.ancestors.length > MOST_GENERATIONS) {
    return refusal(context, state, lineage, "its `helmfiles` lead back to it, or lie too deep");
  }
  const found = await state
    .load()
    .then(() => followLoaded({ context, state, lineage, hasEnvironment }, visit))
    .catch((error: unknown) => refusal(context, state, lineage, asInputFault(error).message));
  for (const name of state.declared) visit.declared.add(name);
  if (!found.releases.some(hasOpenName)) return found;

  // A name needs a value, and the default that follows `env` is the best there is.
  if (hasEnvironment) return followState(context, visit, false);
  const refused = await refusal(context, state, lineage, "a release's name or chart comes from the environment");
  return combine([{ ...found, releases: found.releases.filter((release) => !hasOpenName(release)) }, refused]);
}

async function followHelmfile(context: ExtractionContext, path: string): Promise<Extraction> {
  const declared = new Set<string>();
  const inEnvironment = (environment: string, askingForDefault?: Set<string>): Promise<Extraction> => {
    const start = { overrides: {}, ancestors: [], nested: { count: 0 } };
    return followState(context, { ...start, path, environment, declared, askingForDefault });
  };
  const byDefault = await inEnvironment("default");
  if (declared.size === 0) return byDefault;
  if (declared.size > MOST_ENVIRONMENTS) {
    return extraction({
      unfollowed: [unfollowedFile(path, `it has more than ${MOST_ENVIRONMENTS} environments`, byDefault.reached)],
    });
  }
  const found = combine(await pMap([...declared], (name) => inEnvironment(name), { concurrency: 16 }));
  // A nested state that declares no environment is deployed only by default.
  const files = new Set(found.releases.map(({ source }) => source.definition.file));
  const onlyByDefault = byDefault.releases.filter(
    ({ source }) => !files.has(source.definition.file) && source.definition.file !== path,
  );
  const named = combine([found, extraction({ releases: onlyByDefault })]);
  const asking = new Set<string>();
  return combine([named, meantForDefault(context.tree, await inEnvironment("default", asking), named, asking)]);
}

function looksLikeState({ charts }: ExtractionContext, path: string, text: string): boolean {
  if (NAMED_HELMFILE.test(path)) return true;
  const isChartsValues = charts.has(cleanPath(path, "..")) && /(^|\/)values[^/]*$/.test(path);
  if (isChartsValues || /^kind:/m.test(text)) return false;
  const listsCharts = /^releases:/m.test(text) && /\b(chart|inherit)"?:/.test(text);
  return listsCharts || /^helmfiles:/m.test(text);
}

export const helmfile: Extractor = {
  marker: { words: ["releases:", "helmfiles:", "bases:"], pattern: /^[^ \n]{0,3}(releases|helmfiles|bases):/m },
  async roots(context) {
    const paths = [...(await context.candidates())].flatMap(([path, text]) =>
      looksLikeState(context, path, text) ? path : [],
    );
    const rank = (path: string): number => path.split("/").length - (NAMED_HELMFILE.test(path) ? 100 : 0);
    return paths
      .sort((a, b) => rank(a) - rank(b))
      .map((path) => ({ path, follow: () => followHelmfile(context, path) }));
  },
};
