import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { reviewOf } from "../support/catalog.ts";
import { serve } from "../support/chart-server.ts";
import { application, documents } from "../support/gitops.ts";
import { Repository } from "../support/repository.ts";
import { deletes, webChart } from "../support/web-chart.ts";

/** Serves a repository of charts as plain files, which git can fetch from. */
async function chartsRepository() {
  const repository = new Repository(webChart("shared/web"));
  repository.git("tag", "v1.0.0");
  repository.commit({ "shared/web/templates/claim.yaml": null });
  repository.git("tag", "v2.0.0");
  repository.git("update-server-info");
  const folder = join(repository.folder, ".git");
  const files = readdirSync(folder, { recursive: true }).filter((name) => /^(HEAD|objects\/\w\w\/.*)$/.test(name));
  const routes = Object.fromEntries(files.map((name) => [`/team/charts/${name}`, readFileSync(join(folder, name))]));
  routes["/team/charts/info/refs?service=git-upload-pack"] = readFileSync(join(folder, "info/refs"));
  vi.stubEnv("CHARTS_TOKEN", "token");
  const { url, requests } = await serve(routes, `Basic ${btoa("x-access-token:token")}`);
  const repoURL = `${url}/team/charts`;
  const pinned = (targetRevision) => ({
    "web.yaml": documents(
      application("web", { repoURL, path: "shared/web", targetRevision, helm: { releaseName: "web" } }),
    ),
  });
  return { pinned, requests, settings: { gitRepositories: [{ url: repoURL, tokenEnv: "CHARTS_TOKEN" }] } };
}

test("a chart in a repository that the operator lists is read at its revision", async () => {
  const { pinned, settings } = await chartsRepository();
  expect((await reviewOf(pinned("v1.0.0"), pinned("2.*"), { settings })).introduced).toEqual([deletes("web")]);
});

test.each([
  ["the operator does not list", true, { settings: {} }, "`gitRepositories`"],
  ["the base branch does not name", false, {}, "the base branch does not name it"],
  ["an outside author would see", true, { mayReadState: false }, "/drift"],
])("one that %s is never contacted", async (_, isOnBase, options, reason) => {
  const { pinned, settings, requests } = await chartsRepository();
  const report = await reviewOf(isOnBase ? pinned("v1.0.0") : { "README.md": "" }, pinned("v2.0.0"), {
    settings,
    ...options,
  });
  expect(report).toMatchObject({ conclusion: "neutral", unchecked: expect.stringContaining(reason) });
  expect(requests).toEqual([]);
});
