import { matchesName } from "../../config/glob.ts";
import { mapAt } from "../../kube/json.ts";
import type { KubeObject, Objects } from "../../kube/object.ts";
import { indexById } from "../../kube/object.ts";
import type { Rendering } from "../../render/render.ts";
import type { Manifest } from "../../render/unstable-fields.ts";
import { maskUnstableFields, twinsOf, withHooks, withNameAndBody } from "../../render/unstable-fields.ts";
import { locate } from "../../sources/chart/assemble.ts";
import type { StoredRelease } from "../../sources/state.ts";
import type { BlindSpot } from "./blind-spot.ts";
import { liesIn } from "./blind-spot.ts";
import { resolveField } from "./fields.ts";

/** One side's render, with its unstable fields masked. */
export interface MaskedRendering {
  rendering: Rendering;
  manifest: Manifest;
}

export interface AsDeployed {
  manifest: Manifest;
  /** Stored objects that the render lacks, and that values we cannot see may bring about. */
  carried: KubeObject[];
}

interface Twinned {
  object: KubeObject;
  twin: KubeObject;
}

function twinned({ rendering, manifest }: MaskedRendering): Map<string, Twinned> {
  const objects = withHooks(manifest);
  const twins = twinsOf(objects, rendering.variant ?? objects);
  return new Map(objects.map((object) => [object.id, { object, twin: twins.get(object) ?? object }]));
}

/** The stored object whose name is this one's, with something else in place of the words that a stand-in decides. */
function deployedNamesake({ object, twin }: Twinned, candidates: Set<KubeObject>): KubeObject | undefined {
  const others = twin.name.split("-");
  const pattern = object.name
    .split("-")
    .map((word, index) => (word === others[index] ? word : "*"))
    .join("-");
  const fitting = [...candidates].filter(
    ({ kind, namespace, name }) => kind === object.kind && namespace === object.namespace && matchesName(pattern, name),
  );
  return (
    fitting.find(({ source }) => source === object.source) ?? fitting.sort((a, b) => a.name.length - b.name.length)[0]
  );
}

/** Each object's stored counterpart, by the object's id. */
function counterparts(rendered: Map<string, Twinned>, stored: Objects): Map<string, KubeObject | undefined> {
  const found = new Map([...rendered.keys()].map((id) => [id, stored.get(id)]));
  const unclaimed = new Set([...stored.values()].filter(({ id }) => !rendered.has(id)));
  // A Job that is named after a supplied tag is a new one on every deploy.
  const renamed = [...rendered.values()].filter(
    ({ object, twin }) => object.name !== twin.name && !found.get(object.id) && !/^(Job|Pod)$/.test(object.kind),
  );
  for (const pair of renamed.sort((a, b) => b.object.name.length - a.object.name.length)) {
    const namesake = deployedNamesake(pair, unclaimed);
    if (namesake) unclaimed.delete(namesake);
    found.set(pair.object.id, namesake);
  }
  return found;
}

function mayStillRender({ request: { chart } }: Rendering, { source, kind }: KubeObject): boolean {
  const own = source && locate(chart, source);
  const templates = source ? [own ? own.content : Buffer.alloc(0)] : [...chart.files.values()];
  // A template that only includes another names no kind.
  return templates.some(
    (content) => content.includes(kind) || (own && !content.includes("kind:") && content.includes("{{")),
  );
}

/** `base` is `own` itself where there is no change to tell from what is deployed. */
export function asDeployed(
  own: MaskedRendering,
  base: MaskedRendering,
  deployed: StoredRelease | undefined,
  spot: BlindSpot,
): AsDeployed {
  if (!own.rendering.variant && spot !== "everywhere" && spot.size === 0)
    return { manifest: own.manifest, carried: [] };
  const stored = indexById(deployed ? withHooks(deployed) : []);
  const onOwn = twinned(own);
  const onBase = twinned(base);
  const storedAs = counterparts(onOwn, stored);
  const resolve = (object: KubeObject): KubeObject[] => {
    const last = storedAs.get(object.id);
    const old = onBase.get(object.id);
    const views = {
      own: object.body,
      variant: (onOwn.get(object.id)?.twin ?? object).body,
      base: old?.object.body,
      baseVariant: old?.twin.body,
      stored: last?.body,
    };
    const body = resolveField(views, {
      isDeployed: last !== undefined,
      isBlind: last !== undefined && liesIn(spot, object),
    });
    return [body === object.body ? object : withNameAndBody(object, last?.name ?? object.name, mapAt(body))];
  };
  const isSwitchedOff = (object: KubeObject): boolean =>
    deployed !== undefined && liesIn(spot, object) && onBase.has(object.id) && !storedAs.get(object.id);
  const rendered = new Set([...storedAs.values(), ...counterparts(onBase, stored).values()]);
  const carried = (deployed?.objects ?? []).filter(
    (object) =>
      !rendered.has(object) && object.kind !== "Job" && liesIn(spot, object) && mayStillRender(own.rendering, object),
  );
  const { objects, hooks, uncertain } = own.manifest;
  const kept = objects.filter((object) => !isSwitchedOff(object)).flatMap(resolve);
  return { manifest: { objects: [...kept, ...carried], hooks: hooks.flatMap(resolve), uncertain }, carried };
}

/** A render as the stored release that it would have left. What the deploy supplies is unknown in it. */
export function asStored(rendering: Rendering): StoredRelease {
  const side = { rendering, manifest: maskUnstableFields(rendering, { role: "deployed" }) };
  const { objects, hooks } = asDeployed(side, side, undefined, new Set()).manifest;
  return { objects, hooks };
}
