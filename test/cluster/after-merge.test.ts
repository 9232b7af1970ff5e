import { expect, test } from "vitest";
import { freshGitHub } from "../support/recovery.ts";
import { CLUSTERS, DEPLOYS, deployLines, hostInstalled, tagged, WITHOUT_CLAIM } from "./merges.ts";

async function story(queue = {}, major = 3) {
  const { github, start } = await freshGitHub({ settings: { clusters: CLUSTERS, queue } });
  const { release, repository } = await hostInstalled(github, major);
  const server = await start();
  const reviewed = async (number, files) => {
    const sha = await repository.push(number, files);
    await expect.poll(() => repository.conclusion(sha)).toBeDefined();
  };
  const tell = async (sha, state) => {
    await repository.deployed(sha, state);
    await server.idle();
  };
  return { github, start, server, release, repository, reviewed, tell };
}

test.for(DEPLOYS)("a deploy that GitHub is not told of gets its line: $line", async ({ flags, line }) => {
  const { release, repository, reviewed } = await story({ sweepSeconds: 1 }, 4);
  await reviewed(1, tagged("second"));
  repository.merge(1);
  await release.deploy("upgrade", ...flags);
  await expect.poll(() => deployLines(repository, 1)).toEqual([line]);
});

test("a deploy tells each merge that it carries, and no other", async () => {
  const { release, repository, reviewed, tell } = await story();
  await reviewed(1, tagged("second"));
  await reviewed(2, WITHOUT_CLAIM);
  const review = repository.ownComments(1)[0].body.split("<!-- chart-drift-memory")[0].replace(/.*\n/, "").trim();
  repository.merge(1);
  const carried = repository.merge(2);
  await reviewed(3, tagged("third"));
  expect(repository.ownComments(3)[0].body).toMatch(
    /Also ships[\s\S]*`first` → `second`.*PersistentVolumeClaim\/data.*`Change \(#2\)`.*`Change \(#1\)`/,
  );
  const last = repository.merge(3);
  const lines = () => [1, 2, 3].map((number) => deployLines(repository, number));

  await tell(carried, "success");
  expect(lines()).toEqual([[], [], []]);
  repository.git.git("checkout", "-q", carried);
  await release.deploy();
  repository.git.git("checkout", "-q", "main");
  await tell(carried, "success");
  const asPredicted = ["Deployed as predicted: `web`."];
  expect(lines()).toEqual([asPredicted, asPredicted, []]);
  expect(repository.ownComments(1)[0].body).toContain(review);

  await tell(carried, "failure");
  expect(lines()[2]).toEqual([]);
  await tell(last, "failure");
  expect(lines()[2]).toEqual([
    `The deploy failed: \`web\`. See the deployment of \`${last.slice(0, 7)}\` to \`production\`.`,
  ]);
  await release.deploy();
  await tell(last, "success");
  expect(lines()).toEqual([asPredicted, asPredicted, asPredicted]);
});

test("what was to be deleted, and is still there, is a difference", async () => {
  const { release, repository, reviewed, tell } = await story();
  await reviewed(1, WITHOUT_CLAIM);
  const sha = repository.merge(1);
  await release.kubectl("annotate", "pvc/data", "helm.sh/resource-policy=keep");
  await release.deploy();
  await tell(sha, "success");
  expect(deployLines(repository, 1)).toEqual([
    expect.stringContaining("`PersistentVolumeClaim/data` was to be deleted"),
  ]);
});

test("a write that GitHub takes and then calls failed leaves one line", async () => {
  const { github, release, repository, reviewed, tell } = await story();
  await reviewed(1, tagged("second"));
  const sha = repository.merge(1);
  await tell(sha, "failure");
  await release.deploy();
  let writes = 0;
  github.fault = (line) => (line.startsWith("PATCH") && writes++ === 0 ? "after" : undefined);
  await tell(sha, "success");
  expect([writes, deployLines(repository, 1)]).toEqual([1, ["Deployed as predicted: `web`."]]);
});
