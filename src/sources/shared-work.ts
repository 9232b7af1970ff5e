import { LRUCache } from "lru-cache";

/** Remembers results by what went in, and lets callers who ask at the same time share one run. */
export class SharedWork<Result extends NonNullable<unknown>> {
  readonly #results: LRUCache<string, Result>;
  readonly #running = new Map<string, { result: Promise<Result>; signal?: AbortSignal }>();

  constructor(maxBytes: number, sizeOf: (result: Result) => number) {
    this.#results = new LRUCache({ maxSize: maxBytes, sizeCalculation: (result) => sizeOf(result) + 1000 });
  }

  async get(key: string, work: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    const known = this.#results.get(key);
    if (known !== undefined) return known;
    const other = this.#running.get(key);
    if (other) {
      return other.result.catch((error: unknown) => {
        // The review that started it was cancelled, and ours was not.
        if (other.signal?.aborted && !signal?.aborted) return this.get(key, work, signal);
        throw error;
      });
    }
    const result = work().finally(() => this.#running.delete(key));
    this.#running.set(key, { result, signal });
    this.#results.set(key, await result);
    return result;
  }
}
