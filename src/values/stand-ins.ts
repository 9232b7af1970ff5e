// Layers of values that hold stand-ins. No stored or encrypted text gets into one.

import type { Scalar } from "../kube/hidden.ts";
import type { Json } from "../kube/json.ts";
import { newMap } from "../kube/json.ts";
import type { YamlLimits } from "../kube/yaml.ts";
import { assignedPaths, keysOfPath, splitAssignment } from "../model/assignment.ts";
import type { SuppliedValue } from "../model/release.ts";
import type { Sketch } from "../model/sketch.ts";
import { asReplacement, hasStandIn, standInFor, withOtherStandIns, withVersionStandIns } from "../model/stand-in.ts";
import type { ValuesPath } from "../model/values-paths.ts";
import { mergeValues, nestedValue, tryParseValues, valueLeaves } from "../model/values-paths.ts";
import type { LayeredValues, StandIns, ValuesFile } from "./layer.ts";

type Turn = "first" | "second";

const inTurn = (standIn: string, turn: Turn): string => (turn === "first" ? standIn : withOtherStandIns(standIn));

function standInValue(sketch: Sketch, name: string, turn: Turn): Json {
  if (Array.isArray(sketch)) return sketch.map((item, index) => standInValue(item, `${name}[${index}]`, turn));
  if (sketch === "text") return inTurn(standInFor(name), turn);
  // Small, since a chart may count up to it.
  if (sketch === "number") return turn === "first" ? 2 : 3;
  if (sketch === "flag") return turn === "first";
  if (sketch === null || typeof sketch !== "object") return sketch;
  const entries = Object.entries(sketch).map(([key, child]) => [key, standInValue(child, `${name}.${key}`, turn)]);
  return newMap(Object.fromEntries(entries));
}

function otherSample(sample: Scalar): Scalar {
  if (typeof sample === "boolean" || !sample) return sample;
  return typeof sample === "number" ? sample + 1 : `${sample}0`;
}

export interface StandInValue extends Pick<SuppliedValue, "path" | "sample"> {
  sketch: Sketch;
  /** Equal names give equal stand-ins. */
  name: string;
  isReplacement?: boolean;
}

export function standInLayer(values: StandInValue[]): { content: Buffer; standIns: StandIns } {
  const contentFor = (turn: Turn): Buffer => {
    const layers = values.map(({ path, sample, sketch, name, isReplacement }) => {
      if (isReplacement && sketch === "text") return nestedValue(path, inTurn(asReplacement(standInFor(name)), turn));
      if (sample === undefined) return nestedValue(path, standInValue(sketch, name, turn));
      return nestedValue(path, turn === "first" ? sample : otherSample(sample));
    });
    return Buffer.from(JSON.stringify(layers.reduce(mergeValues, newMap())));
  };
  const paths = values.map(({ path }) => path);
  return { content: contentFor("first"), standIns: { paths, other: contentFor("second"), isWhole: true } };
}

/** The stand-ins that a template or a variable left among a layer's own values. */
export function standInsWithin(text: string, limits: YamlLimits): StandIns | undefined {
  if (!hasStandIn(text)) return undefined;
  const leaves = [...valueLeaves(tryParseValues(Buffer.from(text), limits) ?? newMap())];
  const paths = leaves.flatMap(([path, value]) => (hasStandIn(JSON.stringify(value)) ? [path] : []));
  return { paths, other: Buffer.from(withOtherStandIns(text)), isWhole: false };
}

/** Every path that a stand-in or a sample fills. */
export function suppliedPathsOf({ values, set }: LayeredValues): ValuesPath[] {
  const assigned = set.flatMap(splitAssignment).filter(({ text }) => hasStandIn(text));
  return [
    ...values.flatMap(({ standIns }) => standIns?.paths ?? []),
    ...assigned.flatMap(assignedPaths).map(keysOfPath),
  ];
}

/** The same values with the second stand-ins; undefined if there are none. */
export function withSecondStandIns({ values, set }: LayeredValues): LayeredValues | undefined {
  if (suppliedPathsOf({ values, set }).length === 0) return undefined;
  return {
    values: values.map((file) => ({ ...file, content: file.standIns?.other ?? file.content })),
    set: set.map(({ flag, text }) => ({ flag, text: withOtherStandIns(text) })),
  };
}

export function withStandInsAsVersions({ values, set }: LayeredValues): LayeredValues {
  const asVersions = (content: Buffer): Buffer => Buffer.from(withVersionStandIns(content.toString()));
  const change = (file: ValuesFile): ValuesFile =>
    file.standIns
      ? {
          ...file,
          content: asVersions(file.content),
          standIns: { ...file.standIns, other: asVersions(file.standIns.other) },
        }
      : file;
  return { values: values.map(change), set: set.map(({ flag, text }) => ({ flag, text: withVersionStandIns(text) })) };
}
