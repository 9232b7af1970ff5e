// The values that Argo CD passes to Helm for one source.

import { posix } from "node:path";
import pMap from "p-map";
import picomatch from "picomatch";
import type { Assignment } from "../../model/assignment.ts";
import type { Gap } from "../../model/gap.ts";
import type { ValuesLayer } from "../../model/release.ts";
import { hasStandIn } from "../../model/stand-in.ts";
import { isAtLeast } from "../../model/versions.ts";
import { withoutCredentials } from "../../sources/errors.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { isKnownPath, isPlainReference } from "../../sources/known-path.ts";
import { code } from "../../text/phrases.ts";
import type { ExtractionContext } from "../extractor.ts";
import { inlineLayer } from "../extractor.ts";
import type { SourcePlace } from "../gitops/git-source.ts";
import { pinnedInputs, placeOf } from "../gitops/git-source.ts";
import type { ArgoSource, StatedApplication } from "./schema.ts";
import { withBuildVariables } from "./variables.ts";

export interface HelmInputs {
  application: StatedApplication;
  source: ArgoSource;
  /** Where the chart's folder lies; undefined for a chart from a chart repository. */
  place?: SourcePlace;
  /** The files that have overridden `source`. */
  overrides?: string[];
}

export interface PassedValues {
  values: ValuesLayer[];
  set: Assignment[];
  gaps: Gap[];
  inputs: string[];
}

interface Located {
  path: string;
  place?: SourcePlace;
}

async function locateFile(context: ExtractionContext, inputs: HelmInputs, stated: string): Promise<Located> {
  const { application, source, place } = inputs;
  const [, alias, rest = ""] = /^\$([^/]+)\/(.*)/.exec(stated) ?? [];
  const other = application.sources.find(({ ref }) => alias !== undefined && ref === alias);
  if (other) {
    const path = cleanPath(withBuildVariables(rest, inputs));
    const probe = cleanPath(path.replace(/[*?[].*/, "x"), "..");
    return { path, place: await placeOf(context, { url: other.repoURL, ref: other.targetRevision ?? "", probe }) };
  }
  const name = withBuildVariables(stated, inputs);
  if (name.includes("://") || hasStandIn(name))
    return { path: withoutCredentials(stated), place: { kind: "unknown", reason: "it is no file of a repository" } };
  return {
    path: name.startsWith("/") ? cleanPath(`.${name}`) : cleanPath(place ? (source.path ?? "") : "", name),
    place,
  };
}

/** A file that is also named by itself keeps that position. */
function layersAt({ path, place }: Located, isOptional: boolean | undefined, named: string[]): ValuesLayer[] {
  if (!place) return [{ kind: "packaged", path, isOptional }];
  if (place.kind === "unknown") return [{ kind: "unknown", what: `${code(path)} (${place.reason})` }];
  const { tree, at } = place;
  const isGlob = /[*?[]/.test(path);
  const matches = isGlob
    ? tree
        .filesBelow(cleanPath(picomatch.scan(path).base))
        .filter((file) => picomatch.isMatch(file, path, { dot: true }))
    : [];
  const paths = matches.length > 0 ? matches.filter((match) => !named.includes(match)) : [path];
  return paths.map((match) => ({ kind: "file", path: match, at, isOptional }));
}

/** Values, too, are written under `valueFiles` by mistake, and must not be shown as a path. */
function isPath({ tree }: ExtractionContext, { path, place }: Located): boolean {
  if (path.includes("://")) return isPlainReference(path);
  if (/[=:\n]/.test(path)) return false;
  const home = place?.kind === "found" ? place.tree : tree;
  return home.file(path) !== undefined || isKnownPath(home, "", posix.basename(path).replace(/[$?[\]{}]/g, "*"));
}

async function valueFilesOf(context: ExtractionContext, inputs: HelmInputs): Promise<Omit<PassedValues, "set">> {
  const { valueFiles: stated, ignoreMissingValueFiles } = inputs.source.helm;
  // Since it takes globs, Argo CD passes a file only the first time that it is named.
  const valueFiles = isAtLeast(inputs.application.version, "3.4") ? [...new Set(stated)] : stated;
  const withoutScheme = (name: string): string => name.replace(/^secrets[\w+-]*:\/\/(.*\?)?/, "");
  const located = await pMap(valueFiles, (name) => locateFile(context, inputs, withoutScheme(name)));
  const named = located.map(({ path }) => path);
  const values = located.flatMap((file, index): ValuesLayer[] => {
    const layers = layersAt(file, ignoreMissingValueFiles, named);
    const isMissing =
      layers.some((layer) => "path" in layer && layer.path === file.path) || file.place?.kind === "unknown";
    if (isMissing && !isPath(context, file)) {
      const what = `entry ${index + 1} of \`valueFiles\` in ${code(inputs.application.path)}, which names no file`;
      return ignoreMissingValueFiles && file.place?.kind === "found" ? [] : [{ kind: "unknown", what }];
    }
    const isSecret = /^secrets[\w+-]*:/.test(valueFiles[index] ?? "") || undefined;
    return layers.map((layer) => (layer.kind === "file" ? { ...layer, isSecret } : layer));
  });
  return {
    values,
    gaps: located.flatMap(({ place }) => (place?.kind === "found" ? place.gaps : [])),
    inputs: located.flatMap(({ place, path }) => (place ? pinnedInputs(place, [path]) : [])),
  };
}

async function fileParameterOf(
  context: ExtractionContext,
  inputs: HelmInputs,
  name: string,
  file: string,
): Promise<PassedValues> {
  const { path, place } = await locateFile(context, inputs, file);
  if (place?.kind !== "found" || !place.tree.file(path)) {
    return {
      values: [],
      set: [],
      inputs: [],
      gaps: [{ reason: `the file for ${code(name)} was not found`, inputs: [path] }],
    };
  }
  const content = (await place.tree.bytes(path)).toString();
  const set: Assignment[] = [{ flag: "set-json", text: `${name}=${JSON.stringify(content)}` }];
  return { values: [], set, gaps: [], inputs: place.at ? [] : [path] };
}

export async function passedValues(context: ExtractionContext, inputs: HelmInputs): Promise<PassedValues> {
  const { helm } = inputs.source;
  const files = await valueFilesOf(context, inputs);
  const fromFiles = await pMap(helm.fileParameters, ({ name, path }) => fileParameterOf(context, inputs, name, path));
  // A file wins over a parameter of its name.
  const stated = helm.parameters.filter(({ name }) => !helm.fileParameters.some((file) => file.name === name));
  const parameters = stated.map(({ name, value = "", forceString }): Assignment => {
    const text = withBuildVariables(value, inputs);
    // Argo CD escapes commas, except in what looks like a list.
    const escaped = /^\{.*\}$/s.test(text) ? text : text.replace(/(?<!\\),/g, "\\,");
    return { text: `${name}=${escaped}`, flag: forceString ? "set-string" : "set" };
  });
  return {
    values: [...files.values, ...inlineLayer(inputs.application.path, helm.valuesObject ?? helm.values)],
    set: [...parameters, ...fromFiles.flatMap(({ set }) => set)],
    gaps: [files, ...fromFiles].flatMap(({ gaps }) => gaps),
    inputs: [files, ...fromFiles].flatMap((part) => part.inputs),
  };
}
