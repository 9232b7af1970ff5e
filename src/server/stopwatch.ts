/** A time limit that can be paused. */
export class Stopwatch {
  readonly #onExpiry: () => void;
  #left: number;
  #running: { since: number; timer: NodeJS.Timeout } | undefined;

  constructor(milliseconds: number, onExpiry: () => void) {
    this.#left = milliseconds;
    this.#onExpiry = onExpiry;
    this.resume();
  }

  resume(): void {
    this.#running ??= { since: Date.now(), timer: setTimeout(this.#onExpiry, Math.max(0, this.#left)) };
  }

  pause(): void {
    if (!this.#running) return;
    clearTimeout(this.#running.timer);
    this.#left -= Date.now() - this.#running.since;
    this.#running = undefined;
  }
}
