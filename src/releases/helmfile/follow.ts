// Follows one state, and those nested in it, in one environment.

import pMap from "p-map";
import { listAt, mapsAt } from "../../kube/json.ts";
import type { Release } from "../../model/release.ts";
import { valuesFilesOf } from "../../model/release.ts";
import { hasStandIn } from "../../model/stand-in.ts";
import type { InputFault } from "../../sources/errors.ts";
import { asInputFault, InputError } from "../../sources/errors.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { code } from "../../text/phrases.ts";
import type { Extraction, ExtractionContext } from "../extractor.ts";
import { combine, extraction } from "../extractor.ts";
import { MOST_GENERATIONS } from "../gitops/trail.ts";
import { hooksOf } from "./hooks.ts";
import type { NestedState } from "./nested.ts";
import { isSelected, nestedStates } from "./nested.ts";
import { Refused, refusalOf } from "./refusal.ts";
import { followEntry } from "./release.ts";
import type { HelmfileEntry } from "./release-entry.ts";
import { isEnabled, readEntry } from "./release-entry.ts";
import { repeatedReleases, undefinedNeeds } from "./release-list.ts";
import type { HelmfileState } from "./state.ts";
import { readState } from "./state.ts";

const MOST_NESTED = 2000;
const DECLARES_DEFAULT = /^environments:(.*\n(?=[\s#{]))*.*\bdefault:/m;
const ASKS_FOR_DEFAULT = /\beq\s+(\.Environment\.Name\s+"default"|"default"\s+\.Environment\.Name)/;

/** What one pass over a root and its nested states gathers. */
export interface Pass {
  /** The environments that any state declares. */
  declared: Set<string>;
  nestedCount: number;
  /** What the states without environments deploy. */
  ofPlainStates: Extraction[];
  /** Set where `default` is tried on the states that do not declare it. Gathers those that test for it by name. */
  askingForDefault?: Set<string>;
}

interface Visit extends NestedState {
  pass: Pass;
  ancestors: string[];
  isParentDeployed: boolean;
  /** helmfile passes over an ancestor in this environment, so only a run on this very file deploys it. */
  isParentSkipped: boolean;
}

const lineageOf = ({ ancestors, path }: Visit): string[] => [...ancestors, path];

const mentions = ({ reader }: HelmfileState, pattern: RegExp): boolean =>
  [...reader.files.texts.values()].some((text) => pattern.test(text));

/** A state without environments runs in its parent's once that passes it values, and otherwise only by default. */
function isDeployed({ reader: { declared } }: HelmfileState, visit: Visit): boolean {
  const { environment, passed, inherited, pass } = visit;
  if (declared.size > 0) return pass.askingForDefault ? !declared.has("default") : declared.has(environment);
  if (passed || inherited?.environment) return visit.isParentDeployed;
  return environment === "default" && !pass.askingForDefault;
}

function isSkipped({ reader: { declared } }: HelmfileState, { environment }: Visit): boolean {
  return declared.size > 0 && !declared.has(environment);
}

/** What it names, as far as that can be told without evaluating it, is unread along with it. */
function unfollowed(state: HelmfileState, visit: Visit, fault: InputFault, lead = ""): Extraction {
  const { path, reader } = state;
  const { context, files, templates } = reader;
  if (fault instanceof Refused) reader.objections.push(fault.objection);
  const words = files.texts.get(path)?.match(/(?<![\w./-])[\w./-]+(\.ya?ml|\.gotmpl|\/(?=\{\{))/g) ?? [];
  const named = words
    .map((word) => cleanPath(files.folder, word))
    .filter((it) => it !== "" && typeof context.tree.find(it) === "object");
  const inputs = [path, ...templates.inputs, ...named];
  return extraction({
    unfollowed: [{ path, reason: `${lead}${fault.message}`, inputs, lineage: lineageOf(visit) }],
    reached: [...templates.inputs],
  });
}

/** Such a state is seldom meant for `default`, though that is the only name that we can try. */
function takesAnyEnvironment(state: HelmfileState): boolean {
  const mayDeclareAny = state.fault !== undefined || state.reader.declared.size > 0;
  return mayDeclareAny && mentions(state, /\.Environment\.Name/) && !mentions(state, DECLARES_DEFAULT);
}

function refusalsOf(state: HelmfileState, visit: Visit): Extraction {
  if (visit.isParentSkipped || isSkipped(state, visit)) return extraction();
  const mayBeOurChoice = visit.environment === "default" && takesAnyEnvironment(state);
  const objections = [...state.reader.objections, ...state.reader.templates.objections];
  const refusals = objections
    .filter(({ isOfEnvironment }) => !(isOfEnvironment && mayBeOurChoice))
    .map((objection) => refusalOf(objection, visit.environment, lineageOf(visit)));
  return extraction({ refusals });
}

async function followNested(state: HelmfileState, visit: Visit): Promise<Extraction[]> {
  const { pass } = visit;
  const nested = listAt(state.content, "helmfiles").flatMap((entry) => nestedStates(state, entry));
  pass.nestedCount += nested.length;
  if (pass.nestedCount > MOST_NESTED)
    throw new InputError(`its \`helmfiles\` lead to more than the limit of ${MOST_NESTED} states`);
  const ancestors = lineageOf(visit);
  return pMap(nested, (child) =>
    followState(state.reader.context, {
      ...child,
      selectors: child.selectors ?? visit.selectors,
      pass,
      ancestors,
      isParentDeployed: isDeployed(state, visit),
      isParentSkipped: visit.isParentSkipped || isSkipped(state, visit),
    }),
  );
}

async function followReleases(state: HelmfileState, visit: Visit): Promise<Extraction> {
  const listed = mapsAt(state.content, "releases");
  const all: HelmfileEntry[] = [];
  const enabled: HelmfileEntry[] = [];
  const found = await pMap(listed, async (stated, index) => {
    try {
      const entry = await readEntry(state, stated);
      all.push(entry);
      if (!isEnabled(state, entry) || !isSelected(entry, visit.selectors ?? [])) return extraction();
      enabled[index] = entry;
      return await followEntry(state, entry, lineageOf(visit));
    } catch (error) {
      const name = typeof stated.name === "string" ? ` ${code(stated.name)}` : "";
      return unfollowed(state, visit, asInputFault(error), `the release${name} is not followed: `);
    }
  });
  const { objections } = state.reader;
  objections.push(...repeatedReleases(state, enabled.flat()));
  if (all.length === listed.length) objections.push(...undefinedNeeds(state, enabled.flat(), all));
  return combine(found);
}

const hasOpenName = (release: Release): boolean =>
  hasStandIn(JSON.stringify([release.id, release.source.chart, valuesFilesOf(release.source)]));

/** Undefined where a name or a chart needs the defaults of environment variables. */
async function followOwn(state: HelmfileState, visit: Visit): Promise<Extraction | undefined> {
  if (!isDeployed(state, visit)) return extraction();
  const found = await followReleases(state, visit);
  if (!found.releases.some(hasOpenName)) return found;
  if (state.hasVariables) return undefined;
  const refused = unfollowed(state, visit, new InputError("a release's name or chart comes from the environment"));
  return combine([{ ...found, releases: found.releases.filter((release) => !hasOpenName(release)) }, refused]);
}

function ofTemplates({ path, reader }: HelmfileState, lineage: string[]): Extraction {
  const { gaps, inputs, unmodelled } = reader.templates;
  return extraction({
    reached: [path, ...inputs],
    unfollowed: gaps.map((gap) => ({ ...gap, path, lineage })),
    unmodelled: unmodelled.map((it) => ({ ...it, lineage })),
  });
}

async function followState(context: ExtractionContext, visit: Visit, hasVariables = true): Promise<Extraction> {
  const { pass } = visit;
  const state = await readState(context, visit, hasVariables);
  for (const name of state.reader.declared) pass.declared.add(name);
  if (visit.ancestors.includes(visit.path) || visit.ancestors.length > MOST_GENERATIONS)
    return unfollowed(state, visit, new InputError("its `helmfiles` lead back to it, or lie too deep"));
  if (state.fault) {
    // helmfile does not read on once it sees that the state lacks the environment.
    const isPassedOver = isSkipped(state, visit) && visit.environment !== "default";
    if (isPassedOver) return extraction({ reached: [...state.reader.templates.inputs] });
    return combine([unfollowed(state, visit, state.fault), refusalsOf(state, visit)]);
  }
  if (mentions(state, ASKS_FOR_DEFAULT)) pass.askingForDefault?.add(visit.path);

  const own = await followOwn(state, visit);
  // A name needs a value, and the default that follows `env` is the best there is.
  if (!own) return followState(context, visit, false);
  const nested = await followNested(state, visit).catch((error: unknown) => [
    unfollowed(state, visit, asInputFault(error)),
  ]);
  const lineage = lineageOf(visit);
  const found = combine([ofTemplates(state, lineage), hooksOf(state, lineage), own, refusalsOf(state, visit)]);
  if (state.reader.declared.size === 0 && isDeployed(state, visit)) pass.ofPlainStates.push(found);
  // What the parent passes down goes into each nested release too.
  const below = combine(nested);
  const releases = below.releases.map((release) => ({
    ...release,
    inputs: [...new Set([...release.inputs, ...state.reader.templates.inputs])],
  }));
  return combine([{ ...below, releases }, found]);
}

export function followRoot(
  context: ExtractionContext,
  path: string,
  environment: string,
  pass: Pass,
): Promise<Extraction> {
  return followState(context, {
    path,
    environment,
    pass,
    ancestors: [],
    isParentDeployed: true,
    isParentSkipped: false,
  });
}
