import { describe, expect, test } from "vitest";
import { markdownOf } from "../../src/report/markdown.ts";
import { layoutReview } from "../../src/report/review-layout.ts";
import { ALL } from "../../src/report/sections.ts";
import { reviewOf } from "../support/catalog.ts";
import { archive } from "../support/chart-server.ts";
import { check, WEB } from "../support/check.ts";
import { chart, claim, configMap, deployment, env, manifest, secret, service } from "../support/objects.ts";
import { CONFIG_FILE } from "../support/shop.ts";

const configured = (release, more = {}) => ({
  [CONFIG_FILE]: JSON.stringify({ releases: [{ name: "web", namespace: "shop", ...release }], ...more }),
});
const commentOn = (report) => markdownOf(layoutReview(report, { room: ALL, now: 0 }));
const leadOf = (report) => commentOn(report).split("<details")[0];

/** The repository's chart, with the packaged dependency `store`. */
function using(version, objects, files = {}) {
  const own = {
    "Chart.yaml": `{apiVersion: v2, name: store, version: ${version}}`,
    "templates/all.yaml": manifest(objects),
    ...files,
  };
  return {
    "chart/Chart.yaml": `{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: store, version: ${version}}]}`,
    "chart/charts/store.tgz": archive(
      Object.fromEntries(Object.entries(own).map(([name, text]) => [`store/${name}`, text])),
    ),
  };
}
const bump = (base, head, more = {}, options = {}) =>
  reviewOf({ ...configured({ chart: "chart" }), ...base, ...more }, head, options);
const running = (image) => deployment({ image });
const labelled = (labels) => deployment({}, { metadata: { labels } });
const annotated = (annotations) => deployment({}, { template: { annotations } });
const NOTE = { "README.md": "## Upgrading\n\n### To 1.1.0\n\nAsk @someone, see <img src=x> and #1.\n" };

describe("the risk of plain objects", () => {
  const monitor = (spec) => ({ apiVersion: "acme.example/v1", kind: "Monitor", metadata: { name: "web" }, spec });
  const starting = (...names) =>
    deployment({}, { pod: { initContainers: names.map((name) => ({ name, image: "a:1" })) } });
  const selecting = monitor({ selector: { matchLabels: { tier: "front" } } });
  test.each([
    ["none", "a version label", labelled({ "helm.sh/chart": "web-1" }), labelled({ "helm.sh/chart": "web-2" })],
    ["routine", "a patch version", running("web:1.4.2"), running("web:1.4.3")],
    ["routine", "resources", deployment(), deployment({ resources: { limits: { memory: "1Gi" } } })],
    ["routine", "replicas", deployment({}, { spec: { replicas: 2 } }), deployment({}, { spec: { replicas: 3 } })],
    ["routine", "a label that describes", labelled({}), labelled({ "acme.io/team": "shop", tier: "front" })],
    ["review", "no replicas", deployment({}, { spec: { replicas: 2 } }), deployment({}, { spec: { replicas: 0 } })],
    ["review", "a selected label", [labelled({ tier: "front" }), selecting], [labelled({}), selecting]],
    ["review", "a controller's annotation", annotated({}), annotated({ "linkerd.io/inject": "enabled" })],
    ["review", "a variable", deployment({ env: env({ A: "1" }) }), deployment({ env: env({ A: "2" }) })],
    ["review", "a Secret's value", secret({ A: "1" }), secret({ A: "2" })],
    ["review", "a new object", deployment(), [deployment(), configMap({})]],
    ["review", "an empty selector", monitor({ port: 1 }), monitor({ port: 1, podSelector: {} })],
    ["review", "the order of init containers", starting("a", "b"), starting("b", "a")],
    ["blocked", "a lost claim", [deployment(), claim()], deployment()],
  ])("is %s for %s", async (risk, _, base, head) => {
    const report = await reviewOf(
      { ...configured({ manifests: "k8s", deployer: "argocd" }), "k8s/all.yaml": manifest(base) },
      { "k8s/all.yaml": manifest(head) },
    );
    expect([report.risk, report.releases[0].charts]).toEqual([risk, []]);
  });
});

describe("the risk of a chart", () => {
  test("is raised by a note only where an object changes", async () => {
    const base = using("1.0.0", running("web:1.0.0"));
    expect((await bump(base, using("1.1.0", running("web:1.0.1")))).risk).toBe("routine");
    expect((await bump(base, using("1.1.0", running("web:1.0.1"), NOTE))).risk).toBe("review");
    const idle = await bump(base, using("1.1.0", running("web:1.0.0"), NOTE));
    expect(leadOf(idle)).toContain("only version labels change");
  });

  test("is raised by a file that is not read", async () => {
    const head = { ...using("1.0.1", running("web:1.0.1")), "elsewhere/job.yaml": manifest(claim()) };
    expect((await bump(using("1.0.0", running("web:1.0.0")), head)).risk).toBe("review");
  });

  test("sees a change in a file that also holds something random", async () => {
    const file = (mode) => configMap({ "app.conf": `mode=${mode}\nseed={{ randAlphaNum 20 }}\n` });
    const base = using("1.0.0", file("fast"));
    expect((await bump(base, using("1.0.1", file("fast")))).risk).toBe("none");
    expect((await bump(base, using("1.0.1", file("slow")))).risk).toBe("review");
  });

  test("decides the exit status under --max-risk", async () => {
    const statusAt = async (level) =>
      (await check(chart(running("web:1.0.0")), chart(running("web:1.0.1")), [...WEB, "--max-risk", level])).status;
    expect([await statusAt("none"), await statusAt("routine")]).toEqual([1, 0]);
  });

  test.each([
    ["action_required", "renovate[bot]", running("web:2.0.0")],
    ["neutral", "renovate[bot]", running("web:1.0.1")],
    ["neutral", "someone", running("web:2.0.0")],
    ["neutral", undefined, running("web:2.0.0")],
    ["failure", "renovate[bot]", deployment({ image: "web:1.0.0" }, { spec: { replicas: "two" } })],
  ])("under `hold` gives %s for the unapproved author %s", async (conclusion, unapprovedAuthor, head) => {
    const holding = configured({ chart: "chart" }, { hold: { authors: "Renovate[bot]" } });
    const report = await bump(chart(running("web:1.0.0")), chart(head), holding, { request: { unapprovedAuthor } });
    expect(report.conclusion).toBe(conclusion);
  });
});

describe("the comment on a bump", () => {
  test("leads with the versions and new objects, and quotes the note as text", async () => {
    const report = await bump(using("0.9.0", deployment()), using("1.1.0", [deployment(), service()], NOTE));
    expect(report.releases[0].charts).toEqual([{ name: "store", from: "0.9.0", to: "1.1.0" }]);
    expect(leadOf(report)).toContain(
      "`store` `0.9.0` → `1.1.0`, a major version. The chart's notes have a section on upgrading to `1.1.0`.",
    );
    expect(leadOf(report)).toContain("Creates `Service/web`.");
    expect(commentOn(report)).toContain("```text\nAsk @someone, see  and #1.\n```");
  });

  test("names the versions of a chart that goes back and does not render", async () => {
    const report = await bump(
      using("1.1.0", deployment()),
      using("1.0.0", [], { "templates/no.yaml": '{{ fail "no" }}' }),
    );
    expect(report.risk).toBe("blocked");
    expect(leadOf(report)).toContain("`1.1.0` → `1.0.0`, which goes back");
  });

  test("speaks to one who cannot edit the chart", async () => {
    const { findings } = await bump(using("1.0.0", [deployment(), claim()]), using("1.1.0", deployment()));
    expect(findings[0].remedy).toMatch(/^Keep it with a value or a patch, .* Or stay on `1.0.0`\.$/);
  });

  test("gives the defaults that apply, and shows the chart's flags but not the team's numbers", async () => {
    const pod = (more) =>
      deployment({ env: env({ USE_TOKEN: "{{ .Values.flag }}", SIZE: "{{ .Values.size }}", ...more }) });
    const base = using("1.0.0", pod(), { "values.yaml": "{flag: false, size: 100, idle: false, code: 1}" });
    const head = using("1.1.0", pod({ PIN: "{{ .Values.code }}" }), {
      "values.yaml": "{flag: true, size: 200, idle: true, code: 2}",
    });
    const report = await bump(base, head, { "chart/values.yaml": "store: {code: 4711}" });
    expect(leadOf(report)).toContain(
      "New defaults that apply: `store.flag` (`false` → `true`) and `store.size` (`100` → `200`).",
    );
    expect(report.diff.join("\n")).toMatch(/USE_TOKEN\]\.value: "true"[\s\S]*SIZE\]\.value: "200"/);
    expect(JSON.stringify(report.releases)).not.toMatch(/\b4711\b/);
  });

  test("names the key that took a value's place, and not its new sibling", async () => {
    const typed = (path) => configMap({ TYPE: `{{ .Values.service.${path} }}`, NAME: "{{ .Values.service.name }}" });
    const base = using("1.0.0", configMap({ TYPE: "{{ .Values.service.type }}" }), {
      "values.yaml": "service: {type: a}",
    });
    const head = using("2.0.0", typed("spec.type"), { "values.yaml": "service: {name: '', spec: {type: a}}" });
    const settings = { limits: { deadValueRenders: 1 } };
    const report = await check({ ...base, "chart/values.yaml": "store: {service: {type: b}}" }, head, WEB, {
      settings,
    });
    expect(report.findings.filter(({ rule }) => rule === "dead-value")).toMatchObject([
      { key: "store.service.type", severity: "warning", remedy: expect.stringContaining("`store.service.spec.type`") },
    ]);
  });

  const definition = (fields, ...versions) =>
    manifest({
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: "carts.acme.example" },
      spec: {
        group: "acme.example",
        names: { kind: "Cart" },
        versions: versions.map((name, index) => ({
          name,
          served: true,
          storage: index === 0,
          schema: { openAPIV3Schema: { properties: { spec: { properties: fields } } } },
        })),
      },
    });

  test("sums up a changed CRD by what the repository uses of it", async () => {
    const base = using("1.0.0", deployment(), { "crds/cart.yaml": definition({ size: {}, color: {} }, "v1") });
    const head = using("1.1.0", deployment(), { "crds/cart.yaml": definition({ items: {} }, "v2", "v1") });
    const cart = "{apiVersion: acme.example/v1, kind: Cart, metadata: {name: mine}, spec: {size: 1}}";
    const report = await bump(base, head, { "carts/mine.yaml": cart });
    expect(report.risk).toBe("review");
    expect(leadOf(report)).toContain(
      "now serves `v2` and `v1` (before: `v1`), stores `v2` (before: `v1`) and drops `spec.size` (used by `Cart/mine`).",
    );
  });

  test("does not say that `crds/` changes where only a dependency is added", async () => {
    const base = using("1.0.0", deployment(), { "crds/cart.yaml": definition({}, "v1") });
    const report = await bump(base, {
      "chart/charts/cache/Chart.yaml": "{apiVersion: v2, name: cache, version: 1.0.0}",
    });
    expect([report.risk, report.unchecked.includes("crds/")]).toEqual(["none", false]);
  });

  test("shows the label that makes the upgrade fail", async () => {
    const claims = [{ ...claim(), metadata: { name: "data", labels: { chart: "v{{ .Chart.Version }}" } } }];
    const set = deployment({}, { kind: "StatefulSet", spec: { volumeClaimTemplates: claims } });
    expect(leadOf(await bump(using("1.0.0", set), using("1.0.1", set)))).toContain(
      "`[data].metadata.labels.chart` changes from `v1.0.0` to `v1.0.1`",
    );
  });

  test("puts a restart down to the labels that a checksum takes in", async () => {
    const files = {
      "templates/config.yaml": manifest({
        ...configMap({ A: "1" }),
        metadata: { name: "web", labels: { chart: "v{{ .Chart.Version }}" } },
      }),
    };
    const pod = annotated({
      "checksum/config": "{{ include (print $.Template.BasePath `/config.yaml`) . | sha256sum }}",
    });
    expect(leadOf(await bump(using("1.0.0", pod, files), using("1.0.1", pod, files)))).toContain("(version labels)");
  });

  test("folds a restart that any deploy may cause, and is silent on a value that `lookup` keeps", async () => {
    const commentFor = async (pod, files) =>
      commentOn(await bump(using("1.0.0", pod, files), using("1.0.1", pod, files)));
    expect(await commentFor(annotated({ roll: "{{ randAlpha 5 }}" }))).toMatch(
      /^(?:(?!May restart)[\s\S])*On every deploy[\s\S]*May restart/,
    );
    const password =
      '{{ with lookup "v1" "Secret" "shop" "web" }}{{ .data.password }}{{ else }}{{ randAlpha 9 | b64enc }}{{ end }}';
    const kept = {
      "templates/secret.yaml": `apiVersion: v1\nkind: Secret\nmetadata: {name: web}\ndata:\n  password: ${password}\n`,
    };
    const pod = annotated({
      "checksum/secret": "{{ include (print $.Template.BasePath `/secret.yaml`) . | sha256sum }}",
    });
    expect(await commentFor(pod, kept)).not.toContain("May restart");
  });
});

test("a bump of Argo CD's own chart touches no other Application", async () => {
  const installing = (version) => ({ "install/notes.yaml": `- chart: argo-cd\n  version: ${version}\n` });
  const application = {
    apiVersion: "argoproj.io/v1alpha1",
    kind: "Application",
    metadata: { name: "web", namespace: "argocd" },
    spec: {
      destination: { namespace: "shop", server: "https://kubernetes.default.svc" },
      source: { repoURL: "https://github.com/acme/shop.git", path: "chart" },
    },
  };
  const base = { ...chart(deployment()), "apps/web.yaml": manifest(application), ...installing("8.0.0") };
  expect((await reviewOf(base, installing("10.0.0"))).reviewed).toEqual([]);
  expect((await reviewOf(base, chart(running("web:2")))).reviewed).toEqual(["shop/web"]);
});
