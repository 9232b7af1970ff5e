// What `gate --save` writes and `verify` reads.

import * as z from "zod";
import type { JsonMap } from "../kube/json.ts";
import { isMap, newMap } from "../kube/json.ts";
import { objectRefSchema, releaseAddressSchema } from "../model/awaited-deploy.ts";
import { InputError } from "../sources/errors.ts";
import { code } from "../text/phrases.ts";

const KIND = "ChartDriftPrediction";
const VERSION = 1;

const objectSchema = objectRefSchema.extend({
  /** `uncertain` objects may be there or not. */
  fate: z.enum(["applied", "kept", "deleted", "uncertain"]),
  /** Set where `name` is not known in full, or not told: `*` stands for the rest. */
  isPattern: z.boolean().optional(),
  nameDigest: z.string().optional(),
  /** The fields that the deploy states, and the hand edits that it leaves. See `saved-values.ts`. */
  fields: z.custom<JsonMap>(isMap).optional(),
  /** The paths of the fields that the deploy removes. */
  removes: z.array(z.string()).optional(),
});

const releaseSchema = releaseAddressSchema.extend({
  /** It changes values, and none of them can be compared. */
  changesOnlyHidden: z.boolean().optional(),
  objects: z.array(objectSchema),
});

const predictionSchema = z.object({
  kind: z.literal(KIND),
  version: z.literal(VERSION),
  takenAt: z.iso.datetime(),
  salt: z.string(),
  /** What the gate could not predict. */
  gaps: z.array(z.object({ release: z.string().optional(), what: z.string(), reason: z.string() })),
  releases: z.array(releaseSchema),
});

export type SavedObject = z.infer<typeof objectSchema>;
export type SavedRelease = z.infer<typeof releaseSchema>;
export type SavedPrediction = Omit<z.infer<typeof predictionSchema>, "kind" | "version">;

export function writePrediction(prediction: SavedPrediction): string {
  return `${JSON.stringify({ kind: KIND, version: VERSION, ...prediction }, null, 2)}\n`;
}

export function readPrediction(text: string, file: string): SavedPrediction {
  const damaged = (why: string): InputError => new InputError(`the prediction ${code(file)} ${why}`);
  let data: unknown;
  try {
    data = JSON.parse(text, (_, value: unknown) => (isMap(value) ? newMap(value) : value));
  } catch {
    throw damaged("is not valid JSON");
  }
  if (!isMap(data) || data.kind !== KIND) throw damaged("is not a file that `gate --save` wrote");
  if (typeof data.version === "number" && data.version > VERSION)
    throw damaged(`has version ${data.version}, which needs a newer Chart Drift`);
  const { data: prediction, error } = predictionSchema.safeParse(data);
  if (error) throw damaged(`has no valid ${code(error.issues[0]?.path.join(".") ?? "")}`);
  if (prediction.releases.length + prediction.gaps.length === 0) throw damaged("holds no release");
  return prediction;
}
