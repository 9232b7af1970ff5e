import { expect, test } from "vitest";
import { reviewOf } from "../support/catalog.ts";
import { application, documents, holder } from "../support/gitops.ts";

const CONFIG = documents(holder("ConfigMap", "web", { mode: "fast" }));
const PLAIN = { "apps/web.yaml": documents(application("web", { path: "site" })), "site/config.yaml": CONFIG };
const BUILT = {
  ...PLAIN,
  "site/kustomization.yaml":
    "resources: [config.yaml]\npatches: [{path: patch.yaml}]\nconfigMapGenerator: [{name: files, files: [settings.yaml]}]\n",
  "site/patch.yaml": CONFIG,
  "site/settings.yaml": "mode: fast\n",
};
const commented = (files, path) => reviewOf(files, { [path]: `# Why.\n${files[path]}` });

test.each([
  ["site/config.yaml", PLAIN],
  ["site/config.yaml", BUILT],
  ["site/patch.yaml", BUILT],
  ["site/kustomization.yaml", BUILT],
])("a comment in %s touches no release", async (path, files) => {
  expect(await commented(files, path)).toMatchObject({ conclusion: "success", reviewed: [] });
});

test("a comment in a file that goes into a ConfigMap does", async () => {
  expect((await commented(BUILT, "site/settings.yaml")).reviewed).toEqual(["shop/web"]);
});
