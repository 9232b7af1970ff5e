import { expect, test } from "vitest";
import { catalogOf, reviewOf } from "../support/catalog.ts";
import { application, documents, fluxKustomization, helmRelease } from "../support/gitops.ts";
import { webChart } from "../support/web-chart.ts";

const argo = (source) => ({ "app.yaml": documents(application("web", source)) });

test.each([
  ["values under `valueFiles`", argo({ helm: { valueFiles: ["word: canary\nfile: a.yaml"] } })],
  ["a word under `valueFiles`", argo({ helm: { valueFiles: ["canary"] } })],
  ["a literal as a source's path", argo({ path: "word=canary" })],
  ["a literal as a Flux path", { "clusters/a/apps.yaml": documents(fluxKustomization("apps", "word=canary")) }],
  ["the rest of a `--set` after a comma", { "x.sh": "helm upgrade web charts/web --set mode=ab,canary==" }],
  ["such a rest before a variable", { "x.sh": 'helm upgrade web charts/web --set "mode=ab,canary=$V"' }],
  ["such a rest before part of a value", { "x.sh": 'helm upgrade web charts/web --set "mode=ab,canary=c$V"' }],
])("%s is not shown", async (_, files) => {
  expect(JSON.stringify(await reviewOf(webChart(), files))).not.toContain("canary");
});

test("a plain kustomization with one object in two files is refused, as Kustomize does", async () => {
  const { unfollowed } = await catalogOf({
    ...webChart(),
    "clusters/home/apps.yaml": documents(fluxKustomization("apps", "./apps")),
    "apps/a.yaml": documents(helmRelease("web")),
    "apps/b.yaml": documents(helmRelease("web")),
    "apps/kustomization.yaml": "resources: [a.yaml, b.yaml]",
  });
  expect(unfollowed).toContain("apps/kustomization.yaml: Kustomize refuses it: an object is there twice");
});
