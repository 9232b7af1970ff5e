import { Hidden } from "./hidden.ts";
import type { Json } from "./json.ts";
import { isMap, leavesOf, mapValues } from "./json.ts";
import type { KubeObject } from "./object.ts";
import { dataOf } from "./references.ts";

export type Mask = (value: Json) => Json;

const SHORTEST_TELLING_SECRET = 6;
const withoutSpace = (text: string): string => text.replace(/\s+/g, "");

/** Finds the values of these objects' Secrets in other text. */
export class SecretFinder {
  readonly secrets: Hidden[];
  /** The texts in which none was found, and which may therefore have been shown. */
  readonly cleared = new Set<string>();

  /** `others` are the values of other releases' Secrets. */
  constructor(objects: KubeObject[], others: Hidden[] = []) {
    const own = objects
      .filter(({ kind }) => kind === "Secret")
      .flatMap((secret) => [...leavesOf(dataOf(secret))])
      .filter((value) => value instanceof Hidden);
    this.secrets = [...own, ...others];
  }

  #some(test: (secret: string) => boolean): boolean {
    return this.secrets.some((secret) => secret.test((it) => it.length >= SHORTEST_TELLING_SECRET && test(it)));
  }

  isIn(text: string): boolean {
    const isQuoted = (secret: string): boolean =>
      secret.length <= text.length + 1 &&
      (text.includes(secret.trim() || secret) || text.includes(Buffer.from(secret).toString("base64")));
    return this.#some(isQuoted) || this.spansLinesOf(text);
  }

  /** `isIn`, for a text that is shown unless it holds one. */
  forbids(text: string): boolean {
    const isFound = this.isIn(text);
    if (!isFound) this.cleared.add(text);
    return isFound;
  }

  /** A value of several lines is found however it is indented. */
  spansLinesOf(text: string): boolean {
    if (!text.includes("\n")) return false;
    let packed: string | undefined;
    return this.#some((secret) => {
      if (!secret.trim().includes("\n")) return false;
      packed ??= withoutSpace(text);
      return packed.includes(withoutSpace(secret));
    });
  }
}

/** Turns hidden values into what this audience may see. A Secret's value stays hidden wherever else it turns up. */
export function maskFor(audience: "reviewers" | "terminal", objects: KubeObject[]): Mask {
  return maskWith(audience, new SecretFinder(objects));
}

/** `isPlain` lets reviewers see a value that only the terminal would. A Secret's stays hidden all the same. */
export function maskWith(
  audience: "reviewers" | "terminal",
  secrets: SecretFinder,
  isPlain?: (value: Hidden) => boolean,
): Mask {
  const mask: Mask = (value) => {
    if (Array.isArray(value)) return value.map(mask);
    if (!(value instanceof Hidden)) return isMap(value) ? mapValues(value, mask) : value;
    const shown = value.disclose(isPlain?.(value) ? "terminal" : audience);
    return shown === undefined || secrets.forbids(String(shown)) ? String(value) : shown;
  };
  return mask;
}
