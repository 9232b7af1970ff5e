import type { Json, Maybe } from "../../kube/json.ts";
import { at, isMap, mapAt, mapValues, newMap } from "../../kube/json.ts";
import { tryParseValues } from "../../model/values-paths.ts";
import { InputError } from "../../sources/errors.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { code, listed } from "../../text/phrases.ts";
import type { ExtractionContext } from "../extractor.ts";
import { whyInvalid } from "../gitops/fields.ts";
import type { HelmInputs } from "./helm-values.ts";
import { Refused } from "./refusals.ts";
import type { ArgoSource } from "./schema.ts";
import { argoSourceSchema } from "./schema.ts";

/** A JSON merge patch, by which lists are replaced and null removes. */
export function patched(target: Maybe, patch: Json): Json {
  if (!isMap(patch)) return patch;
  const merged = newMap(
    mapAt(target),
    mapValues(patch, (value, key) => patched(at(target, key), value)),
  );
  return mapValues(merged, (value) => value ?? undefined);
}

/** Files in the folder override the source's parameters. Image Updater writes them. */
export async function overridden(
  context: ExtractionContext,
  inputs: HelmInputs,
): Promise<{ source: ArgoSource; files: string[] }> {
  const { application, source, place } = inputs;
  if (place?.kind !== "found") return { source, files: [] };
  const names = [".argocd-source.yaml", `.argocd-source-${application.metadata.name}.yaml`];
  const files = names.map((name) => cleanPath(source.path ?? "", name)).filter((path) => place.tree.file(path));
  let merged: Json = JSON.parse(JSON.stringify(source));
  for (const path of files) {
    const override = tryParseValues(await place.tree.bytes(path), context.engine.limits);
    if (!override) throw new Refused(`${code(path)} is not valid YAML`);
    merged = patched(merged, override);
  }
  const { data, error } = argoSourceSchema.safeParse(merged);
  if (error) throw new InputError(`in ${listed(files.map(code))}, ${whyInvalid(error)}`);
  const { helm, kustomize, directory, plugin } = data;
  return { source: { ...source, helm, kustomize, directory, plugin }, files };
}
