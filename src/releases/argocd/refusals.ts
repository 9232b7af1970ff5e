// What makes Argo CD refuse an Application as a whole.

import type { DefinitionRefusal } from "../../model/obstacles.ts";
import { InputError } from "../../sources/errors.ts";
import { code, listed } from "../../text/phrases.ts";
import type { Extraction, Stated } from "../extractor.ts";
import { combine, extraction } from "../extractor.ts";
import { lineageOf, notFollowed, statedTitle } from "../gitops/trail.ts";
import type { ArgoSource, StatedApplication } from "./schema.ts";
import { statedTools } from "./tool.ts";

/** A fault at which Argo CD stops too, as opposed to something that we cannot read. */
export class Refused extends InputError {
  readonly isCertain: boolean;

  constructor(why: string, isCertain = true) {
    super(why);
    this.isCertain = isCertain;
  }
}

/** A template reads what its generator does not give. */
export class MissingParameter extends Refused {}

export function refusalOf(stated: Stated, why: string, isCertain = true): DefinitionRefusal {
  return {
    file: stated.path,
    reason: `Argo CD ${isCertain ? "refuses" : "may refuse"} ${statedTitle(stated)}: ${why}`,
    isCertain: isCertain && !stated.trail.isGuessed,
    lineage: lineageOf(stated),
  };
}

/** No release results. */
export function stoppedBy(stated: Stated, fault: Error, inputs: string[]): Extraction {
  const refusals = fault instanceof Refused ? [refusalOf(stated, fault.message, fault.isCertain)] : [];
  return combine([notFollowed(stated, fault.message, inputs), extraction({ refusals })]);
}

export function requireOneTool(source: ArgoSource): void {
  const tools = statedTools(source);
  if (tools.length > 1)
    throw new Refused(`its source has settings for ${listed(tools.map(code))}, and may have only one`);
}

function faultOfSource(
  { path, chart, ref, repoURL, targetRevision, helm }: ArgoSource,
  isOneOfSeveral: boolean,
): string | undefined {
  if (!path && !chart && !(isOneOfSeveral && ref)) return "its source needs a `path` or a `chart`";
  if (chart && !targetRevision) return "a `chart` needs a `targetRevision`";
  if (path?.startsWith("/") && (!chart || repoURL.startsWith("oci://"))) return "its `path` may not start with a slash";
  return helm.version && !/^v[34]$/.test(helm.version) ? "its `helm.version` is neither `v3` nor `v4`" : undefined;
}

function faultOfRefs(sources: ArgoSource[]): string | undefined {
  const refs = sources.flatMap(({ ref }) => ref || []);
  if (refs.some((ref) => !/^[\w-]+$/.test(ref))) return "a `ref` may hold only letters, digits, `_` and `-`";
  if (new Set(refs).size < refs.length) return "two of its sources have the same `ref`";
  const files = sources.flatMap(({ helm }) => [...helm.valueFiles, ...helm.fileParameters.map(({ path }) => path)]);
  for (const file of files.filter((it) => it.startsWith("$"))) {
    const lender = sources.find(({ ref }) => ref && file.split("/")[0] === `$${ref}`);
    if (!lender) return "the name of a file for Helm starts with `$`, and no source has that `ref`";
    if (lender.chart) return "a source with a `chart` cannot lend its files through `ref`";
  }
  return undefined;
}

function faultOfDestination({ spec: { destination } }: StatedApplication): string | undefined {
  if (destination?.name && destination.server) return "its destination has both a `name` and a `server`";
  return destination && !destination.name && !destination.server ? "its destination names no cluster" : undefined;
}

/** The faults that show in the Application alone. Its objects are still reviewed, as what it deploys once mended. */
export function refusalsOfSpec(application: StatedApplication): DefinitionRefusal[] {
  const { sources, spec } = application;
  const hasSeveral = spec.sources.length > 0;
  const faults = [
    ...sources.map((source) => faultOfSource(source, hasSeveral)),
    hasSeveral ? faultOfRefs(sources) : undefined,
    faultOfDestination(application),
  ];
  return [...new Set(faults)].flatMap((why) => (why ? refusalOf(application, why) : []));
}
