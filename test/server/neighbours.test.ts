import { expect, test, vi } from "vitest";
import { Stopwatch } from "../../src/server/stopwatch.ts";
import { Turns } from "../../src/server/turns.ts";
import { freshGitHub, holdGit } from "../support/recovery.ts";
import { config, newImage, SHOP } from "../support/shop.ts";

const RUNAWAY = "{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}";
const HUGE =
  '{{ range until 9000 }}\n---\n{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"c{{ . }}"},"data":{ {{ range until 150 }}"k{{ . }}":"v",{{ end }} } }{{ end }}';

test("a crash fails only the review that caused it", async () => {
  const { github, start } = await freshGitHub();
  const server = await start({ settings: { limits: { reviewMemoryMiB: 64 } } });
  const [greedy, modest] = [github.host(SHOP), github.host(SHOP)];
  const release = holdGit(github, modest.name);
  const harmless = await modest.push(1, newImage(2));
  const hostile = await greedy.push(1, { "chart/templates/huge.yaml": HUGE });
  await expect.poll(() => greedy.checksOn(hostile)[0]?.output?.summary).toContain("reviewMemoryMiB");
  release();
  await server.idle();
  expect(modest.checksOn(harmless)[0].history).toEqual(["success"]);
});

test("a runaway chart does not hold up another repository's review", async () => {
  const { github, start } = await freshGitHub();
  await start({ settings: { limits: { renderSeconds: 150 } } });
  const environments = ["a", "b", "c", "d"];
  const runaway = github.host({
    ...SHOP,
    ...config({ environment: undefined, environments, namespace: "{environment}", deployed: undefined }),
  });
  const stuck = await runaway.push(1, { "chart/templates/loop.yaml": RUNAWAY });
  await expect.poll(() => runaway.bytesSent).toBeGreaterThan(500);
  const quiet = github.host(SHOP);
  for (const version of [2, 3]) {
    const sha = await quiet.push(1, newImage(version));
    await expect.poll(() => quiet.conclusion(sha)).toBe("success");
  }
  expect(runaway.conclusion(stuck)).toBeUndefined();
  await runaway.push(1, { "chart/templates/loop.yaml": null });
  await expect.poll(() => runaway.conclusion(stuck)).toBe("cancelled");
});

test("the repository with the fewest runs goes next, and one with none never waits", () => {
  const [turns, started] = [new Turns(2), []];
  const ends = ["a1", "a2", "a3", "b1", "b2"].map((run) => turns.request(run[0], () => started.push(run)));
  expect(started).toEqual(["a1", "a2", "b1"]);
  ends[3]();
  expect(started).toEqual(["a1", "a2", "b1", "b2"]);
});

test("a paused stopwatch does not count", () => {
  vi.useFakeTimers();
  const expired = vi.fn();
  const clock = new Stopwatch(1000, expired);
  vi.advanceTimersByTime(600);
  clock.pause();
  vi.advanceTimersByTime(5000);
  clock.resume();
  vi.advanceTimersByTime(399);
  expect(expired).not.toHaveBeenCalled();
  vi.advanceTimersByTime(1);
  vi.useRealTimers();
  expect(expired).toHaveBeenCalledOnce();
});

const sweeps = (github) => github.requests.filter((line) => line === "GET /app/installations").length;

test.each([
  ["hang on the token", {}],
  ["are made in another way", { tagged: (_, text) => `other ${text}` }],
])("an idle sweep is charged only for new tokens, where ETags %s", async (_, behaviour) => {
  const { github, start } = await freshGitHub();
  Object.assign(github, behaviour);
  await start({ settings: { queue: { sweepSeconds: 0.5 } } });
  const repositories = [1, 2, 3].map(() => github.host(SHOP, { installation: 1 }));
  for (const repository of repositories.slice(1)) {
    const sha = await repository.push(1, newImage(2));
    await expect.poll(() => repository.conclusion(sha)).toBe("success");
  }
  const afterSweeps = async (amount) => {
    const target = sweeps(github) + amount;
    await expect.poll(() => sweeps(github)).toBeGreaterThan(target);
    return github.charged.length;
  };
  const warm = await afterSweeps(8);
  await afterSweeps(13);
  expect(github.charged.slice(warm)).toEqual([]);

  github.tokens.clear();
  await afterSweeps(3);
  expect(github.rejected.splice(0)).not.toEqual([]);
  expect(github.charged.slice(warm).filter((line) => !line.endsWith("/access_tokens"))).toEqual([]);
});

test("with little budget left, sweeps stop and reviews go on", async () => {
  const { github, start } = await freshGitHub();
  github.requestsPerHour = 150;
  const repository = github.host(SHOP);
  for (let number = 1; number <= 30; number++) repository.commitTo(number, { "README.md": String(number) });
  const server = await start();
  await server.idle();
  expect(repository.checks.length).toBeLessThan(30);
  const sha = await repository.push(31, newImage(2));
  await expect.poll(() => repository.conclusion(sha)).toBe("success");
});
