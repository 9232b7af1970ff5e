import { matchesName } from "../../config/glob.ts";
import { mapAt } from "../../kube/json.ts";
import type { KubeObject, Objects } from "../../kube/object.ts";
import { indexById } from "../../kube/object.ts";
import type { StoredRelease } from "../../sources/state.ts";
import type { BlindSpot, Manifest, Output } from "../output.ts";
import { liesIn, withHooks } from "../output.ts";
import { resolveField } from "./fields.ts";
import { twinsOf, withNameAndBody } from "./twins.ts";

/** One side's render, with its unstable fields masked. */
export interface MaskedOutput {
  output: Output;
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

function twinned({ output, manifest }: MaskedOutput): Map<string, Twinned> {
  const objects = withHooks(manifest);
  const twins = twinsOf(objects, output.variant ?? objects);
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

/** `base` is `own` itself where there is no change to tell from what is deployed. */
export function asDeployed(
  own: MaskedOutput,
  base: MaskedOutput,
  deployed: StoredRelease | undefined,
  spot: BlindSpot,
): AsDeployed {
  if (!own.output.variant && spot !== "everywhere" && spot.size === 0) return { manifest: own.manifest, carried: [] };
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
      !rendered.has(object) && object.kind !== "Job" && liesIn(spot, object) && own.output.mayStillHold(object),
  );
  const { objects, hooks, uncertain } = own.manifest;
  const kept = objects.filter((object) => !isSwitchedOff(object)).flatMap(resolve);
  return { manifest: { objects: [...kept, ...carried], hooks: hooks.flatMap(resolve), uncertain }, carried };
}

/** A render as the stored release that it would have left. What the deploy supplies is unknown in it. */
export function asStored(output: Output): StoredRelease {
  const side = { output, manifest: output.manifest({ role: "deployed" }) };
  const { objects, hooks } = asDeployed(side, side, undefined, new Set()).manifest;
  return { objects, hooks };
}
