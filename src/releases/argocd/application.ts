import pMap from "p-map";
import type { Maybe } from "../../kube/json.ts";
import { isEmpty } from "../../kube/json.ts";
import type { ValuesLayer } from "../../model/release.ts";
import { chartKey } from "../../model/release.ts";
import { hasStandIn } from "../../model/stand-in.ts";
import { asInputFault } from "../../sources/errors.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import type { Extraction, ExtractionContext, Stated } from "../extractor.ts";
import { combine, extraction } from "../extractor.ts";
import { whyInvalid } from "../gitops/fields.ts";
import { placeOf } from "../gitops/git-source.ts";
import { notFollowed } from "../gitops/trail.ts";
import { givesObjects, releaseOfSource } from "./helm-source.ts";
import type { HelmInputs } from "./helm-values.ts";
import { followManifests } from "./manifest-source.ts";
import type { ArgoSource, StatedApplication } from "./schema.ts";
import { applicationSchema } from "./schema.ts";

async function followChart(context: ExtractionContext, inputs: HelmInputs): Promise<Extraction> {
  const { application } = inputs;
  const release = await releaseOfSource(context, inputs);
  const { id, source } = release;
  if (hasStandIn(`${id.name} ${id.namespace} ${chartKey(release)}`))
    return notFollowed(application, "its name or chart comes from the deploy");
  const isMissing = (layer: ValuesLayer): boolean =>
    layer.kind === "file" && !layer.at && !layer.isOptional && !layer.isSecret && !context.tree.file(layer.path);
  // Where a parent's values were guessed, a child that names a file without its environment shows that the guess is wrong.
  const isMisguessed = application.trail.isGuessed && !application.trail.environment && source.values.some(isMissing);
  return isMisguessed
    ? notFollowed(application, "its parent's values are not known")
    : extraction({ releases: [release] });
}

async function followSource(
  context: ExtractionContext,
  application: StatedApplication,
  source: ArgoSource,
): Promise<Extraction> {
  if (source.chart || source.repoURL.startsWith("oci://")) return followChart(context, { application, source });
  const folder = cleanPath(source.path ?? "");
  const place = await placeOf(context, { url: source.repoURL, ref: source.targetRevision ?? "", probe: folder });
  if (source.plugin)
    return notFollowed(application, "a plugin renders it", place.kind === "found" && !place.at ? [folder] : []);
  if (place.kind === "unknown") {
    const isChart = Object.values(source.helm).some((value) => !isEmpty(value as Maybe)) || context.charts.has(folder);
    return isChart ? followChart(context, { application, source, place }) : notFollowed(application, place.reason);
  }
  const isChart = place.tree.file(cleanPath(folder, "Chart.yaml")) && !source.directory && !source.kustomize;
  if (isChart) return followChart(context, { application, source, place });
  if (!place.tree.folder(folder))
    return notFollowed(application, place.tree.whyMissing(folder), place.at ? [] : [folder]);
  return followManifests(context, application, source, place);
}

export async function followApplication(context: ExtractionContext, stated: Stated): Promise<Extraction> {
  const { data, error } = applicationSchema.safeParse(stated.document);
  if (error) return notFollowed(stated, whyInvalid(error));
  const { source, sources: several } = data.spec;
  const sources = several.length > 0 || !source ? several : [source];
  if (sources.length === 0) return notFollowed(stated, "it has no source");
  const application = { ...stated, ...data, sources };
  const found = await pMap(sources.filter(givesObjects), (it) =>
    followSource(context, application, it).catch((fault: unknown) =>
      notFollowed(stated, asInputFault(fault).message, it.path ? [cleanPath(it.path)] : []),
    ),
  );
  return combine(found);
}
