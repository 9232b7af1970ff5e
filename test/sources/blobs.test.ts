import { expect, test, vi } from "vitest";
import { BlobReader } from "../../src/sources/git/blob-reader.ts";
import { startGit } from "../../src/sources/git/run.ts";
import { Repository } from "../support/repository.ts";

const FILES = { empty: "", small: "one\ntwo\n", large: "\n\0line".repeat(200_000) };
const PLENTY = 2 ** 24;

function open() {
  const repository = new Repository(FILES);
  const runs = [];
  const reader = new BlobReader((args) => {
    runs.push(startGit(args, { cwd: repository.folder }));
    return runs.at(-1);
  });
  const idOf = (name) => repository.git("rev-parse", `HEAD:${name}`);
  const read = async (names, maxBytes = PLENTY) => {
    const blobs = await reader.read(names.map(idOf), maxBytes);
    return blobs && [...blobs.values()].map(String);
  };
  return { repository, reader, runs, idOf, read };
}

test("a small blob holds no more memory than its size, which is what the cache counts", async () => {
  const { reader, idOf } = open();
  const [blob] = (await reader.read([idOf("small")], PLENTY)).values();
  expect(blob.buffer.byteLength).toBe(FILES.small.length);
});

test("one run of git answers request after request, also for what was packed since it started", async () => {
  const { repository, runs, read } = open();
  expect(await read(["large", "empty", "small"])).toEqual([FILES.large, "", FILES.small]);
  repository.commit({ later: "new" });
  repository.git("repack", "-adq");
  expect(await read(["later", "small"])).toEqual(["new", FILES.small]);
  expect(runs).toHaveLength(1);
});

test("a request past its limit leaves nothing that the next could take for its answer", async () => {
  const { read } = open();
  expect(await read(["small", "large", "empty"], 1000)).toBeUndefined();
  expect(await read(["small"])).toEqual([FILES.small]);
});

test("nor does a missing object, which is a fault", async () => {
  const { reader, idOf, read } = open();
  await expect(reader.read(["1".repeat(40), idOf("large")], PLENTY)).rejects.toThrow(/git lacks the object 1{40}/);
  expect(await read(["small"])).toEqual([FILES.small]);
});

test("a git that dies fails its own request alone", async () => {
  const { reader, runs, idOf, read } = open();
  const reading = reader.read([idOf("large")], PLENTY);
  runs[0].kill("SIGKILL");
  await expect(reading).rejects.toThrow("git stopped");
  expect(await read(["small"])).toEqual([FILES.small]);
});

test("an idle git is ended", async () => {
  const { reader, runs, read } = open();
  reader.getReady();
  await vi.waitFor(() => expect(runs[0].signalCode).toBe("SIGKILL"), { timeout: 60_000 });
  expect(await read(["small"])).toEqual([FILES.small]);
});
