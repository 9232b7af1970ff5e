import { expect, test } from "vitest";
import { installWidgets } from "./cluster.ts";
import { runCase, runKubectlCase } from "./differential.ts";

const UPGRADES = Number(process.env.UPGRADES ?? 60);
/** So many of the first seeds also go through `gate` and `verify`. */
const VERIFIED = Number(process.env.VERIFIED ?? 15);
const FIRST_SEED = Number(process.env.SEED ?? 1);

const TIMEOUT = { timeout: 60_000 + UPGRADES * 10_000 };

test.for([
  ["upgrades", (seed) => runCase(seed, { verifies: seed < FIRST_SEED + VERIFIED })],
  ["runs of kubectl apply", runKubectlCase],
])(`${UPGRADES} generated %s go as predicted`, TIMEOUT, async ([, run]) => {
  await installWidgets();
  const results = [];
  let [seed, started] = [FIRST_SEED, 0];
  const work = async () => {
    while (started++ < UPGRADES) {
      let result: unknown;
      while (!result) result = await run(seed++);
      if (result.miss) console.error(result.miss);
      results.push(result);
    }
  };
  await Promise.all([work(), work()]);

  const [refused, misses] = [results.filter(({ failed }) => failed), results.filter(({ miss }) => miss)];
  console.log(
    `${results.length - misses.length} of ${results.length} predicted exactly; ${refused.length} were refused`,
  );
  expect(misses.map(({ miss }) => miss.split("\n")[0])).toEqual([]);
  expect(refused.length).toBeGreaterThan(0);
  expect(refused.length).toBeLessThan(results.length / 2);
});

test.each([
  [10_224, "an open object in a custom resource loses its last field"],
  [20_458, "a repeated env entry is dropped while the other changes its source"],
  [21_039, "a custom resource's spec loses its last field"],
])("seed %i, in which %s, goes as predicted", async (seed) => {
  await installWidgets();
  expect(await runCase(seed, { isPlain: true })).toMatchObject({ miss: undefined });
});

test("seed 310016, in which a hand edit repeats an env entry, is verified", async () => {
  await installWidgets();
  expect(await runCase(310_016, { verifies: true })).toMatchObject({ miss: undefined, failed: false });
});

test.each([200_019, 200_242, 200_332, 200_399, 200_831, 201_034])(
  "seed %i, in which a leftover hook conflicts, goes as predicted",
  async (seed) => {
    await installWidgets();
    expect(await runCase(seed)).toMatchObject({ miss: undefined, failed: true });
  },
);
