import { expect, test } from "vitest";
import { differOnlyInProse } from "../../src/releases/prose.ts";
import { LocalRepository } from "../../src/sources/git/local.ts";
import { Tree } from "../../src/sources/git/tree.ts";
import { Repository } from "../support/repository.ts";
import { webChart } from "../support/web-chart.ts";

const NOTE = { "docs/note.md": "New" };

test.each([
  ["docs", {}, NOTE, true],
  [
    "docs that a comment or an address names",
    { "a.yaml": "# See note.md\nhome: https://acme.example/note.md" },
    NOTE,
    true,
  ],
  ["docs and code", {}, { ...NOTE, "a.ts": "" }, false],
  ["a file in a chart", {}, { "charts/web/files/note.md": "New" }, false],
  ["a new folder", {}, { "teams/red/README.md": "" }, false],
  [
    "a file that a generator reads",
    { "kustomization.yaml": "configMapGenerator: [{files: [docs/note.md]}]" },
    NOTE,
    false,
  ],
  ["a file that a template may read", { "a.gotmpl": "{{ readFile $name }}" }, NOTE, false],
  ["a file behind a link", { "charts/web/note": { link: "../../docs/note.md" } }, NOTE, false],
])("whether discovery can be spared for a change to %s", async (_, more, head, isProse) => {
  const repository = new Repository({ ...webChart(), "charts/web/files/note.md": "", "docs/note.md": "", ...more });
  const commits = [repository.git("rev-parse", "HEAD"), repository.commit(head)];
  const { store } = await LocalRepository.open(repository.folder);
  const trees = await Promise.all(commits.map((commit) => Tree.open(store, commit)));
  expect(await differOnlyInProse(...trees)).toBe(isProse);
});
