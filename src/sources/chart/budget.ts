import { type Limits, MIB } from "../../config/operator.ts";
import { ChartError } from "../errors.ts";

/** What one chart may still take up, with its dependencies and with archives expanded. */
export class Budget {
  readonly #limits: Limits;
  #files = 0;
  #bytes = 0;

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  get bytesLeft(): number {
    return this.#limits.chartMiB * MIB - this.#bytes;
  }

  tooLarge(): ChartError {
    return new ChartError(`it is larger than the limit of ${this.#limits.chartMiB} MiB (chartMiB)`);
  }

  spend(files: number, bytes: number): void {
    this.#files += files;
    this.#bytes += bytes;
    if (this.bytesLeft < 0) throw this.tooLarge();
    if (this.#files > this.#limits.chartFiles) {
      throw new ChartError(`it has more than the limit of ${this.#limits.chartFiles} files (chartFiles)`);
    }
  }
}
