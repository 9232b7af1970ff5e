import * as z from "zod";
import type { Json } from "../../kube/json.ts";
import { assignment } from "../../model/assignment.ts";
import type { ValuesLayer } from "../../model/release.ts";
import { newRelease, pathInTree } from "../../model/release.ts";
import { withoutCredentials } from "../../sources/errors.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { code } from "../../text/phrases.ts";
import { byDocument } from "../documents.ts";
import { inlineLayer } from "../extractor.ts";
import { guessEnvironment, splitReference, withScheme } from "../names.ts";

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

export const helmfile = byDocument(
  "^[^ ]{0,3}(releases|repositories):",
  /^releases:/m,
  function* ({ path: file, document }, { charts }, all) {
    if (!Array.isArray(document.releases) || document.kind) return;
    const repositories = all.flatMap((other) => repositoriesSchema.parse(other.document.repositories));
    for (const entry of document.releases) {
      const { data: release } = releaseSchema.safeParse(entry);
      if (!release || /\{\{/.test(`${release.name}${release.chart}${release.namespace}${release.version}`)) {
        if (/helmfile/.test(file) || release)
          yield { path: file, reason: "a release is templated, and helmfile templates are not run" };
        continue;
      }
      if (release.installed === false) continue;
      const { repository: alias, name } = splitReference(release.chart);
      const url = alias.startsWith("oci://") ? alias : repositories.find((it) => it.name === alias)?.url;
      const folder = cleanPath(file, "..", release.chart);
      if (!url && !charts.has(folder)) {
        yield { path: file, reason: `the chart ${code(withoutCredentials(release.chart))} was not found` };
        continue;
      }
      const caveats = release.secrets?.length ? ["its `secrets` are not decrypted"] : [];
      const values = (release.values ?? []).flatMap((layer): ValuesLayer[] => {
        if (typeof layer !== "string") return inlineLayer(file, layer);
        if (!/\{\{|\.gotmpl$|:\/\//.test(layer)) return [{ kind: "file", path: cleanPath(file, "..", layer) }];
        caveats.push(`the values in ${code(withoutCredentials(layer))} are templated or remote`);
        return [];
      });
      const set = (release.set ?? []).flatMap(({ name: path, value }) => {
        if (value !== undefined && !String(value).includes("{{"))
          return { ...assignment(path, value), flag: "set" as const };
        caveats.push(`${code(path)} is not set from a plain value`);
        return [];
      });
      const environment = guessEnvironment(file, ...values.flatMap((layer) => pathInTree(layer) ?? []));
      yield newRelease({
        id: { name: release.name, namespace: release.namespace ?? "default", environment },
        source: {
          definition: { by: "helmfile", file, lineage: [file] },
          chart: url
            ? { kind: "remote", repository: withScheme(url), name, version: release.version ?? "*" }
            : { kind: "folder", path: folder },
          values,
          set,
          gaps: caveats.map((reason) => ({ reason, paths: [] })),
        },
      });
    }
  },
);
