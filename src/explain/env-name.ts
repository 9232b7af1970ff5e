import type { Layer } from "../kube/environment.ts";
import { agreement, winnerOf } from "../kube/environment.ts";
import type { Sameness } from "../kube/hidden.ts";
import { leafHolds } from "../kube/json.ts";
import type { Mask } from "../kube/mask.ts";
import { idOf } from "../kube/object.ts";
import { otherWriter } from "../kube/ownership.ts";
import { formatPath } from "../kube/path.ts";
import { hasStandIn } from "../model/stand-in.ts";
import { fileOf } from "../pipeline/annotate.ts";
import type { PredictedRelease } from "../pipeline/prepare.ts";
import { withHooks } from "../render/unstable-fields.ts";
import { partsOf } from "../rules/model/parts.ts";
import type { RunningContainer } from "../rules/model/scenario.ts";
import { named } from "../rules/model/wording.ts";
import { code } from "../text/phrases.ts";
import type { Layers } from "../values/layers.ts";
import { likelySource } from "../values/likely-source.ts";
import { lineOf } from "../values/lines.ts";
import type { ExplainedLayer } from "./layer.ts";
import { SUPPLIED } from "./layer.ts";

const AGREEMENTS: Record<Sameness, string> = {
  same: "agrees with the winner",
  different: "differs from the winner",
  unknown: "cannot be compared with the winner",
};

export interface EnvInquiry {
  predicted: PredictedRelease;
  layers: Layers | undefined;
  /** Set where values are to be shown. */
  mask: Mask | undefined;
}

function valueRemark({ value }: Layer, mask: Mask | undefined): string | false {
  return mask ? code(JSON.stringify(mask(value))) : value === "" && "empty";
}

function sourceRemark(layer: Layer, layers: Layers | undefined): string | undefined {
  const source = layers && likelySource(layers, layer.value, [layer.name]);
  if (!source) return undefined;
  const place = `${source.file.path}:${lineOf(source.file, source.path)}`;
  return `most likely from ${code(source.path.join("."))} in ${code(place)}`;
}

function envLayer({ predicted, layers, mask }: EnvInquiry, running: RunningContainer, layer: Layer): ExplainedLayer {
  const { scenario, head, manifests } = predicted;
  const { workload, container, environment } = running;
  const winner = winnerOf(environment, layer.name) ?? layer;
  const key = layer.inline ? layer.name : (layer.source?.key ?? "");
  const path = layer.inline ? [...container.path, "env", { name: key }] : ["data", key];
  const id = layer.inline || !layer.source ? workload.id : idOf(layer.source);
  const object = scenario.rendered.get(id) ?? scenario.hooks.find((hook) => hook.id === id);
  const isInChart = partsOf(object).has(formatPath(path));
  const writer = otherWriter(scenario.before.get(id)?.managers, path)?.name;
  const rendered = withHooks(manifests.head).find((it) => it.id === id);
  const isSupplied = leafHolds(partsOf(rendered).get(formatPath(path))?.value, hasStandIn);
  const source = isSupplied ? SUPPLIED : sourceRemark(layer, layers);
  const remarks = [
    valueRemark(layer, mask),
    layer !== winner && AGREEMENTS[agreement(layer, winner)],
    isInChart ? source : `not in the chart${writer ? `; ${code(writer)} wrote it` : ""}`,
  ];
  const from = layer.source && `key ${code(layer.source.key)} of ${named(layer.source)}`;
  return {
    what: layer.inline ? `inline entry${from ? `, from ${from}` : ""}` : `${from}, through \`envFrom\``,
    file: isInChart ? fileOf({ object, path, key }, head.request) : undefined,
    wins: layer === winner,
    remark: remarks.filter(Boolean).join("; ") || undefined,
  };
}

/** Each layer that sets a variable in one container. */
export function envLayers(name: string, inquiry: EnvInquiry, running: RunningContainer): ExplainedLayer[] {
  const layers: Layer[] = running.environment.variables.get(name) ?? [];
  return layers.map((layer) => envLayer(inquiry, running, layer));
}
