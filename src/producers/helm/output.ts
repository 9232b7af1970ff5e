import type { KubeObject } from "../../kube/object.ts";
import type { Rendering } from "../../render/render.ts";
import { shownSetPaths } from "../../render/set-paths.ts";
import type { TemplateRequest } from "../../render/templater.ts";
import { fixedArguments } from "../../render/templater.ts";
import { locate } from "../../sources/chart/assemble.ts";
import { suppliedPathsOf } from "../../values/stand-ins.ts";
import type { Output, Sources } from "../output.ts";
import { blindSpotOf } from "./blind-spot.ts";
import { maskUnstableFields } from "./unstable-fields.ts";

function mayStillRender({ request: { chart } }: Rendering, { source, kind }: KubeObject): boolean {
  const own = source && locate(chart, source);
  const templates = source ? [own ? own.content : Buffer.alloc(0)] : [...chart.files.values()];
  // A template that only includes another names no kind.
  return templates.some(
    (content) => content.includes(kind) || (own && !content.includes("kind:") && content.includes("{{")),
  );
}

function sourcesOf(request: TemplateRequest): Sources {
  const { chart } = request;
  return {
    fileOf: ({ source }) => (source ? locate(chart, source) : undefined),
    isFetched({ source }) {
      const home = chart.homes.find(({ logical }) => source?.startsWith(`${logical}/`)) ?? chart.homes.at(-1);
      return home?.folder === undefined;
    },
    values: request,
  };
}

async function receiptOf(request: TemplateRequest): ReturnType<Output["receipt"]> {
  const { chart, values, helm, apiVersions } = request;
  return {
    chart: { name: chart.metadata.name, version: chart.metadata.version },
    valuesFiles: values.flatMap(({ path, gitId }) => (gitId ? { path, gitId } : [])),
    helm: {
      version: await helm.version(),
      arguments: fixedArguments(request),
      setPaths: shownSetPaths(request),
      apiVersions: apiVersions.length,
    },
  };
}

export function outputOf(rendering: Rendering): Output {
  const { release, request, objects, variant, caveats, unknownLayers } = rendering;
  return {
    release,
    charts: [request.chart],
    objects,
    variant,
    caveats,
    sources: sourcesOf(request),
    hasSuppliedValues: suppliedPathsOf(request).length + unknownLayers.length > 0,
    manifest: (masking) => maskUnstableFields(rendering, masking),
    blindSpot: (stored) => blindSpotOf(rendering, stored),
    mayStillHold: (object) => mayStillRender(rendering, object),
    receipt: () => receiptOf(request),
  };
}
