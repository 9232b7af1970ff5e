import { type Release, releaseTitle } from "../config/release.ts";
import { agreement, type Layer } from "../kube/environment.ts";
import { Hidden } from "../kube/hidden.ts";
import { at, isEmpty, type Json } from "../kube/json.ts";
import { idOf, indexById } from "../kube/object.ts";
import { otherWriter } from "../kube/ownership.ts";
import { formatPath, parsePath } from "../kube/path.ts";
import { type Mask, maskFor } from "../report/diff.ts";
import type { FileLine } from "../rules/rule.ts";
import { partsOf } from "../rules/support/parts.ts";
import { containersAfter, type RunningContainer, type Scenario } from "../rules/support/scenario.ts";
import { named, whereIn } from "../rules/support/wording.ts";
import { InputError } from "../sources/errors.ts";
import { covers, lineOf } from "../sources/values.ts";
import { code, listed } from "../text/phrases.ts";
import { fileOf } from "./annotate.ts";
import { readState, renderContext, withLive } from "./deployed.ts";
import type { Run } from "./engine.ts";
import { Layers } from "./layers.ts";
import { type Rendering, renderRelease } from "./render.ts";
import { Upgrades } from "./scenarios.ts";
import { settle } from "./settle.ts";
import { chartFetcher, isSelected, openSide, type Side } from "./side.ts";
import { likelySource } from "./value-sources.ts";

export interface ExplainedLayer {
  what: string;
  file?: FileLine;
  lastCommit?: string;
  wins: boolean;
  remark?: string;
}

export interface Explanation {
  release: string;
  subject: string;
  /** In order; a later one overrides an earlier one. */
  layers: ExplainedLayer[];
  notChecked?: string;
}

function valuesLayers(name: string, layers: Layers, mask: Mask | undefined): ExplainedLayer[] {
  const path = parsePath(name) ?? [name];
  const files = layers.files.flatMap(({ file, values }, index) => {
    if (!covers(values, path)) return [];
    const value = at(values, ...path);
    const remark =
      value === null
        ? "unsets it"
        : value === undefined
          ? "replaces what is around it"
          : isEmpty(value)
            ? "empty"
            : mask && code(String(mask(new Hidden(JSON.stringify(value), "private"))));
    return {
      what: index === 0 ? "the chart's defaults" : file.isInline ? "inline values" : "values file",
      file: { path: file.path, line: lineOf(file, path) },
      remark,
    };
  });
  return [...files, ...(layers.isSet(path) ? [{ what: "`--set`" }] : [])].map((layer, index, all) => ({
    ...layer,
    wins: index === all.length - 1,
  }));
}

function envLayer(
  run: Run,
  scenario: Scenario,
  running: RunningContainer,
  layer: Layer,
  { request }: Rendering,
  layers: Layers | undefined,
): ExplainedLayer {
  const { workload, container, environment } = running;
  const winner = environment.variables.get(layer.name)?.at(-1) ?? layer;
  const path = layer.inline ? [...container.path, "env", { name: layer.name }] : ["data", layer.source?.key ?? ""];
  const id = layer.inline || !layer.source ? workload.id : idOf(layer.source);
  const object = scenario.rendered.get(id) ?? scenario.hooks.find((hook) => hook.id === id);
  const isInChart = partsOf(object).has(formatPath(path));
  const writer = otherWriter(scenario.before.get(id)?.managers, path)?.name;
  const source = isInChart && layers ? likelySource(layers, layer.value, [layer.name]) : undefined;
  const shown: Json | undefined = run.overrides.showValues
    ? maskFor("terminal", [...scenario.after.values()])(layer.value)
    : undefined;
  const remarks = [
    shown !== undefined ? code(JSON.stringify(shown)) : layer.value === "" && "empty",
    layer !== winner &&
      {
        same: "agrees with the winner",
        different: "differs from the winner",
        unknown: "cannot be compared with the winner",
      }[agreement(layer, winner)],
    !isInChart && `not in the chart${writer ? `; ${code(writer)} wrote it` : ""}`,
    source &&
      `most likely from ${code(source.path.join("."))} in ${code(`${source.file.path}:${lineOf(source.file, source.path)}`)}`,
  ];
  const from = layer.source && `key ${code(layer.source.key)} of ${named(layer.source)}`;
  return {
    what: layer.inline ? `inline entry${from ? `, from ${from}` : ""}` : `${from}, through \`envFrom\``,
    file: isInChart ? fileOf({ object, path, key: layer.inline ? layer.name : layer.source?.key }, request) : undefined,
    wins: layer === winner,
    remark: remarks.filter(Boolean).join("; ") || undefined,
  };
}

async function explainRelease(run: Run, side: Side, release: Release, name: string): Promise<Explanation[]> {
  const fetchChart = chartFetcher(run, side);
  const stored = await readState(run, release, side.tree, fetchChart);
  const rendering = await renderRelease(run, side.tree, release, renderContext(stored, fetchChart));
  const settled = settle(rendering, indexById(stored.stored?.objects ?? []));
  const state = await withLive(stored, settled.objects, settled.hooks);
  const scenario = new Upgrades(release, state, settled, settled.objects).to(settled, { intent: [] });
  const layers = Layers.read(rendering.request, run.engine.limits);
  const mask = run.overrides.showValues ? maskFor("terminal", [...settled.objects, ...settled.hooks]) : undefined;
  const variables = containersAfter(scenario).map((running) => {
    const unread = running.environment.unreadSources.map(named);
    return {
      subject: `${code(name)} in ${whereIn(running)}`,
      layers: (running.environment.variables.get(name) ?? []).map((layer) =>
        envLayer(run, scenario, running, layer, rendering, layers),
      ),
      notChecked: unread.length > 0 ? `The keys of ${listed(unread)} are not known.` : undefined,
    };
  });
  const found = [
    { subject: `The value ${code(name)}`, layers: layers ? valuesLayers(name, layers, mask) : [] },
    ...variables,
  ].filter((it) => it.layers.length > 0);
  for (const layer of found.flatMap((it) => it.layers)) {
    if (layer.file?.line)
      layer.lastCommit = await run.store.lastCommit(side.tree.revision, layer.file.path, layer.file.line);
  }
  return found.map((explanation) => ({ release: releaseTitle(release), ...explanation }));
}

/** Each layer that sets an env name or a values path, in every release. */
export async function explain(run: Run, commit: string, name: string): Promise<Explanation[]> {
  const side = await openSide(run, commit);
  if (side.fault) throw side.fault;
  const releases = [...side.releases.values()].filter((release) => isSelected(run, release));
  if (releases.length === 0) throw new InputError("no release was found; describe one with --chart");
  const explanations: Explanation[] = [];
  for (const release of releases) explanations.push(...(await explainRelease(run, side, release, name)));
  return explanations;
}
