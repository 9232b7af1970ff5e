// Shares the runs of Helm and Kustomize among repositories.

interface Request {
  repository: string;
  start(): void;
}

export class Turns {
  readonly #places: number;
  readonly #waiting: Request[] = [];
  readonly #running: Request[] = [];

  constructor(places: number) {
    this.#places = places;
  }

  /** Calls `start` when it is time. The returned function ends the turn, or the wait for it. */
  request(repository: string, start: () => void): () => void {
    const request = { repository, start };
    this.#waiting.push(request);
    this.#dispatch();
    return () => {
      for (const list of [this.#waiting, this.#running])
        if (list.includes(request)) list.splice(list.indexOf(request), 1);
      this.#dispatch();
    };
  }

  /** The repository with the fewest runs goes next. One with none never waits, so a runaway chart holds nobody up. */
  #dispatch(): void {
    const loadOf = ({ repository }: Request): number =>
      this.#running.filter((it) => it.repository === repository).length;
    for (;;) {
      const [next] = this.#waiting.toSorted((a, b) => loadOf(a) - loadOf(b));
      if (!next || (this.#running.length >= this.#places && loadOf(next) > 0)) return;
      this.#waiting.splice(this.#waiting.indexOf(next), 1);
      this.#running.push(next);
      next.start();
    }
  }
}
