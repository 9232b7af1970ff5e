import { surelyDiffer } from "../kube/difference.ts";
import type { Layer } from "../kube/environment.ts";
import { agreement, winnerOf } from "../kube/environment.ts";
import type { Sameness } from "../kube/hidden.ts";
import type { Maybe } from "../kube/json.ts";
import { compare, leafHolds } from "../kube/json.ts";
import type { Mask } from "../kube/mask.ts";
import type { Objects } from "../kube/object.ts";
import { idOf } from "../kube/object.ts";
import { otherWriter } from "../kube/ownership.ts";
import type { Path } from "../kube/path.ts";
import { formatPath } from "../kube/path.ts";
import { hasChart } from "../model/release.ts";
import { hasStandIn } from "../model/stand-in.ts";
import type { PredictedRelease } from "../pipeline/prepare.ts";
import { fileOf } from "../producers/annotate.ts";
import { withHooks } from "../producers/output.ts";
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
  /** For a value that comes from the release or the cluster. */
  deployedMask: Mask | undefined;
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

/** The object and the entry that hold a layer. */
function homeOf({ workload, container }: RunningContainer, layer: Layer): { id: string; key: string; path: Path } {
  const key = layer.inline ? layer.name : (layer.source?.key ?? "");
  const path = layer.inline ? [...container.path, "env", { name: key }] : ["data", key];
  return { id: layer.inline || !layer.source ? workload.id : idOf(layer.source), key, path };
}

/** What someone made of an entry in the cluster, where the chart sets it too. */
function liveEditOf(
  { predicted, deployedMask }: EnvInquiry,
  running: RunningContainer,
  layer: Layer,
): ExplainedLayer[] {
  const { before, deployed, rendered, refusals } = predicted.scenario;
  const { id, path } = homeOf(running, layer);
  const valueIn = (objects: Objects): Maybe => partsOf(objects.get(id)).get(formatPath(path))?.value;
  const live = valueIn(before);
  if (!deployed.live || live === undefined || valueIn(rendered) === undefined) return [];
  const managers = before.get(id)?.managers;
  const writer = (otherWriter(managers, [...path, "value"]) ?? otherWriter(managers, path))?.name;
  if (!surelyDiffer(live, valueIn(deployed.stored) ?? (writer ? valueIn(rendered) : live))) return [];

  const conflicts = refusals.some((it) => it.reason === "conflict" && formatPath(it.path).startsWith(formatPath(path)));
  const outcome = compare(live, layer.value) === "same" ? "keeps it" : "undoes it";
  const remarks = [
    valueRemark({ ...layer, value: live }, deployedMask),
    writer && `${code(writer)} wrote it`,
    `the next deploy ${conflicts ? "fails on it" : outcome}`,
  ];
  return [{ what: "edited in the cluster", wins: false, remark: remarks.filter(Boolean).join("; ") }];
}

function envLayer(inquiry: EnvInquiry, running: RunningContainer, layer: Layer): ExplainedLayer {
  const { predicted, layers, mask, deployedMask } = inquiry;
  const { scenario, head, manifests } = predicted;
  const winner = winnerOf(running.environment, layer.name) ?? layer;
  const { id, key, path } = homeOf(running, layer);
  const object = scenario.rendered.get(id) ?? scenario.hooks.find((hook) => hook.id === id);
  const isInChart = partsOf(object).has(formatPath(path));
  const writer = otherWriter(scenario.before.get(id)?.managers, path)?.name;
  const rendered = withHooks(manifests.head).find((it) => it.id === id);
  const isSupplied = leafHolds(partsOf(rendered).get(formatPath(path))?.value, hasStandIn);
  const source = isSupplied ? SUPPLIED : sourceRemark(layer, layers);
  const written = partsOf(head.objects.find((it) => it.id === id)).get(formatPath(path))?.value;
  const remarks = [
    valueRemark(layer, compare(written, layer.value) === "same" ? mask : deployedMask),
    layer !== winner && AGREEMENTS[agreement(layer, winner)],
    isInChart
      ? source
      : `not in the ${hasChart(head.release) ? "chart" : "repository"}${writer ? `; ${code(writer)} wrote it` : ""}`,
  ];
  const from = layer.source && `key ${code(layer.source.key)} of ${named(layer.source)}`;
  return {
    what: layer.inline ? `inline entry${from ? `, from ${from}` : ""}` : `${from}, through \`envFrom\``,
    file: isInChart ? fileOf({ object, path, key }, head.sources) : undefined,
    wins: layer === winner,
    remark: remarks.filter(Boolean).join("; ") || undefined,
  };
}

/** Each layer that sets a variable in one container. */
export function envLayers(name: string, inquiry: EnvInquiry, running: RunningContainer): ExplainedLayer[] {
  const layers: Layer[] = running.environment.variables.get(name) ?? [];
  return layers.flatMap((layer) => [...liveEditOf(inquiry, running, layer), envLayer(inquiry, running, layer)]);
}
