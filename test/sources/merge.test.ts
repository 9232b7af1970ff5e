import { expect, test } from "vitest";
import { LocalRepository } from "../../src/sources/git/local.ts";
import { Tree } from "../../src/sources/git/tree.ts";
import { Repository } from "../support/repository.ts";

async function open() {
  const repository = new Repository({ shared: "0" });
  const { store } = await LocalRepository.open(repository.folder);
  const commitOn = (parent, files) => {
    repository.git("checkout", "-q", "--detach", parent);
    repository.commit(files);
    return repository.git("rev-parse", "HEAD");
  };
  const mergedFiles = async (base, head) => {
    const tree = await Tree.open(store, (await store.merge(base, head)).head);
    return tree.filesBelow("");
  };
  return { repository, store, commitOn, mergedFiles, root: repository.git("rev-parse", "HEAD") };
}

test("each push on top of the base is known to hold it, without a walk through history", async () => {
  const { store, commitOn, root } = await open();
  const first = commitOn(root, { first: "" });
  const second = commitOn(first, { second: "" });
  expect(await store.buildsOn(root, first)).toBe(true);
  expect(await store.buildsOn(root, second)).toBe(false);
  await store.merge(root, first);
  expect(await store.buildsOn(root, second)).toBe(true);
  expect(await store.merge(root, second)).toEqual({ base: root, head: second, conflicted: false });
});

test("each push to a branch that is behind is merged", async () => {
  const { commitOn, mergedFiles, root } = await open();
  const base = commitOn(root, { theirs: "" });
  const first = commitOn(root, { first: "" });
  const second = commitOn(first, { second: "" });
  expect(await mergedFiles(base, first)).toEqual(["first", "shared", "theirs"]);
  expect(await mergedFiles(base, second)).toEqual(["first", "second", "shared", "theirs"]);
});

test("a conflict stays one after another push", async () => {
  const { store, commitOn, root } = await open();
  const base = commitOn(root, { shared: "theirs" });
  const first = commitOn(root, { shared: "ours" });
  const second = commitOn(first, { second: "" });
  expect(await store.merge(base, first)).toMatchObject({ conflicted: true });
  expect(await store.merge(base, second)).toEqual({ base: root, head: second, conflicted: true });
});

test("a commit's message cannot name its parent", async () => {
  const { repository, store, root } = await open();
  const tree = repository.git("rev-parse", "HEAD^{tree}");
  const orphan = repository.git("commit-tree", tree, "-m", `tree ${tree}\nparent ${root}\n\nmore`);
  await expect(store.merge(root, orphan)).rejects.toThrow("share no history");
});

test("a commit too long to read at a glance is left to git", async () => {
  const { repository, store, mergedFiles, root } = await open();
  repository.git("commit", "-q", "--allow-empty", "-m", "long ".repeat(20_000));
  const head = repository.git("rev-parse", "HEAD");
  expect(await store.buildsOn(root, head)).toBe(false);
  expect(await mergedFiles(root, head)).toEqual(["shared"]);
});
