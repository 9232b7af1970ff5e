import * as z from "zod";
import type { Json } from "../kube/json.ts";
import { isMap } from "../kube/json.ts";

/**
 * All that is kept of a value that no file holds: its type, whether it is empty, and its truth. `text` and `number`
 * are neither empty nor zero, and a `flag` may be true or false.
 */
export type Sketch = "text" | "number" | "flag" | "" | 0 | boolean | null | Sketch[] | { [key: string]: Sketch };

export const sketchSchema: z.ZodType<Sketch> = z.lazy(() =>
  z.union([
    z.literal(["text", "number", "flag", "", 0]),
    z.boolean(),
    z.null(),
    z.array(sketchSchema),
    z.record(z.string(), sketchSchema),
  ]),
);

export function sketchOf(value: Json): Sketch {
  if (Array.isArray(value)) return value.map(sketchOf);
  if (isMap(value)) return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, sketchOf(child)]));
  if (value === null || value === "" || value === 0 || typeof value === "boolean") return value;
  return typeof value === "number" ? "number" : "text";
}
