import { createHash } from "node:crypto";

export type Scalar = string | number | boolean;
export type Sameness = "same" | "different" | "unknown";

/**
 * Who may see a value.
 * - `repository`: committed text that the base-to-head diff may show.
 * - `in-part`: a committed file that holds something like a credential. The diff may show its other lines.
 * - `inline-env`: a committed env value, which the diff shows only where the configuration says so.
 * - `private`: only a person at their own terminal, with `--show-values`.
 * - `secret`: nobody. `stored-secret` is the same, and came from the release or the cluster.
 */
export type Secrecy = "repository" | "in-part" | "inline-env" | "private" | "secret" | "stored-secret";

/** Of a value that differs from one render to the next. */
export interface Instability {
  /** A digest of what every render has. */
  steadyPart: string;
  /** It is what `lookup` finds, and so stays as deployed. */
  isLookedUp: boolean;
}

interface Traces {
  instability?: Instability;
  /** Values of one snapshot share a token exactly when they are equal. */
  token?: number;
  /** Known not to be empty. */
  filled?: boolean;
  /** Known to differ from this one. */
  unlike?: Scalar | Hidden;
  /** Secret data that is not base64. */
  malformed?: boolean;
  /** Of a structural value that holds a supplied one: the committed text around that. */
  outline?: string;
  /** It depends on a value that only the deploy knows. */
  isSupplied?: boolean;
  /** The change fills it with other supplied values than before, and may or may not alter it. */
  isResupplied?: boolean;
}

/**
 * A value that can be compared but not printed. Every value that is not structural becomes one of these as it is
 * read (see `conceal.ts`), so code further on cannot leak it by mistake. The value itself may be unknown.
 */
export class Hidden {
  readonly #value: Scalar | undefined;
  readonly #traces: Traces;
  #secrecy: Secrecy | (() => Secrecy);

  /** Few values are ever printed, so a secrecy that takes work may be left until it is asked for. */
  constructor(value: Scalar | undefined, secrecy: Secrecy | (() => Secrecy), traces: Traces = {}) {
    this.#value = value;
    this.#traces = traces;
    this.#secrecy = secrecy;
  }

  get secrecy(): Secrecy {
    if (typeof this.#secrecy === "function") this.#secrecy = this.#secrecy();
    return this.#secrecy;
  }

  get outline(): string | undefined {
    return this.#traces.outline;
  }

  static unknown(instability?: Instability): Hidden {
    return new Hidden(undefined, "private", { instability });
  }

  static compare(a: Scalar | Hidden, b: Scalar | Hidden): Sameness {
    const left = a instanceof Hidden ? a.#value : a;
    const right = b instanceof Hidden ? b.#value : b;
    if (left !== undefined && right !== undefined) return left === right ? "same" : "different";
    if (a === b) return "same";
    const first = a instanceof Hidden ? a.#traces : {};
    const second = b instanceof Hidden ? b.#traces : {};
    if (first.token !== undefined && second.token !== undefined) {
      return first.token === second.token ? "same" : "different";
    }
    if ((first.filled && right === "") || (second.filled && left === "")) return "different";
    if (first.unlike !== undefined && Hidden.compare(first.unlike, b) === "same") return "different";
    if (second.unlike !== undefined && Hidden.compare(second.unlike, a) === "same") return "different";
    return "unknown";
  }

  get known(): boolean {
    return this.#value !== undefined;
  }

  get filled(): boolean {
    return this.known || this.#traces.filled === true;
  }

  get instability(): Instability | undefined {
    return this.#traces.instability;
  }

  get isSupplied(): boolean {
    return this.#traces.isSupplied === true;
  }

  get isResupplied(): boolean {
    return this.#traces.isResupplied === true;
  }

  get malformed(): boolean {
    return this.#traces.malformed === true;
  }

  /** The JSON type, where it is known. */
  get type(): string | undefined {
    return this.known ? typeof this.#value : undefined;
  }

  /** Zero where the value is unknown. */
  get bytes(): number {
    return Buffer.byteLength(String(this.#value ?? ""));
  }

  /** The same value, as one that the cluster holds. */
  asStoredSecret(): Hidden {
    return new Hidden(this.#value, "stored-secret", this.#traces);
  }

  /** A value is often a slice of its render, and would keep all of that alive. */
  copy(): Hidden {
    return new Hidden(structuredClone(this.#value), this.secrecy, this.#traces);
  }

  /** Equal for equal values. Unkeyed, so it must be keyed before it leaves the process. */
  digest(): string {
    if (!this.known) return `unknown:${this.#traces.token ?? ""}`;
    return createHash("sha256").update(JSON.stringify(this.#value)).digest("base64");
  }

  test(predicate: (text: string) => boolean): boolean {
    return this.known && predicate(String(this.#value));
  }

  /** The only way out: the value, if this audience may see it. */
  disclose(audience: "reviewers" | "terminal" | "engine"): Scalar | undefined {
    if (this.secrecy === "secret" || this.secrecy === "stored-secret") return undefined;
    return audience !== "reviewers" || this.secrecy === "repository" ? this.#value : undefined;
  }

  toString(): string {
    return this.filled ? "(hidden)" : "(unknown)";
  }

  toJSON(): string {
    return this.toString();
  }
}
