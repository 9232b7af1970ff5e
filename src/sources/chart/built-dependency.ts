import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import type { WantedChart } from "./assemble.ts";
import { bestVersion } from "./version.ts";

/** The archive that `helm dependency build` left in a working tree's `charts/`, which git often ignores. */
export async function builtDependency(
  root: string,
  { name, version, neededBy }: WantedChart,
): Promise<Buffer | undefined> {
  if (neededBy === undefined) return undefined;
  const folder = join(root, neededBy, "charts");
  const files = await readdir(folder).catch((): string[] => []);
  const versions = files.flatMap((file) =>
    file.startsWith(`${name}-`) && file.endsWith(".tgz") ? file.slice(name.length + 1, -".tgz".length) : [],
  );
  const best = bestVersion(versions, version);
  // Another build of the same version is another chart.
  if (best === undefined || (version.includes("+") && best !== version)) return undefined;
  return readFile(join(folder, `${name}-${best}.tgz`)).catch(() => undefined);
}
