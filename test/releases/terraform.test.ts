// biome-ignore-all lint/suspicious/noTemplateCurlyInString: HCL has the same syntax
import { describe, expect, test } from "vitest";
import { withNamedStandIns } from "../../src/model/stand-in.ts";
import { catalogOf, reviewOf } from "../support/catalog.ts";
import { doubtsOf, release, set, variable, withChart } from "../support/terraform.ts";
import { deletes } from "../support/web-chart.ts";

const main = (...blocks) => ({ "infra/main.tf": blocks.join("\n") });
const change = (files, before = true, after = false) => reviewOf(withChart(files(before)), files(after));
const sourceOf = async (files) => (await catalogOf(withChart(files))).releases[0].source;
const FROM_VARIABLE = release(set("persistence", "var.keep"));

test.each([
  ["a set block", (on) => main(release(set("persistence", `"${on}"`)))],
  ["a set list", (on) => main(release(`set = [{ name = "persistence", value = ${on} }]`))],
  ["a here-document", (on) => main(release(`values = [<<-EOT\n    persistence: ${on}\n  EOT\n]`))],
  ["jsonencode", (on) => main(release(`values = [jsonencode({ persistence = ${on} })]`))],
  ["a values file", (on) => ({ ...main(release('values = [file("v.yaml")]')), "infra/v.yaml": `persistence: ${on}` })],
  [
    "a template's text",
    (on) => ({
      ...main(release('values = [templatefile("v.tftpl", { mode = aws_vpc.a.id })]')),
      "infra/v.tftpl": `mode: \${mode}\npersistence: ${on}\n`,
    }),
  ],
  [
    "a dynamic block",
    (on) =>
      main(
        `locals {\n  settings = { persistence = ${on} }\n}`,
        release('dynamic "set" {\nfor_each = local.settings\ncontent {\nname = set.key\nvalue = set.value\n}\n}'),
      ),
  ],
  ["a default", (on) => ({ ...main(FROM_VARIABLE), "infra/variables.tf": variable("keep", `default = ${on}`) })],
  [
    "terraform.tfvars",
    (on) => ({ ...main(FROM_VARIABLE, variable("keep", "default = true")), "infra/terraform.tfvars": `keep = ${on}` }),
  ],
  [
    "an environment's file",
    (on) => ({
      ...main(FROM_VARIABLE, variable("keep", "default = true")),
      "infra/config/dev.tfvars": "keep = true",
      "infra/config/prod.tfvars.json": `{"keep": ${on}}`,
    }),
  ],
  [
    "an optional attribute",
    (on) =>
      main(
        release(set("persistence", "var.web.keep")),
        variable("web", `type = object({ keep = optional(bool, ${on}) })`, "default = {}"),
      ),
  ],
  [
    "a module's argument",
    (on) => ({
      "web/main.tf": release("values = var.extra") + variable("extra", "type = list(string)"),
      "live/main.tofu": `locals {\n  web = { persistence = ${on} }\n}\nmodule "web" {\n  source = "../web"\n  extra = [yamlencode(local.web)]\n}`,
    }),
  ],
  [
    "an override file",
    (on) => ({
      ...main(release(set("persistence", true))),
      "infra/a_override.tf": `resource "helm_release" "web" {\n${set("persistence", on)}\n}`,
    }),
  ],
])("storage that is turned off in %s is a deletion", async (_, files) => {
  const report = await change(files);
  expect(report.introduced).toEqual([deletes("web")]);
  expect(report.unreadPaths).toEqual([]);
});

describe("the chart", () => {
  const chartOf = async (body) =>
    (await catalogOf(main(`resource "helm_release" "a" {\nname = "a"\n${body}\n}`))).releases[0].source.chart;

  test.each([
    ['repository = "https://charts.example"\nchart = "db"\nversion = "1.2.3"', "https://charts.example", "1.2.3"],
    ['repository = "oci://registry.example/a"\nchart = "db"', "oci://registry.example/a", "*"],
    ['chart = "oci://registry.example/a/db"\nversion = "2.0.0"', "oci://registry.example/a", "2.0.0"],
  ])("%s", async (body, repository, version) => {
    expect(await chartOf(body)).toEqual({ kind: "remote", repository, name: "db", version });
  });

  test("is unknown with a version that is", async () => {
    const chart = await chartOf('repository = "https://charts.example"\nchart = "db"\nversion = data.a.b.c');
    expect(chart).toMatchObject({ kind: "unknown", name: "db" });
  });

  test("is not quoted where it is no name", async () => {
    expect(JSON.stringify(await chartOf('chart = "hunter2"'))).not.toContain("hunter2");
  });
});

test("settings apply in the provider's order, and unknown ones are supplied", async () => {
  const source = await sourceOf(
    main(
      release(`
        values = [yamlencode({ replicas = data.a.b.count, url = "https://\${aws_lb.a.dns_name}" })]
        set_list = [{ name = "hosts", value = ["a", "b"] }]
        set_sensitive = [{ name = "password", value = "hunter2" }]
        set = [
          { name = "mode", value = "1", type = "string" },
          { name = "mode", value = "slow" },
          { name = "password", value = "plain" },
          { name = "tag", value = 1, type = "string" },
        ]`),
    ),
  );
  expect(source.set.map(({ flag, text }) => `${flag} ${text}`)).toEqual([
    "set mode=slow",
    "set-string tag=1",
    "set hosts={a,b}",
  ]);
  expect(source.supplied).toEqual([{ path: ["replicas"] }, { path: ["password"] }]);
  expect(withNamedStandIns(source.values[0].text)).toBe('{"url":"https://(supplied)"}');
});

test.each([
  ["", { apply: "client", reuses: "nothing", onRemoval: "deleted" }],
  ["reuse_values = true", { reuses: "values-and-defaults" }],
  ["reuse_values = true\nreset_values = true", { reuses: "nothing", resetsValues: true }],
  ["take_ownership = true\ndisable_webhooks = true", { ownership: "takes", skipsHooks: true }],
])("the options of `%s`", async (body, options) => {
  expect((await sourceOf(main(release(body)))).options).toMatchObject(options);
});

test("count, for_each and environments each make their releases", async () => {
  const { lines } = await catalogOf(
    withChart({
      ...main(
        variable("sites", "type = set(string)"),
        release("for_each = var.sites", { name: '"web-${each.key}"' }),
        release("count = length(var.sites) > 1 ? 1 : 0", { label: "hub", name: '"hub"' }),
      ),
      "variables/dev/infra.tfvars": 'sites = ["eu"]',
      "variables/prod/infra.tfvars": 'sites = ["eu", "us"]',
    }),
  );
  expect(lines.map((line) => line.replace(" charts/web", ""))).toEqual([
    "shop/hub (prod)",
    "shop/web-eu (dev)",
    "shop/web-eu (prod)",
    "shop/web-us (prod)",
  ]);
});

test("a namespace is taken from its resource, through a module's output", async () => {
  const { lines } = await catalogOf(
    withChart({
      "space/main.tf":
        'resource "kubernetes_namespace" "a" {\nmetadata {\nname = "store"\n}\n}\noutput "name" {\nvalue = kubernetes_namespace.a.metadata[0].name\n}',
      ...main('module "space" {\nsource = "../space"\n}', release().replace('"shop"', "module.space.name")),
    }),
  );
  expect(lines).toEqual(["store/web charts/web"]);
});

test.each([
  ["a file that may be passed", { "infra/secrets.tfvars": "keep = false" }],
  ["the environment", { "apply.sh": "TF_VAR_keep=$KEEP terraform apply" }],
  ["Terragrunt", { "live/terragrunt.hcl": "inputs = {\n  keep = false\n}" }],
])("a variable that %s sets is not its default", async (_, files) => {
  const source = await sourceOf({ ...main(FROM_VARIABLE, variable("keep", "default = true")), ...files });
  expect([source.set, source.supplied]).toEqual([[], [{ path: ["persistence"] }]]);
});

describe("a change is not green", () => {
  const mode = (it) => release(set("mode", `"m${it}"`));
  const configMap = (value) => `resource "kubernetes_config_map" "a" {\n  data = { a = ${value} }\n}`;

  test.each([
    ["under an unknown condition", (on) => main(release(set("persistence", `data.a.b.c ? ${on} : true`)))],
    ["to a Kubernetes resource beside the release", (on) => main(mode(on), configMap(on))],
    [
      "to a local that also feeds a Kubernetes resource",
      (on) => ({
        ...main(`locals {\n  a = "m${on}"\n}`, release(set("mode", "local.a"))),
        "infra/other.tf": configMap("local.a"),
      }),
    ],
    [
      "to a data source that feeds it",
      (on) => main(`data "a" "b" {\n  name = "n${on}"\n}`, release(set("mode", `"m${on}-\${data.a.b.c}"`))),
    ],
    ["of its provider", (on) => main(release(`provider = helm.c${on}`))],
  ])("%s", async (_, files) => {
    const report = await change(files);
    expect(report.unreadPaths).toContain("infra/main.tf");
    expect(report.introduced).toEqual([]);
  });

  test("where a layer is unknown, and the known ones are still judged", async () => {
    const report = await change((on) =>
      main(variable("more"), release(`values = concat([yamlencode({ persistence = ${on} })], var.more)`)),
    );
    expect(doubtsOf(report)).not.toEqual([]);
    expect(report.unchecked).toContain("the part of `values` that `helm_release.web`");
  });

  test("where an argument cannot be evaluated", async () => {
    const report = await reviewOf(withChart(main(release())), main(release("values = [local.typo]")));
    expect(doubtsOf(report)).not.toEqual([]);
    expect(report.unchecked).toContain("`values` at line 5 of `infra/main.tf` cannot be evaluated");
  });
});

describe("a change is green", () => {
  test("with values that only an apply can tell", async () => {
    const report = await change((on) =>
      main(release(`values = [yamlencode({ mode = "m${on}", persistence = aws_a.b.c, image = { tag = aws_a.b.d } })]`)),
    );
    expect([doubtsOf(report), report.reviewed, report.introduced]).toEqual([[], ["shop/web"], []]);
  });

  test("and silent for cloud resources", async () => {
    const report = await change((on) => ({
      ...main(release(set("mode", "module.net.id")), `resource "aws_a" "b" {\n  on = ${on}\n}`),
      "infra/net.tf": `module "net" {\n  source = "../net"\n  on = ${on}\n}`,
      "net/main.tf": `${variable("on")}resource "aws_vpc" "a" {\n  on = var.on\n  size = "${on}"\n}\noutput "id" {\n  value = aws_vpc.a.id\n}`,
    }));
    expect([report.conclusion, report.reviewed]).toEqual(["success", []]);
  });
});

test.each([
  ["set_sensitive", (it) => main(release(set("mode", `"hunter${it}"`, "set_sensitive")))],
  [
    "a sensitive variable",
    (it) =>
      main(variable("a", "sensitive = true", `default = "hunter${it}"`), release(set("mode", '"x-${upper(var.a)}"'))),
  ],
  ["sensitive()", (it) => main(release(`values = [yamlencode({ mode = sensitive("hunter${it}") })]`))],
])("a value of %s is not printed, and its change is unread", async (_, files) => {
  const report = await change(files, 2, 3);
  expect(JSON.stringify(report)).not.toMatch(/hunter/i);
  expect(report.unreadPaths).toEqual(["infra/main.tf"]);
});

describe("the provider uninstalls", () => {
  const CALL = 'module "web" {\n  source = "../web"\n}';
  const EMPTY = "terraform {}";

  test.each([
    ["for a new name", main(release()), main(release("", { name: '"site"' }))],
    ["for a new namespace", main(release()), main(release().replace('"shop"', '"store"'))],
    ["a resource that is deleted", main(release()), main(EMPTY)],
    ["at a count of 0", main(release("count = 1")), main(release("count = 0"))],
    ["a module that is no longer called", { ...main(CALL), "web/main.tf": release() }, main(EMPTY)],
  ])("%s", async (_, base, head) => {
    const report = await reviewOf(withChart(base), head);
    expect(report.introduced).toContain(deletes("web"));
    expect(JSON.stringify(report.findings)).toContain("Terraform deletes its 3 objects");
  });

  test.each([
    ["is handed over", main("removed {\nfrom = helm_release.web\nlifecycle {\ndestroy = false\n}\n}")],
    ["loses its whole root module", { "infra/main.tf": null }],
    ["gets a name that is unknown", main(release("", { name: "data.a.b.c" }))],
  ])("no release that %s", async (_, head) => {
    const report = await reviewOf(withChart(main(release())), head);
    expect(report.introduced).not.toContain(deletes("web"));
    expect(doubtsOf(report)).not.toEqual([]);
  });
});

test.each([
  ["[keyring]", 0],
  ["[keyring, values]", 1],
  ["all", 1],
])("ignore_changes = %s counts only for what decides the release", async (list, count) => {
  expect((await sourceOf(main(release(`lifecycle {\nignore_changes = ${list}\n}`)))).gaps).toHaveLength(count);
});

test("a file that is named after its module applies with its shared neighbour, below any other module", async () => {
  const source = await sourceOf({
    ...main(release(set("mode", '"${var.a}-${var.b}"')), variable("a", "default = 0"), variable("b", "default = 0")),
    "variables/shared.tf": variable("a"),
    "variables/prod/common.tfvars": "a = 1\nb = 1\nother = 1",
    "variables/prod/infra.tfvars": "b = 2",
  });
  expect(source.set).toEqual([{ flag: "set", text: "mode=1-2" }]);
});
