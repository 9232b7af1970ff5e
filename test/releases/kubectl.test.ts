import { describe, expect, test } from "vitest";
import { catalogOf, reviewOf } from "../support/catalog.ts";
import { application, documents, kustomization } from "../support/gitops.ts";
import { CONFIG_FILE } from "../support/shop.ts";

const workload = (app = "web", more = {}, metadata = {}) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name: "web", labels: { part: "shop" }, ...metadata },
  spec: {
    selector: { matchLabels: { app } },
    template: { metadata: { labels: { app } }, spec: { containers: [{ name: "app", image: "web:1" }] } },
    ...more,
  },
});
const claim = (labels = { part: "shop" }) => ({
  apiVersion: "v1",
  kind: "PersistentVolumeClaim",
  metadata: { name: "data", labels },
  spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
});
const ACCOUNT = { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "spare", labels: { part: "shop" } } };

const FILES = {
  "web/app.yaml": documents(workload()),
  "web/claim.yaml": documents(claim()),
  "web/more/account.yaml": documents(ACCOUNT),
  "api/base/app.yaml": documents(workload()),
  "api/base/kustomization.yaml": kustomization({ resources: ["app.yaml"] }),
  "api/overlays/prod/kustomization.yaml": kustomization({ resources: ["../../base"] }),
  "api/overlays/staging/kustomization.yaml": kustomization({ resources: ["../../base"] }),
};
const script = (...lines) => ({ "deploy.sh": ["#!/bin/sh", ...lines, ""].join("\n") });
const NEW_SELECTOR = { "web/app.yaml": documents(workload("shop")) };
const under = (flags, head, base = {}) =>
  reviewOf({ ...FILES, ...base, ...script(`kubectl apply -n shop -f web ${flags}`) }, head);

describe("discovery", () => {
  test.each([
    [script("kubectl apply -n shop -f web/"), ["shop/web web"]],
    [
      script("kubectl -n shop apply -f web/app.yaml", "kubectl -n shop apply -f web/claim.yaml"),
      ["shop/web web/app.yaml, web/claim.yaml"],
    ],
    [script("for f in web/*.yaml; do kubectl apply -f $f; done"), ["default/web web/app.yaml, web/claim.yaml"]],
    [script("cat web/app.yaml | kubectl apply -f -"), ["default/web web/app.yaml"]],
    [script("kubectl apply -f - < web/app.yaml"), ["default/web web/app.yaml"]],
    [script("kubectl config use-context prod-eu", "kubens shop", "kubectl apply -f web"), ["shop/web (prod-eu) web"]],
    [
      script("for c in eu us; do kubectl --context $c apply -f web; done"),
      ["default/web (eu) web", "default/web (us) web"],
    ],
    [script("kustomize build api/overlays/prod | kubectl apply -f -"), ["default/api (prod) api/overlays/prod"]],
    [
      script("kubectl apply -k api/overlays/$1"),
      ["default/api (prod) api/overlays/prod", "default/api (staging) api/overlays/staging"],
    ],
    [{ "web/up.sh": "kubectl apply -f ." }, ["default/web web"]],
    [
      {
        Makefile:
          "KUBECTL ?= kubectl\ndeploy:\n\t$(KUBECTL) apply -f web\nclaim:\n\t$(KUBECTL) apply -f web/claim.yaml\n",
      },
      ["default/web web, web/claim.yaml"],
    ],
    [
      {
        ".github/workflows/cd.yml":
          "jobs: {cd: {steps: [{run: kubectl apply -k ., working-directory: api/overlays/prod}]}}",
      },
      ["default/api (prod) api/overlays/prod"],
    ],
  ])("%j gives %j", async (files, lines) => {
    expect((await catalogOf({ ...FILES, ...files })).withoutChart).toEqual(lines);
  });

  test.each([
    script("kubectl apply -f web --dry-run=server"),
    script("kind create cluster", "kubectl apply -f web"),
    script("kubectl --context minikube apply -f web"),
    script("cd /tmp/download", "kubectl apply -f web"),
    { Makefile: "run-local:\n\tkubectl apply -f web\n" },
    { ...script("kubectl apply -f argo"), "argo/web.yaml": documents(application("web", { path: "charts/none" })) },
  ])("%j gives kubectl no release", async (files) => {
    const { withoutChart } = await catalogOf({ ...FILES, ...files });
    expect(withoutChart.filter((line) => line.startsWith("default/"))).toEqual([]);
  });

  test("what Argo CD takes over is its release alone", async () => {
    const files = {
      ...FILES,
      ...script("kubectl apply -f web"),
      "argo.yaml": documents(application("site", { path: "web" })),
    };
    expect((await catalogOf(files)).withoutChart).toEqual(["shop/site web"]);
  });
});

describe("a copy outside the repository", () => {
  test.each([
    script("cd /opt/shop", "kubectl apply -n shop -f web"),
    script("git clone git@example.com:acme/shop.git ~/shop; cd ~/shop; cd web", "kubectl apply -n shop -f ."),
    script('cd "$CHECKOUT"', "kubectl apply -n shop -f web/app.yaml"),
    script("kubectl apply -n shop -f $HOME/src/shop/web/*.yaml"),
    script("envsubst < /srv/web/app.yaml | kubectl apply -n shop -f -"),
    { "web/up.sh": "cd /home/ec2-user/site\nkubectl apply -n shop -f app.yaml" },
  ])("is guessed to hold the files, and only warns: %j", async (files) => {
    const report = await reviewOf({ ...FILES, ...files }, NEW_SELECTOR);
    expect(report).toMatchObject({ conclusion: "neutral", introduced: ["warning upgrade-fails web"], unread: [] });
    expect(report.releases).toMatchObject([{ namespace: "shop", guessed: true }]);
    expect(report.notChecked.find((it) => it.reason.includes("outside"))).toMatchObject({ rulesOutSuccess: true });
  });

  test.each([
    ["kubectl apply -f /tmp/web/app.yaml"],
    ['kubectl apply -f "$TMP_DIR/web/app.yaml"'],
    ["kubectl apply -f https://example.com/web/app.yaml"],
    ["kubectl apply -f $FILE", "kubectl apply -f /opt/*.yaml", "kubectl apply -f /opt/other/app.yaml"],
    ["git clone https://example.com/acme/tools.git ~/tools", "kubectl apply -f ~/tools/web"],
    ["git clone $URL other; cd other", "kubectl apply -f web"],
    ["gomplate -f web/app.yaml --out=$OUT/web/app.yaml", "kubectl apply -f $OUT/web/app.yaml"],
    ["cd /opt/shop/web", "sed -i /replicas/d *.yaml", "kubectl apply -f app.yaml"],
  ])("is not taken for one: %s", async (...lines) => {
    expect((await catalogOf({ ...FILES, ...script(...lines) })).withoutChart).toEqual([]);
  });

  test("is a release beside that of another command, unless both go to one place", async () => {
    const withCopy = (flags) =>
      reviewOf(
        { ...FILES, ...script("kubectl apply -f web", "cd $DIR", `kubectl apply -f web ${flags}`) },
        NEW_SELECTOR,
      );
    expect((await withCopy("-n live")).reviewed).toEqual(["default/web", "live/web"]);
    expect(await withCopy("")).toMatchObject({ conclusion: "failure", releases: [{ guessed: false }] });
  });
});

describe("what stands between the files and kubectl", () => {
  test.each(["sed -i /COUNT/d app.yaml", "./generate > more.yaml", "gomplate -f app.tmpl -o app.yaml"])(
    "a script that runs in its own folder edits the files there: %s",
    async (line) => {
      const report = await reviewOf({ ...FILES, "web/up.sh": `${line}\nkubectl apply -f .` }, NEW_SELECTOR);
      expect(report).toMatchObject({ conclusion: "neutral", unreadPaths: ["web/app.yaml"] });
    },
  );

  test.each([
    [["gomplate < web/app.yaml | kubectl apply -f -"]],
    [['sed -i "s/COUNT.*/$N/" web/app.yaml', "kubectl apply -f web"]],
    [["gomplate < web/app.yaml > out.yaml", "kubectl apply -f out.yaml"]],
  ])("%j leaves a change unread", async (lines) => {
    const report = await reviewOf({ ...FILES, ...script(...lines) }, NEW_SELECTOR);
    expect(report).toMatchObject({ conclusion: "neutral", unreadPaths: ["web/app.yaml"] });
    expect(report.releases.filter(({ guessed }) => !guessed)).toEqual([]);
  });

  test.each([
    [['sed -i "s/image: .*/image: web:$SHA/" web/app.yaml', "kubectl apply -f web"], "changes its files with `sed`"],
    [['kubectl apply -n "$TARGET" -f web'], "its namespace is known only when"],
    [["kubectl apply -f web $FLAGS"], "some arguments"],
  ])("%j is predicted, with a gap", async (lines, reason) => {
    const report = await reviewOf({ ...FILES, ...script(...lines) }, NEW_SELECTOR);
    expect(report.introduced).toContain("error upgrade-fails web");
    expect(report.notChecked.find((it) => it.reason.includes(reason))).toMatchObject({ rulesOutSuccess: true });
  });

  test("a changed line that is followed is read, and one with a URL is not", async () => {
    const lines = (flags, version) =>
      script(`kubectl apply -f web ${flags}`, `kubectl apply -f https://example.com/${version}.yaml`);
    const base = { ...FILES, ...lines("", 1) };
    expect(await reviewOf(base, lines("-R", 1))).toMatchObject({ unreadPaths: [], reviewed: ["default/web"] });
    expect((await reviewOf(base, lines("-R", 2))).unreadPaths).toEqual(["deploy.sh"]);
  });
});

describe("the deployer", () => {
  const NO_CLAIM = { "web/claim.yaml": null };

  test("an immutable field fails, unless --force recreates the object", async () => {
    expect((await under("", NEW_SELECTOR)).introduced).toContain("error upgrade-fails web");
    expect((await under("--force", NEW_SELECTOR)).introduced).not.toContain("error upgrade-fails web");
  });

  test.each([
    ["", "notice left-behind data"],
    ["--prune --all", "error pending-deletion data"],
    ["--prune -l 'part in (shop,till)'", "error pending-deletion data"],
    ["--prune --all --prune-allowlist=apps/v1/Deployment", "notice left-behind data"],
  ])("with %j, a claim that leaves gives %s", async (flags, finding) => {
    expect((await under(flags, NO_CLAIM)).introduced).toEqual([finding]);
  });

  test.each([
    ["deploy/web", false],
    ["-f web/app.yaml", false],
    ["deployments other", true],
  ])("after kubectl delete %s, a new selector fails: %s", async (what, fails) => {
    const base = { ...FILES, ...script(`kubectl delete ${what} --ignore-not-found`, "kubectl apply -f web") };
    expect((await reviewOf(base, NEW_SELECTOR)).introduced.includes("error upgrade-fails web")).toBe(fails);
  });

  test("--prune knows no service accounts, and takes a claim that only loses its label", async () => {
    expect((await under("-R --prune --all", { "web/more/account.yaml": null })).introduced).toEqual([
      "notice left-behind spare",
    ]);
    const unlabelled = { "web/claim.yaml": documents(claim({})) };
    expect((await under("--prune -l part=shop", unlabelled)).introduced).toEqual(["error pending-deletion data"]);
  });

  test("it refuses an unknown field, another namespace, and flags that do not go together", async () => {
    const typo = { "web/app.yaml": documents(workload("web", { replica: 2 })) };
    expect((await under("", typo)).conclusion).toBe("failure");
    expect((await under("--validate=false", typo)).conclusion).toBe("neutral");
    const moved = { "web/app.yaml": documents(workload("web", {}, { namespace: "till" })) };
    expect((await under("", moved)).introduced).toContain("error upgrade-fails web");
    const { findings } = await under("", script("kubectl apply -n shop -f web --prune"));
    expect(findings).toMatchObject([{ rule: "definition-refused", severity: "error", origin: "introduced" }]);
  });
});

test("kubectl apply -k cannot render a chart", async () => {
  const helmCharts = [{ name: "db", releaseName: "db" }];
  const head = {
    "api/base/kustomization.yaml": kustomization({ resources: ["app.yaml"], helmCharts }),
    "api/base/charts/db/Chart.yaml": "{apiVersion: v2, name: db, version: 1.0.0}",
  };
  const { findings } = await reviewOf({ ...FILES, ...script("kubectl apply -k api/base") }, head);
  expect(findings.find(({ rule }) => rule === "definition-refused")?.message).toContain("`kubectl apply -k`");
});

describe("the configuration", () => {
  const configured = (entry) => ({ ...FILES, [CONFIG_FILE]: `releases: [${entry}]` });

  test.each([
    ["{name: edge, manifests: [web], deployer: kubectl}", ["default/edge web"]],
    ["{manifests: web/*.yaml, namespace: shop}", ["shop/web web/app.yaml, web/claim.yaml"]],
    ["{manifests: '*/overlays/prod'}", ["default/api api/overlays/prod"]],
    [
      "{manifests: '{name}/overlays/{environment}', namespace: '{environment}'}",
      ["prod/api (prod) api/overlays/prod", "staging/api (staging) api/overlays/staging"],
    ],
    ["{manifests: 'api/overlays/{environment}', environments: [prod]}", ["default/api (prod) api/overlays/prod"]],
  ])("%s gives %j", async (entry, lines) => {
    expect(await catalogOf(configured(entry))).toMatchObject({ fault: undefined, withoutChart: lines });
  });

  test.each([
    ["{manifests: [web, wbe]}", "`wbe` does not exist"],
    ["{manifests: [web, api/base]}", "needs an entry of its own"],
    ["{manifests: web, chart: web}", "in place of chart"],
    ["{manifests: web, values: [a.yaml]}", "are for a chart"],
  ])("%s is refused", async (entry, fault) => {
    expect((await catalogOf(configured(entry))).fault).toContain(fault);
  });

  test("it is green against what is deployed, and takes the flags of its command", async () => {
    const base = configured("{name: web, namespace: shop, manifests: web, deployed: {file: state.yaml}}");
    base["state.yaml"] = documents(workload(), claim());
    expect((await reviewOf(base, { "web/app.yaml": documents(workload("web", { replicas: 2 })) })).conclusion).toBe(
      "success",
    );
    const pruning = { ...base, ...script("kubectl apply -n shop -f web --prune --all") };
    expect((await reviewOf(pruning, { "web/claim.yaml": null })).introduced).toEqual(["error pending-deletion data"]);
  });

  test("manifests that it newly names are compared with base's", async () => {
    const report = await reviewOf(FILES, { ...configured("{manifests: web}"), ...NEW_SELECTOR });
    expect(report.introduced).toContain("error upgrade-fails web");
  });
});

const APPLIED = { "deploy.sh": "kubectl apply -n shop -f web/", "web/app.yaml": documents(workload()) };

test("a release whose command goes is not green", async () => {
  const report = await reviewOf(APPLIED, { "deploy.sh": "" });
  expect(report).toMatchObject({ conclusion: "neutral", findings: [{ rule: "release-changed" }] });
});

test.each(["deployment", "Deploymnet"])("the kind %s fails the deploy", async (kind) => {
  const { findings } = await reviewOf(APPLIED, { "web/app.yaml": documents({ ...workload(), kind }) });
  expect(findings.find(({ severity }) => severity === "error").message).toMatch(
    /does not exist, though `Deployment` does/,
  );
});
