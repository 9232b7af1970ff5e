import { expect, test } from "vitest";
import { reviewOf } from "../support/catalog.ts";
import { doubtsOf, release, set, withChart } from "../support/terraform.ts";
import { deletes, webChart } from "../support/web-chart.ts";

const main = (...blocks) => ({ "infra/main.tf": blocks.join("\n") });
const moved = (from, to) => `moved {\n  from = ${from}\n  to = ${to}\n}`;
const BASE = withChart(main(release()));
const RENAMED = release("", { label: "site" });

test("a resource that is renamed without `moved` is uninstalled first", async () => {
  expect((await reviewOf(BASE, main(RENAMED))).introduced).toContain(deletes("web"));
});

test.each([
  ["a new label", main(RENAMED, moved("helm_release.web", "helm_release.site"))],
  ["a count", main(release("count = 1"))],
  ["a key", main(release('for_each = toset(["a"])'), moved("helm_release.web", 'helm_release.web["a"]'))],
  [
    "a module",
    {
      "web/main.tf": RENAMED + moved("helm_release.web", "helm_release.site"),
      ...main('module "a" {\n  source = "../web"\n}', moved("helm_release.web", "module.a.helm_release.web")),
    },
  ],
])("a release is kept when it moves to %s", async (_, head) => {
  const report = await reviewOf(BASE, head);
  expect([doubtsOf(report), report.reviewed, report.introduced]).toEqual([[], ["shop/web"], []]);
});

const EDIT = { "charts/web/values.yaml": "persistence: true\nmode: slow\nimage: {tag: latest}\n" };
const NEW_VERSION = webChart()["charts/web/Chart.yaml"].replace(/^version: .*/m, "version: 9.0.0");
const EXPERIMENT = { "infra/helm.tf": 'provider "helm" {\n  experiments = { manifest = true }\n}' };

test.each([
  ["waits", {}, {}, true],
  ["goes with a new version", {}, { "charts/web/Chart.yaml": NEW_VERSION }, false],
  ["goes with new values", {}, main(release(set("image.tag", '"v2"'))), false],
  ["is planned under the manifest experiment", EXPERIMENT, {}, false],
])("an edit of a local chart %s", async (_, base, head, waits) => {
  const report = await reviewOf({ ...BASE, ...base }, { ...EDIT, ...head });
  expect(report.reviewed).toEqual(["shop/web"]);
  expect(report.findings.some(({ rule }) => rule === "not-deployed")).toBe(waits);
});
