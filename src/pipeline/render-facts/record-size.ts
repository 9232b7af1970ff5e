// Helm keeps a release in one Secret, as base64 of gzip of JSON that holds the chart, the values and the manifest.

import { promisify } from "node:util";
import { gzip } from "node:zlib";
import type { YamlLimits } from "../../kube/yaml.ts";
import { tryParseValues } from "../../model/values-paths.ts";
import type { Rendering } from "../../render/render.ts";
import type { TemplateRequest } from "../../render/templater.ts";
import type { Refusal } from "../../upgrade/refusal.ts";

const compress = promisify(gzip);
const LIMIT = 2 ** 20;
/** Go's compressor and ours differ a little. */
const MARGIN = 0.04;

const asBase64 = (bytes: number): number => (bytes * 4) / 3;

/** Subcharts are not stored, and the chart's values are stored parsed. */
function storedFiles({ chart }: TemplateRequest): [string, Buffer][] {
  return [...chart.files].filter(([name]) => !name.startsWith("charts/") && name !== "values.yaml");
}

export async function recordRefusal({ request, output }: Rendering, limits: YamlLimits): Promise<Refusal | undefined> {
  const files = storedFiles(request);
  const contents = [...files.map(([, content]) => content), ...request.values.map(({ content }) => content)];
  const raw = Buffer.concat([...contents, Buffer.from(output)]);
  // Base64 makes a file compress about half as well, so most releases are cleared without the exact work.
  if (asBase64(asBase64(raw.length)) < LIMIT) return undefined;
  if (asBase64((await compress(raw, { level: 1 })).length) * 2 < LIMIT) return undefined;

  const record = JSON.stringify({
    files: files.map(([name, content]) => ({ name, data: content.toString("base64") })),
    values: request.values.map(({ content }) => tryParseValues(content, limits)),
    manifest: output,
  });
  const share = asBase64((await compress(record, { level: 9 })).length) / LIMIT;
  if (share < 1 - MARGIN) return undefined;
  // A `.helmignore` that is still among the files may hide more of them.
  const isSure = share > 1 + MARGIN && !request.chart.files.has(".helmignore");
  const detail = `takes about ${share.toFixed(1)} MiB compressed, and Helm can store 1 MiB`;
  return { reason: "record-too-large", path: [], detail, doubt: isSure ? undefined : "near-limit" };
}
