import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { leaseClone, trimClones } from "../../src/sources/git/remote.ts";
import { Tree } from "../../src/sources/git/tree.ts";
import { Repository } from "../support/repository.ts";

const KIB = 1024;

async function leased(url) {
  const lease = leaseClone(url);
  const [commit] = await lease.clone.fetch({ url }, ["refs/heads/main"]);
  return { ...lease, commit, exists: () => existsSync(lease.clone.store.folder) };
}

const hosted = (note) => `file://${new Repository({ note, noise: randomBytes(400 * KIB) }).folder}`;

test("a clone past the limit stays whole for a review that is under way, and goes when that ends", async () => {
  const url = hosted("still here");
  const running = await leased(url);
  trimClones(100 * KIB);
  const next = await leased(url);
  expect(next.clone).not.toBe(running.clone);
  expect(await (await Tree.open(running.clone.store, running.commit)).text("note")).toBe("still here");
  running.end();
  next.end();
  expect([running.exists(), next.exists()]).toEqual([false, true]);
});

test("the clone that was used longest ago gives way", async () => {
  const [old, recent] = [await leased(hosted("old")), await leased(hosted("recent"))];
  old.end();
  recent.end();
  trimClones(700 * KIB);
  expect([old.exists(), recent.exists()]).toEqual([false, true]);
});
