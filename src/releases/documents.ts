import { isMap } from "../kube/json.ts";
import { parseYaml, YamlError } from "../kube/yaml.ts";
import type { Release } from "../model/release.ts";
import type { ExtractionContext, Extractor, Stated, Unfollowed } from "./extractor.ts";
import { extraction, unfollowedFile } from "./extractor.ts";

/** The documents of the candidate files, and those files of `looksLike` that cannot be parsed. */
export async function statedDocuments(
  context: ExtractionContext,
  looksLike: RegExp,
): Promise<{ documents: Stated[]; unfollowed: Unfollowed[] }> {
  const documents: Stated[] = [];
  const unfollowed: Unfollowed[] = [];
  for (const [path, text] of await context.candidates()) {
    const isTemplate = path.endsWith(".gotmpl") || (/(^|\/)templates\//.test(path) && text.includes("{{"));
    try {
      if (isTemplate) throw new YamlError("");
      const parsed = parseYaml(text, context.engine.limits).filter(isMap);
      documents.push(...parsed.map((document) => ({ path, document })));
    } catch (error) {
      if (!(error instanceof YamlError)) throw error;
      const reason = text.includes("{{") ? "it is a template, which is not run" : error.message;
      if (looksLike.test(text)) unfollowed.push(unfollowedFile(path, reason));
    }
  }
  return { documents, unfollowed };
}

/** An extractor that makes releases of each document on its own. */
export function byDocument(
  marker: string,
  looksLike: RegExp,
  follow: (
    stated: Stated,
    context: ExtractionContext,
    all: Stated[],
  ) => Iterable<Release | Pick<Unfollowed, "path" | "reason">>,
): Extractor {
  return {
    marker,
    async extract(context) {
      const { documents, unfollowed } = await statedDocuments(context, looksLike);
      const found = extraction({ unfollowed });
      for (const result of documents.flatMap((stated) => [...follow(stated, context, documents)])) {
        if ("reason" in result) found.unfollowed.push(unfollowedFile(result.path, result.reason));
        else found.releases.push(result);
      }
      return found;
    },
  };
}
