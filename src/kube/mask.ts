import { Hidden } from "./hidden.ts";
import type { Json } from "./json.ts";
import { isMap, leavesOf, mapValues } from "./json.ts";
import type { KubeObject } from "./object.ts";
import { dataOf } from "./references.ts";

export type Mask = (value: Json) => Json;

const SHORTEST_TELLING_SECRET = 6;

/** Turns hidden values into what this audience may see. A Secret's value stays hidden wherever else it turns up. */
export function maskFor(audience: "reviewers" | "terminal", objects: KubeObject[]): Mask {
  const secrets = objects
    .filter(({ kind }) => kind === "Secret")
    .flatMap((secret) => [...leavesOf(dataOf(secret))])
    .filter((value) => value instanceof Hidden);
  const holdsSecret = (text: string): boolean =>
    secrets.some((secret) =>
      secret.test(
        (it) =>
          it.length >= SHORTEST_TELLING_SECRET &&
          (text.includes(it) || text.includes(Buffer.from(it).toString("base64"))),
      ),
    );
  const mask: Mask = (value) => {
    if (Array.isArray(value)) return value.map(mask);
    if (!(value instanceof Hidden)) return isMap(value) ? mapValues(value, mask) : value;
    const shown = value.disclose(audience);
    return shown === undefined || holdsSecret(String(shown)) ? String(value) : shown;
  };
  return mask;
}
