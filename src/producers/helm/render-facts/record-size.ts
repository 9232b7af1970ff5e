// Helm keeps a release in one Secret, as base64 of gzip of JSON that holds the chart, the values and the manifest.

import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { oncePer } from "../../../kube/memo.ts";
import type { YamlLimits } from "../../../kube/yaml.ts";
import { tryParseValues } from "../../../model/values-paths.ts";
import type { Rendering } from "../../../render/render.ts";
import type { Chart } from "../../../sources/chart/assemble.ts";
import type { Refusal } from "../../../upgrade/refusal.ts";

const compress = promisify(gzip);
const LIMIT = 2 ** 20;
/** Go's compressor and ours differ a little. */
const MARGIN = 0.04;

const asBase64 = (bytes: number): number => (bytes * 4) / 3;

/** Subcharts are not stored, and the chart's values are stored parsed. */
function storedFiles(chart: Chart): [string, Buffer][] {
  return [...chart.files].filter(([name]) => !name.startsWith("charts/") && name !== "values.yaml");
}

const roughSize = async (content: Buffer | string): Promise<number> => (await compress(content, { level: 1 })).length;
const roughSizeOfFile = oncePer((content: Buffer) => roughSize(content));
const roughSizeOfChart = oncePer((chart: Chart) =>
  roughSize(Buffer.concat(storedFiles(chart).map(([, content]) => content))),
);

/** Clears most releases without the exact work. */
async function isFarBelowLimit({ request: { chart, values }, output }: Rendering): Promise<boolean> {
  const sum = (sizes: number[]): number => sizes.reduce((a, b) => a + b, 0);
  const layers = values.map(({ content }) => content);
  const contents = [...storedFiles(chart).map(([, content]) => content), ...layers];
  const manifest = Buffer.byteLength(output);
  if (asBase64(asBase64(sum(contents.map(({ length }) => length)) + manifest)) < LIMIT) return true;
  // Base64 makes a file compress about half as well.
  const files = 2 * sum(await Promise.all([roughSizeOfChart(chart), ...layers.map(roughSizeOfFile)]));
  return asBase64(files + manifest) < LIMIT || asBase64(files + 2 * (await roughSize(output))) < LIMIT;
}

export async function recordRefusal(rendering: Rendering, limits: YamlLimits): Promise<Refusal | undefined> {
  if (await isFarBelowLimit(rendering)) return undefined;
  const { request, output } = rendering;
  const files = storedFiles(request.chart);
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
