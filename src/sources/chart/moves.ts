import type { Limits } from "../../config/operator.ts";
import { oncePer } from "../../kube/memo.ts";
import type { MovedChart } from "../../model/moved-chart.ts";
import type { Chart } from "./assemble.ts";
import { IN_CRDS_FOLDER } from "./assemble.ts";
import type { ChartMetadata } from "./metadata.ts";
import { readMetadata } from "./metadata.ts";
import { bestVersion } from "./version.ts";

const metadataWithin = oncePer((limits: Limits) =>
  oncePer(({ homes, files }: Chart): Map<string, ChartMetadata> => {
    const read = (prefix: string): ChartMetadata =>
      readMetadata((name) => (name === "Chart.yaml" ? files.get(prefix + name) : undefined), prefix, limits);
    return new Map(homes.map(({ logical, prefix }) => [logical, read(prefix)]));
  }),
);

/** Dependencies come before the charts that have them. */
export function movedCharts(base: Chart, head: Chart, limits: Limits): MovedChart[] {
  if (base.digest === head.digest) return [];
  const metadataByHome = metadataWithin(limits);
  const former = metadataByHome(base);
  return [...metadataByHome(head)].flatMap(([home, { name, version: to, type }]) => {
    const from = former.get(home)?.version;
    if (from === undefined || from === to) return [];
    const goesForward = bestVersion([to, from], ">=0.0.0-0") === to;
    return { home, name, from, to, goesForward, isLibrary: type === "library" };
  });
}

function crdFilesOf(charts: Chart[]): Buffer[] {
  return charts.flatMap(({ files }) => [...files].filter(([path]) => IN_CRDS_FOLDER.test(path)).map(([, it]) => it));
}

/** By content, since a dependency's path changes when another is added beside it. */
export function newCrdFiles(charts: Chart[], others: Chart[]): Buffer[] {
  const known = crdFilesOf(others);
  return crdFilesOf(charts).filter((file) => !known.some((it) => it.equals(file)));
}

/** The files of one chart, without those of its dependencies. */
export function filesAt({ homes, files }: Chart, home: string): Map<string, Buffer> {
  const prefix = homes.find(({ logical }) => logical === home)?.prefix ?? "";
  const own = [...files].filter(([path]) => path.startsWith(prefix) && !path.startsWith(`${prefix}charts/`));
  return new Map(own.map(([path, content]) => [path.slice(prefix.length), content]));
}
