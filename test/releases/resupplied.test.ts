// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the shell and Flux have the same syntax
import { describe, expect, test } from "vitest";
import { reviewOf, shopRepository } from "../support/catalog.ts";
import { documents, fluxKustomization } from "../support/gitops.ts";
import { configMap } from "../support/objects.ts";
import { webChart } from "../support/web-chart.ts";

const HELM = "helm upgrade --install web charts/web -n shop";
const pod = (image) =>
  `apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  containers:\n  - name: a\n    image: ${image}`;

/** Each gives its files for a text, in which `$NAME` is what only the deploy knows. */
const DEPLOYERS = {
  "envsubst ahead of Helm": (text) => ({
    "deploy.sh": `envsubst < v.tmpl | ${HELM} -f -`,
    "v.tmpl": `mode: ${text}`,
    ...webChart(),
  }),
  "envsubst ahead of kubectl": (text) => ({
    "deploy.sh": "envsubst < v.tmpl | kubectl apply -n shop -f -",
    "v.tmpl": pod(text),
  }),
  helmfile: (text) => ({
    "helmfile.yaml": "releases: [{name: web, namespace: shop, chart: ./charts/web, values: [v.yaml.gotmpl]}]",
    "v.yaml.gotmpl": `mode: ${text.replace(/\$(\w+)/g, '{{ requiredEnv "$1" }}')}`,
    ...webChart(),
  }),
  Flux: (text) => ({
    "clusters/prod/apps.yaml": documents(
      fluxKustomization("apps", "./apps", {
        targetNamespace: "shop",
        postBuild: { substituteFrom: [{ kind: "Secret", name: "elsewhere" }] },
      }),
    ),
    "apps/mode.yaml": documents(configMap({ MODE: text.replace(/\$(\w+)/g, "${$1}") })),
  }),
};

function reviewDeployed(base, head) {
  const configuration = `releases: [{from: ${Object.keys(base)[0]}, deployed: {ref: live}}]`;
  const repository = shopRepository({ ...base, ".github/chart-drift.yml": configuration });
  repository.git("branch", "live");
  return reviewOf(repository, head);
}

describe.each(Object.entries(DEPLOYERS))("%s", (_, files) => {
  test.each(["a-$ONE", "a-1"])("a supplied value in place of %s is not green", async (old) => {
    const report = await reviewDeployed(files(old), files("a-$TWO"));
    expect(report.conclusion).toBe("neutral");
    expect(report.unchecked).toContain("another value there that only the deploy knows");
  });

  test("a literal in place of a supplied value is not green", async () => {
    const report = await reviewDeployed(files("a-$ONE"), files("a-1"));
    expect(report.conclusion).toBe("neutral");
    expect(report.unchecked).toContain("replaces a value there that only the deploy knows");
  });

  test.each(["a-$ONE", "a-1"])("new text in place of %s is a change", async (old) => {
    const report = await reviewDeployed(files(old), files("b-$ONE-$ONE"));
    expect(report.unchecked).not.toContain("another value there");
    expect(report.releases).toMatchObject([{ effects: { changed: [expect.any(String)] } }]);
  });
});

test("a script that the configuration names is not said to be missing from it", async () => {
  const script = (name) => ({ "deploy.sh": `${HELM} -f - <<END\nmode: $${name}\nEND\n` });
  const { unread } = await reviewDeployed({ ...script("ONE"), ...webChart() }, script("TWO"));
  expect(unread).toMatchObject([{ path: "deploy.sh", reason: expect.not.stringContaining("does not name") }]);
});
