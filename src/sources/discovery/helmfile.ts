import * as z from "zod";
import { assignment, type Release, type ValuesLayer } from "../../config/release.ts";
import type { Json } from "../../kube/json.ts";
import { code } from "../../text/phrases.ts";
import { withoutCredentials } from "../errors.ts";
import { cleanPath } from "../git/tree.ts";
import { type Follower, guessEnvironment, hasChart, inlineLayer, splitReference, withScheme } from "./definition.ts";

const text = z.union([z.string(), z.number()]).transform(String);
const repositoriesSchema = z.array(z.object({ name: text, url: text })).catch([]);
const releaseSchema = z.object({
  name: text,
  namespace: text.nullish(),
  chart: text,
  version: text.nullish(),
  installed: z.boolean().nullish(),
  values: z.array(z.custom<Json>()).nullish(),
  set: z.array(z.object({ name: text, value: z.union([z.string(), z.number(), z.boolean()]).optional() })).nullish(),
  secrets: z.array(z.unknown()).nullish(),
});

export const followHelmfile: Follower = function* ({ file, document }, tree, all) {
  if (!Array.isArray(document.releases) || document.kind) return;
  const repositories = all.flatMap((other) => repositoriesSchema.parse(other.document.repositories));
  for (const entry of document.releases) {
    const { data: release } = releaseSchema.safeParse(entry);
    if (!release || /\{\{/.test(`${release.name}${release.chart}${release.namespace}${release.version}`)) {
      if (/helmfile/.test(file) || release)
        yield { file, reason: "a release is templated, and helmfile templates are not run" };
      continue;
    }
    if (release.installed === false) continue;
    const version = release.version ?? "*";
    const { repository: alias, name } = splitReference(release.chart);
    const url = alias.startsWith("oci://") ? alias : repositories.find((it) => it.name === alias)?.url;
    const folder = cleanPath(file, "..", release.chart);
    const chart: Release["chart"] | undefined = url
      ? { repository: withScheme(url), name, version }
      : hasChart(tree, folder)
        ? folder
        : undefined;
    if (chart === undefined) {
      yield { file, reason: `the chart ${code(withoutCredentials(release.chart))} was not found` };
      continue;
    }
    const caveats = release.secrets?.length ? ["its `secrets` are not decrypted"] : [];
    const values = (release.values ?? []).flatMap((layer): ValuesLayer[] => {
      if (typeof layer !== "string") return inlineLayer(file, layer);
      if (!/\{\{|\.gotmpl$|:\/\//.test(layer)) return [{ file: cleanPath(file, "..", layer) }];
      caveats.push(`the values in ${code(withoutCredentials(layer))} are templated or remote`);
      return [];
    });
    const set = (release.set ?? []).flatMap(({ name: path, value }) => {
      if (value !== undefined && !String(value).includes("{{"))
        return { ...assignment(path, value), flag: "set" as const };
      caveats.push(`${code(path)} is not set from a plain value`);
      return [];
    });
    const environment = guessEnvironment(file, ...values.map((layer) => layer.file));
    const namespace = release.namespace ?? "default";
    yield {
      name: release.name,
      namespace,
      environment,
      chart,
      values,
      set,
      apiVersions: [],
      deployer: "helm",
      definedIn: file,
      caveats,
    };
  }
};
