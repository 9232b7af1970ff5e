import { createHash } from "node:crypto";

/** Seeded choices, which remember their labels so that a case can say what it is about. */
export class Choices {
  labels = [];
  #seed;
  #count = 0;

  constructor(seed) {
    this.#seed = seed;
  }

  #below(limit) {
    return (
      createHash("sha256")
        .update(`${this.#seed}/${this.#count++}`)
        .digest()
        .readUInt32BE() % limit
    );
  }

  /** True in so many of 100 cases. */
  maybe(percent, label) {
    const isChosen = this.#below(100) < percent;
    if (isChosen && label) this.labels.push(label);
    return isChosen;
  }

  oneOf(topic, options) {
    const option = options[this.#below(options.length)];
    if (option !== undefined) this.labels.push(`${topic}: ${option}`);
    return option;
  }

  /** Takes one of the named functions, but none that is given as false. */
  action(topic, actions) {
    const names = Object.keys(actions).filter((name) => actions[name]);
    return actions[this.oneOf(topic, names)];
  }
}
