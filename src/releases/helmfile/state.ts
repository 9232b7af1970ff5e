// One state in one environment, read as helmfile 1 does or, where only that works, as 0.x does.

import type { Json, JsonMap } from "../../kube/json.ts";
import { newMap } from "../../kube/json.ts";
import type { InputFault } from "../../sources/errors.ts";
import { asInputFault } from "../../sources/errors.ts";
import type { ExtractionContext } from "../extractor.ts";
import type { StateFiles } from "./files.ts";
import { appendFields } from "./merge.ts";
import type { Loaded, Reading } from "./reader.ts";
import { StateReader } from "./reader.ts";
import type { Objection } from "./refusal.ts";
import { Refused } from "./refusal.ts";
import { emptyEnvironment, valuesIn } from "./state-values.ts";

export interface StateRequest {
  path: string;
  environment: string;
  /** The `values` of the parent's entry for it, which name files as the parent does. */
  passed?: { entries: Json[]; files: StateFiles };
  /** What the entry's `inherits` takes from the parent. */
  inherited?: Partial<Loaded>;
}

export interface HelmfileState extends Loaded {
  path: string;
  reader: StateReader;
  hasVariables: boolean;
  /** Why it could not be read. Its content is then empty. */
  fault?: InputFault;
}

async function readAs(context: ExtractionContext, request: StateRequest, reading: Reading): Promise<HelmfileState> {
  const { path, passed, inherited = {} } = request;
  const reader = new StateReader(context, path, reading);
  const empty = emptyEnvironment(request.environment);
  const state = { path, reader, hasVariables: reading.hasVariables };
  try {
    const values: JsonMap = passed ? await valuesIn(reader, passed.entries, { ...passed, seen: empty }) : newMap();
    const { content, environment } = await reader.load(path, inherited.environment ?? empty, values);
    return { ...state, environment, content: appendFields(inherited.content ?? newMap(), content) };
  } catch (error) {
    return { ...state, environment: empty, content: newMap(), fault: asInputFault(error) };
  }
}

function stopOf({ fault, reader }: HelmfileState): Objection | undefined {
  return reader.templates.objections[0] ?? (fault instanceof Refused ? fault.objection : undefined);
}

export async function readState(
  context: ExtractionContext,
  request: StateRequest,
  hasVariables: boolean,
): Promise<HelmfileState> {
  const current = await readAs(context, request, { isLegacy: false, hasVariables });
  const stop = stopOf(current);
  if (!stop && !current.fault) return current;

  const legacy = await readAs(context, request, { isLegacy: true, hasVariables });
  const worksThere = !legacy.fault && !stopOf(legacy);
  const getsFurther = current.fault && !legacy.fault;
  if (!worksThere && !getsFurther && !stop?.isOfVersion1) return current;
  // A slip that version 1 is the first to refuse, such as a repeated key, does not show that 0.x is in use.
  const showsVersion = stop?.isOfVersion1 || stop?.unless !== undefined;
  if (stop) legacy.reader.objections.push({ ...stop, isOfVersion1: showsVersion });
  return legacy;
}
