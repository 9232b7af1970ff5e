// One object that cannot be applied keeps a Kustomization from applying any.

import { LRUCache } from "lru-cache";
import type * as z from "zod";
import { at, isMap, mapAt } from "../../kube/json.ts";
import { builtInKind } from "../../kube/shape.ts";
import type { DefinitionRefusal } from "../../model/obstacles.ts";
import { hasStandIn } from "../../model/stand-in.ts";
import type { DeployerVersion } from "../../model/versions.ts";
import { isAtLeast, titleOfVersion, versionNotes } from "../../model/versions.ts";
import { repeatedKeyOf } from "../../render/post-render.ts";
import { code, sentences } from "../../text/phrases.ts";
import type { Extraction, ExtractionContext, Stated, Trail } from "../extractor.ts";
import { combine, extraction } from "../extractor.ts";
import { whyInvalid } from "../gitops/fields.ts";
import { lineageOf, notFollowed, statedTitle } from "../gitops/trail.ts";
import type { Faults } from "./envsubst.ts";
import { SPEC_FIELDS } from "./schema.ts";

type Details = Partial<DefinitionRefusal>;

const FLUX_API = /^(helm|kustomize|source)\.toolkit\.fluxcd\.io\//;
const DURATION = /^(\d+(\.\d+)?(ms|s|m|h))+$/;
/** The first version of Flux that no longer serves each. */
const REMOVED_APIS: [RegExp, string][] = [
  [/\/v[12]beta1$/, "2.7"],
  [/\/v[12]beta2$/, "2.8"],
];

export const versionFor = (context: ExtractionContext, { trail, path }: Stated): Promise<DeployerVersion> =>
  context.versionOf("flux", trail.lineage[0] || path);

export function refusalAt(stated: Stated, reason: string, details: Details = {}): DefinitionRefusal {
  return { file: stated.path, lineage: lineageOf(stated), reason, isCertain: true, ...details };
}

/** `why` is about the object. There is none unless a Kustomization is known to apply that. */
export function stopsKustomization(stated: Stated, why: string, details?: Details): DefinitionRefusal[] {
  const { ancestors, isPruned, lineage } = stated.trail;
  const [kind, , name] = ancestors.at(-1)?.split("/") ?? [];
  if (kind ? kind !== "Kustomization" : isPruned === undefined) return [];
  const whole = code(kind ? `${kind}/${name}` : lineage[0] || ".");
  return [refusalAt(stated, `Flux applies nothing of ${whole}: ${statedTitle(stated)} ${why}`, details)];
}

/** Our schemas are laxer than Flux's, but for the keys of a post-renderer and for what a variable may yet fill. */
export function invalidDefinition(stated: Stated, error: z.ZodError): Extraction {
  const isRefused = error.issues[0]?.code !== "unrecognized_keys" && !hasStandIn(JSON.stringify(stated.document));
  const refusals = isRefused ? stopsKustomization(stated, `is invalid, since ${whyInvalid(error)}`) : [];
  return combine([notFollowed(stated, whyInvalid(error)), extraction({ refusals })]);
}

function ofVersion(version: DeployerVersion, remedy: string): Details {
  const assumes = version.isConfigured ? undefined : titleOfVersion(version);
  return { assumes, remedy: sentences(remedy, ...versionNotes(version)) };
}

function unsetVariable(stated: Stated, name: string, version: DeployerVersion, isSure: boolean): DefinitionRefusal[] {
  // In a Secret, it may be part of a password.
  const variable = stated.document.kind === "Secret" ? "a variable" : `the variable ${code(name)}`;
  const root = code(stated.trail.lineage[0] || ".");
  const uses = `uses ${variable}, which has no default, and no value under ${root}`;
  const details = ofVersion(version, "Give it a value or a default, or write `$$` for a dollar that is to stay.");
  if (isAtLeast(version, "2.9")) {
    const doubt = isSure ? "" : ", unless what applies the Kustomization adds one";
    return stopsKustomization(stated, uses + doubt, { ...details, isCertain: isSure });
  }
  const reason = `${statedTitle(stated)} ${uses}. ${titleOfVersion(version)} leaves that empty, and 2.9 refuses it`;
  return [refusalAt(stated, reason, { remedy: details.remedy, isCertain: false })];
}

/** `parent` is the Kustomization that substitutes them. */
export async function refusedVariables(
  context: ExtractionContext,
  parent: Stated,
  stated: Stated,
  { unset, isMalformed }: Faults,
): Promise<DefinitionRefusal[]> {
  if (isMalformed) {
    const remedy = "Write `$$` for a dollar that is to stay, or switch substitution off for the object.";
    return stopsKustomization(stated, "holds a dollar and braces that are no variable", { remedy });
  }
  if (unset.size === 0) return [];
  const version = await versionFor(context, stated);
  return [...unset].flatMap((name) => unsetVariable(stated, name, version, parent.trail.isPruned !== undefined));
}

export function refusedVariableNames(parent: Stated, names: Iterable<string>): DefinitionRefusal[] {
  const invalid = [...names].filter((name) => !/^[A-Za-z_]\w*$/.test(name));
  return invalid.map((name) =>
    refusalAt(parent, `Flux applies nothing of ${statedTitle(parent)}: ${code(name)} is no name for a variable`, {
      remedy: "Use only letters, digits and `_` in the keys that `postBuild` reads.",
    }),
  );
}

function* schemaFaults({ document }: Stated, known: string[]): Generator<string> {
  const spec = mapAt(document, "spec");
  for (const field of Object.keys(spec).filter((it) => !known.includes(it))) {
    yield `has the field ${code(`spec.${field}`)}, which its schema lacks`;
  }
  const required = document.kind === "Kustomization" ? ["interval", "prune"] : ["interval"];
  for (const field of required.filter((it) => (spec[it] ?? null) === null)) yield `lacks ${code(`spec.${field}`)}`;
  for (const field of ["interval", "retryInterval", "timeout"]) {
    const duration = String(spec[field] ?? "1m");
    if (!DURATION.test(duration) && !hasStandIn(duration))
      yield `has a ${code(`spec.${field}`)} that is no duration in \`s\`, \`m\` or \`h\``;
  }
  if (document.kind === "HelmRelease" && isMap(spec.chart) === isMap(spec.chartRef)) {
    yield "must have either `chart` or `chartRef`";
  }
  if (Object.values(mapAt(spec, "postBuild", "substitute")).some((it) => /^(number|boolean)$/.test(typeof it))) {
    yield "has a value in `postBuild.substitute` that is no text, and needs quotes";
  }
}

async function refusedDefinition(context: ExtractionContext, stated: Stated): Promise<DefinitionRefusal[]> {
  const apiVersion = String(stated.document.apiVersion);
  if (!FLUX_API.test(apiVersion)) return [];
  const removedIn = REMOVED_APIS.find(([pattern]) => pattern.test(apiVersion))?.[1];
  if (removedIn) {
    const version = await versionFor(context, stated);
    if (!isAtLeast(version, removedIn)) return [];
    const why = `has an \`apiVersion\` that Flux ${removedIn} removed`;
    // Whoever writes an old version may well run an old Flux.
    const isCertain = version.isConfigured === true || version.shownIn !== undefined;
    return stopsKustomization(stated, why, { ...ofVersion(version, "Use the current version of the API."), isCertain });
  }
  const known = SPEC_FIELDS.get(String(stated.document.kind));
  const faults = known ? [...schemaFaults(stated, known)] : [];
  return faults.flatMap((why) => stopsKustomization(stated, why, { assumes: `Flux refuses what ${why}` }));
}

function lacksNamespace({ document: { apiVersion, kind, metadata } }: Stated): boolean {
  const isNamespaced = FLUX_API.test(String(apiVersion)) || builtInKind(String(apiVersion), String(kind))?.namespaced;
  return isNamespaced === true && !at(metadata, "namespace");
}

/** What the API server or kustomize-controller refuses, of the objects that `parent` builds. */
export async function refusedObjects(
  context: ExtractionContext,
  parent: Stated | undefined,
  documents: Stated[],
): Promise<DefinitionRefusal[]> {
  const refusals = await Promise.all(documents.map((stated) => refusedDefinition(context, stated)));
  if (!parent) return refusals.flat();
  const homeless = documents.filter(lacksNamespace).flatMap((stated) =>
    stopsKustomization(stated, "has no namespace", {
      assumes: "nothing unseen sets a namespace",
      remedy: "Give it one, or set `targetNamespace`.",
    }),
  );
  const decrypts = isMap(at(parent.document, "spec", "decryption"));
  const encrypted = documents.filter(({ document }) => !decrypts && document.kind === "Secret" && document.sops);
  const undecrypted = encrypted.flatMap((stated) =>
    stopsKustomization(stated, "is encrypted, and the Kustomization has no `decryption`", {
      assumes: "nothing unseen sets up decryption",
    }),
  );
  return [...refusals.flat(), ...homeless, ...undecrypted];
}

/** By git id: the line at which a file repeats a key, or 0. */
const repeatedLines = new LRUCache<string, number>({ max: 50_000 });

/** For manifests that were read as they stand. Flux passes even those through Kustomize. */
export async function refusedRepeats(
  { tree, engine }: ExtractionContext,
  paths: string[],
  { lineage }: Trail,
): Promise<DefinitionRefusal[]> {
  const idOf = (path: string): string => tree.file(path)?.id ?? "";
  const { texts } = await tree.textsAtHand(paths.filter((path) => !repeatedLines.has(idOf(path))));
  for (const [path, text] of texts) repeatedLines.set(idOf(path), repeatedKeyOf(text, engine.limits)?.line ?? 0);
  return paths.flatMap((file) => {
    const line = repeatedLines.get(idOf(file));
    const reason = `Flux applies nothing of ${code(lineage.at(-1) || ".")}: ${code(file)} repeats a key in a mapping`;
    return line ? { file, line, reason, isCertain: true, lineage } : [];
  });
}
