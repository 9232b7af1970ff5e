// A pull request writes these files, so every way in which reading one can grow has a limit.

/** Its message completes "FILE is not followed: …". */
export class PastLimit extends Error {}

/** Each limit has its amount, and a reason in which `#` stands for that. */
export function limitsOf<Name extends string>(
  limits: Record<Name, readonly [most: number, reason: string]>,
): (limit: Name, amount: number) => void {
  return (limit, amount) => {
    const [most, reason] = limits[limit];
    if (amount > most) throw new PastLimit(reason.replace("#", String(most)));
  };
}

const LIMITS = {
  steps: [200_000, "it takes more than the limit of # steps to follow"],
  levels: [200, "it nests past the limit of # levels"],
  characters: [200_000, "a word or a variable in it grows past the limit of # characters"],
  words: [10_000, "a command or a list in it has more than the limit of # words"],
  pattern: [4_096, "a glob in it is longer than the limit of # characters"],
  variables: [2_000, "it sets more than the limit of # variables"],
  keys: [30, "a `--set` path in it has more than Helm's limit of # keys"],
  calls: [5_000, "it deploys in more than the limit of # ways"],
  inline: [20_000_000, "the objects that scripts state pass the limit of # characters"],
  sources: [100, "a `kubectl create` in it names more than the limit of # files"],
  edits: [1_000, "it writes to more than the limit of # files"],
  restarts: [200, "it restarts or clears more than the limit of # workloads"],
  uses: [2_000, "it uses local workflows and actions more than the limit of # times"],
  releases: [500, "a command in it stands for more than the limit of # releases"],
  reads: [20, "the files that it reads name each other past the limit of # levels"],
  branches: [256, "it has more than the limit of # branches"],
} as const;

export const keepWithin = limitsOf(LIMITS);

/** Joins the texts, and stops as soon as that is too long. */
export function joinWithinLimit<Item>(items: Iterable<Item>, textOf: (item: Item) => string): string {
  let joined = "";
  for (const item of items) {
    joined += textOf(item);
    keepWithin("characters", joined.length);
  }
  return joined;
}
