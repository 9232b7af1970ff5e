import { describe, expect, onTestFinished, test } from "vitest";
import { freshGitHub, recoveryTests } from "../support/recovery.ts";
import { startRedis } from "../support/redis.ts";
import { config, DROP_CLAIM, newImage, SHOP } from "../support/shop.ts";

async function redis() {
  const server = await startRedis();
  onTestFinished(server.stop);
  return server;
}

describe("the queue in Redis", () => recoveryTests(async () => ({ REDIS_URL: (await redis()).url })));

async function twoReplicas() {
  const store = await redis();
  const { github, start } = await freshGitHub({
    env: { REDIS_URL: store.url },
    settings: { queue: { sweepSeconds: 2 } },
  });
  return { github, store, replicas: [await start(), await start()] };
}

/** A sweep asks git where the refs stand, and that must neither wait nor count. */
function holdFetches(github) {
  let release = () => undefined;
  const held = new Promise((resolve) => {
    release = resolve;
  });
  let count = 0;
  github.fault = (_, body) => {
    if (!body.includes("command=fetch")) return undefined;
    count++;
    return held;
  };
  return { release, fetches: () => count };
}

test("two replicas run one review of a pull request at a time, and a newer push cancels the older", async () => {
  const { github, replicas } = await twoReplicas();
  const repository = github.host(SHOP);
  const { release, fetches } = holdFetches(github);
  const first = await repository.push(1, DROP_CLAIM);
  await expect.poll(fetches).toBe(1);
  const { event, payload } = github.deliveries[0];
  for (let repeat = 0; repeat < 4; repeat++) await github.deliver(event, payload);
  const sweeps = () => github.requests.filter((line) => line.endsWith("/pulls")).length;
  const sweepsSoFar = sweeps();
  await expect.poll(sweeps).toBeGreaterThan(sweepsSoFar);
  expect(fetches()).toBe(1);

  const second = await repository.push(1, newImage(2));
  await expect.poll(() => repository.conclusion(first)).toBe("cancelled");
  release();
  await expect.poll(() => repository.conclusion(second)).toBe("success");
  await replicas[0].idle();
  expect([repository.checksOn(second).length, repository.comments.length]).toEqual([1, 1]);
});

test("two replicas run a scheduled audit once", async () => {
  const { github } = await twoReplicas();
  const repository = github.host({ ...SHOP, ...config({}, { audit: { enabled: true } }) });
  await expect.poll(() => repository.issues.length).toBe(1);
  github.requests.length = 0;
  const requests = (pattern) => github.requests.filter((line) => pattern.test(line));
  // Whichever replica next asks whether an audit is due reads the issue.
  await expect.poll(() => requests(/^GET .*\/issues$/).length).toBeGreaterThan(0);
  const sweepsSoFar = requests(/\/pulls$/).length;
  await expect.poll(() => requests(/\/pulls$/).length).toBeGreaterThan(Math.max(7, sweepsSoFar + 2));
  expect(requests(/^(PATCH|POST) .*issues/)).toEqual([]);
});

test("an event that comes while Redis is down is refused, and reviewed once Redis is back", async () => {
  const { github, store, replicas } = await twoReplicas();
  await store.stop();
  await expect.poll(async () => (await fetch(`${replicas[0].url}/readyz`)).status).toBe(503);
  const repository = github.host(SHOP);
  const sha = await repository.push(1, DROP_CLAIM);
  expect(github.deliveries[0].status).toBeGreaterThanOrEqual(500);
  store.start();
  await expect.poll(() => repository.conclusion(sha)).toBe("failure");
});
