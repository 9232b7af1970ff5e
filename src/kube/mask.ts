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
  readonly #secrets: Hidden[];

  constructor(objects: KubeObject[]) {
    this.#secrets = objects
      .filter(({ kind }) => kind === "Secret")
      .flatMap((secret) => [...leavesOf(dataOf(secret))])
      .filter((value) => value instanceof Hidden);
  }

  #some(test: (secret: string) => boolean): boolean {
    return this.#secrets.some((secret) => secret.test((it) => it.length >= SHORTEST_TELLING_SECRET && test(it)));
  }

  isIn(text: string): boolean {
    const isQuoted = (secret: string): boolean =>
      secret.length <= text.length + 1 &&
      (text.includes(secret.trim() || secret) || text.includes(Buffer.from(secret).toString("base64")));
    return this.#some(isQuoted) || this.spansLinesOf(text);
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
export function maskFor(audience: "reviewers" | "terminal", objects: KubeObject[], showsInlineEnv = false): Mask {
  const secrets = new SecretFinder(objects);
  const mask: Mask = (value) => {
    if (Array.isArray(value)) return value.map(mask);
    if (!(value instanceof Hidden)) return isMap(value) ? mapValues(value, mask) : value;
    const shown = value.disclose(showsInlineEnv && value.secrecy === "inline-env" ? "terminal" : audience);
    return shown === undefined || secrets.isIn(String(shown)) ? String(value) : shown;
  };
  return mask;
}
