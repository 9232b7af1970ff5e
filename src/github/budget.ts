/** This share of an installation's hourly requests is kept for what people are waiting for. */
const RESERVE = 0.3;

/** What GitHub last said of an installation's requests. */
export class RequestBudget {
  #lowUntil = 0;

  note(headers: Headers): void {
    const [limit, remaining, reset] = ["limit", "remaining", "reset"].map((name) => headers.get(`x-ratelimit-${name}`));
    if (!remaining || !reset) return;
    this.#lowUntil = Number(remaining) <= Number(limit) * RESERVE ? Number(reset) * 1000 : 0;
  }

  get isLow(): boolean {
    return Date.now() < this.#lowUntil;
  }
}
