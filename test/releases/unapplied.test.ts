// Manifests that nothing in the repository is seen to apply.
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: placeholders have the same syntax
import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { review } from "../../src/review/review.ts";
import { reviewOf, runOn, shopRepository } from "../support/catalog.ts";
import { job, script, WORKFLOW, workflow } from "../support/changes.ts";
import { serve } from "../support/chart-server.ts";
import { check } from "../support/check.ts";
import { application, documents, helmRelease, kustomization } from "../support/gitops.ts";
import { claim, configMap, deployment, secret } from "../support/objects.ts";
import { webChart } from "../support/web-chart.ts";

const web = (image, more = {}) => documents(deployment({ image }, more));
const FOLDER = { "shop/k8s/web.yaml": web("web:1"), "shop/k8s/claim.yaml": documents(claim()) };
const NEW_IMAGE = { "shop/k8s/web.yaml": web("web:2") };
const BROKEN = { "shop/k8s/claim.yaml": documents(claim({ metadata: { name: "Data" } })) };
const DROP_CLAIM = { "charts/web/templates/claim.yaml": null };
const OVERLAYS = {
  "shop/base/web.yaml": web("web:1"),
  "shop/base/mode.ini": "slow",
  "shop/base/kustomization.yaml": kustomization({
    resources: ["web.yaml"],
    configMapGenerator: [{ name: "mode", files: ["mode.ini"] }],
  }),
  "shop/overlays/staging/kustomization.yaml": kustomization({ namespace: "stage", resources: ["../../base"] }),
  "shop/overlays/prod/kustomization.yaml": kustomization({ namespace: "live", resources: ["../../base"] }),
};
const guessesIn = ({ releases }) => releases.map(({ guessed, manifests }) => guessed && manifests.join());

test("a folder is reviewed as a guess, which is never green", async () => {
  const report = await check(FOLDER, NEW_IMAGE);
  expect(report).toMatchObject({ conclusion: "neutral", risk: "review", unread: [], files: [{ fate: "read" }] });
  expect(guessesIn(report)).toEqual(["shop/k8s"]);
  const comment = await report.as("markdown");
  expect(comment).toContain("Restarts `Deployment/web`");
  expect(comment).toContain("guessed to be applied with kubectl");
  expect(comment).toContain("Nothing is seen to apply `shop/k8s/web.yaml`");
});

test.each([
  ["an object", { "shop/base/web.yaml": web("web:2") }],
  ["a generator's file", { "shop/base/mode.ini": "fast" }],
])("a change to %s of a base is reviewed in each overlay", async (_, head) => {
  const report = await reviewOf(OVERLAYS, head);
  expect(guessesIn(report).sort()).toEqual(["shop/overlays/prod", "shop/overlays/staging"]);
  expect(report.releases.map(({ environment }) => environment).sort()).toEqual(["prod", "staging"]);
  expect(report.unread).toEqual([]);
});

test("what would block only warns", async () => {
  const otherSelector = { "shop/k8s/web.yaml": web("web:1").replaceAll("app: web", "app: other") };
  expect(await reviewOf(FOLDER, otherSelector)).toMatchObject({
    conclusion: "neutral",
    introduced: ["warning upgrade-fails web"],
  });
});

test.each([
  ["a manifest", FOLDER, "shop/k8s/web.yaml"],
  ["a kustomization's resource", OVERLAYS, "shop/base/web.yaml"],
])("%s that the change breaks is named with its line", async (_, base, path) => {
  const report = await reviewOf(base, { [path]: "apiVersion: apps/v1\nkind: Deployment\n\tmetadata: {}" });
  expect(report.conclusion).toBe("neutral");
  expect(report.findings[0]).toMatchObject({
    rule: "definition-refused",
    severity: "warning",
    file: { path, line: 3 },
  });
  expect(report.introduced.join()).not.toContain("left-behind");
});

test("a change that mends what could not be applied is reviewed", async () => {
  const broken = { ...FOLDER, "shop/k8s/web.yaml": web("web:1", { spec: { replicas: "two" } }) };
  expect(await reviewOf(broken, NEW_IMAGE)).toMatchObject({ reviewed: ["default/shop"], unread: [] });
});

test("a broken file is left out of the guess at its folder, unless it changes too", async () => {
  const files = { ...FOLDER, ...BROKEN };
  const report = await reviewOf(files, NEW_IMAGE);
  expect(report).toMatchObject({ conclusion: "neutral", reviewed: ["default/shop"], findings: [], unread: [] });
  const larger = { "shop/k8s/claim.yaml": BROKEN["shop/k8s/claim.yaml"].replace("1Gi", "2Gi") };
  expect((await reviewOf(files, { ...NEW_IMAGE, ...larger })).unreadPaths).toContain("shop/k8s/claim.yaml");
});

describe("a template", () => {
  const withCount = (count, image) => ({
    "shop/k8s/web.yaml": web(image, { spec: { replicas: 7 } }).replace("replicas: 7", () => `replicas: ${count}`),
  });

  test.each(["$COUNT", "${count}", "{{ count }}", "{{.Count}}", "${{ vars.count }}", "<count>", "__COUNT__"])(
    "is reviewed with %s for a supplied value",
    async (count) => {
      const report = await reviewOf({ ...FOLDER, ...withCount(count, "web:1") }, withCount(count, "web:2"));
      expect(report).toMatchObject({ conclusion: "neutral", reviewed: ["default/shop"], findings: [], unread: [] });
      expect(report.diff.join()).toContain("web:2");
      expect(report.notes.join()).toContain("placeholders");
    },
  );

  test("is reviewed in a kustomization too, and only warns", async () => {
    const base = { ...withCount("$COUNT", "web:1"), "shop/k8s/kustomization.yaml": "resources: [web.yaml]" };
    const head = { "shop/k8s/web.yaml": base["shop/k8s/web.yaml"].replaceAll("app: web", "app: other") };
    expect(await reviewOf(base, head)).toMatchObject({ introduced: ["warning upgrade-fails web"], unread: [] });
  });

  test("is not taken for one while it can be applied as it stands", async () => {
    const at = (word) => ({ "shop/k8s/run.yaml": documents(configMap({ run: `echo $HOME ${word}` })) });
    expect((await reviewOf(at("old"), at("new"))).diff.join()).toContain("$HOME new");
  });

  test("with logic gets no guess", async () => {
    const at = (image) => ({ "shop/k8s/web.yaml": `{{ if .Web }}\n${web(image)}\n{{ end }}` });
    expect(await reviewOf(at("web:1"), at("web:2"))).toMatchObject({
      reviewed: [],
      unreadPaths: ["shop/k8s/web.yaml"],
    });
  });

  test("does not hide that its Secret is one", async () => {
    const at = (text) => ({ "shop/k8s/config.yaml": documents(configMap({ motto: text })) });
    const key = documents({
      ...secret({}),
      metadata: { name: "key", namespace: "$SPACE" },
      stringData: { key: "old-canary" },
    });
    const report = await check({ ...at("old-canary"), "shop/k8s/key.yaml": key }, at("other"));
    expect([report.releases.length, report.stdout]).toEqual([1, expect.not.stringContaining("canary")]);
  });
});

test("test data gets no guess, even where a deploy names it", async () => {
  const at = (image) => ({ "shop/tests/web.yaml": web(image), "go.sh": script("kapp deploy -f shop/tests/web.yaml") });
  expect(await reviewOf(at("web:1"), at("web:2"))).toMatchObject({
    reviewed: [],
    unreadPaths: ["shop/tests/web.yaml"],
  });
});

test("a claim that leaves is not said to be safe", async () => {
  const report = await reviewOf(FOLDER, { "shop/k8s/claim.yaml": null });
  expect(report.introduced).toEqual(["warning left-behind data"]);
  expect(report.findings[0].message).toContain("a deployer that prunes would delete it");
});

const deleting = (files) => Object.fromEntries(Object.keys(files).map((path) => [path, null]));
const movedTo = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [path.replace("shop", folder), text]));

describe.each([
  ["folder", FOLDER, ["data", "web"]],
  ["kustomization", { ...FOLDER, "shop/k8s/kustomization.yaml": kustomization({ resources: ["web.yaml"] }) }, ["web"]],
])("a whole %s", (_, files, names) => {
  const base = { ...files, "README.md": "" };

  test("that goes leaves its objects behind", async () => {
    const report = await reviewOf(base, deleting(files));
    expect(report.conclusion).toBe("neutral");
    expect(report.introduced).toEqual(names.map((name) => `warning left-behind ${name}`));
    expect(report.unreadPaths).not.toContain("shop/k8s/web.yaml");
  });

  test.each(["store", "apps/shop"])("that moves to %s is said to move", async (folder) => {
    const report = await reviewOf(base, { ...deleting(files), ...movedTo(folder, files) });
    expect(report.introduced).toEqual(names.map((name) => `notice left-behind ${name}`));
    expect(report.findings[0].message).toContain("moves to the release");
    expect(report.unreadPaths).not.toContain("shop/k8s/web.yaml");
  });
});

test("files that state the same object are each a guess of their own", async () => {
  const files = { "k8s/web-staging.yaml": web("web:1"), "k8s/web-prod.yaml": web("web:1") };
  const report = await reviewOf(files, { "k8s/web-prod.yaml": web("web:2") });
  expect([guessesIn(report), report.introduced]).toEqual([["k8s/web-prod.yaml"], []]);
});

test("namesakes are named after their paths", async () => {
  const at = (image) => ({ "east/shop/web.yaml": web(image), "west/shop/web.yaml": web(image) });
  expect((await reviewOf(at("web:1"), at("web:2"))).reviewed).toEqual(["default/east-shop", "default/west-shop"]);
});

test("a guess never passes for another release, whose errors still block", async () => {
  const at = (image) => ({ "web/extra.yaml": web(image, { name: "extra" }) });
  const report = await reviewOf({ ...webChart(), ...at("web:1") }, { ...DROP_CLAIM, ...at("web:2") });
  expect(report).toMatchObject({ conclusion: "failure", reviewed: ["default/web", "default/web-manifests"] });
});

test("a kustomization that git lacks costs only the guess", async () => {
  const repository = shopRepository({ ...FOLDER, "other/kustomization.yaml": "resources: [lost.yaml]" });
  const id = repository.git("rev-parse", "HEAD:other/kustomization.yaml");
  const baseTip = repository.git("rev-parse", "HEAD");
  const headCommit = repository.commit(NEW_IMAGE);
  rmSync(join(repository.folder, ".git/objects", id.slice(0, 2), id.slice(2)));
  const { report } = await review(await runOn(repository), { baseTip, headCommit });
  expect(report).toMatchObject({ conclusion: "neutral", errors: [], unread: [{ path: "shop/k8s/web.yaml" }] });
});

test("a folder that gains a kustomization is still one release", async () => {
  const head = { "shop/k8s/kustomization.yaml": kustomization({ resources: ["web.yaml", "claim.yaml"] }) };
  expect(await reviewOf(FOLDER, head)).toMatchObject({ reviewed: ["default/shop"], diff: [], unread: [] });
});

test("a job that only commits a new image leaves the guess standing", async () => {
  const bump = job('sed -i "s/web:.*/web:$SHA/" shop/k8s/web.yaml', "git commit -am Bump", "git push");
  const report = await reviewOf({ ...FOLDER, [WORKFLOW]: workflow({ deploy: bump }) }, NEW_IMAGE);
  expect([guessesIn(report), report.unread]).toEqual([["shop/k8s"], []]);
});

test("so does a Jenkinsfile that pushes in a later stage", async () => {
  const edit = 'stage(\'Update the deployment\') {\n  sh """\n  sed -i s/web:1/web:$TAG/ shop/k8s/web.yaml\n  """\n}\n';
  const unreadWith = async (last) =>
    (await reviewOf({ ...FOLDER, Jenkinsfile: `${edit}stage('Finish') {\n  sh '${last}'\n}` }, NEW_IMAGE)).unreadPaths;
  expect(await unreadWith("git push origin main")).toEqual([]);
  expect(await unreadWith("ship")).toEqual(["shop/k8s/web.yaml"]);
});

test("a manifest without an extension is a guess of its own", async () => {
  const at = (image) => ({ "shop/k8s/extra": web(image, { name: "extra" }) });
  const report = await reviewOf({ ...FOLDER, ...at("web:1") }, at("web:2"));
  expect([guessesIn(report), report.unread]).toEqual([["shop/k8s/extra"], []]);
});

test("a Secret of one guess is not shown in the diff of another", async () => {
  const at = (text) => ({
    "one/secret.yaml": documents(secret({ password: `${text}-canary` })),
    "two/config.yaml": documents(configMap({ motto: `${text}-canary` })),
  });
  const report = await check(at("old"), at("new"));
  expect([report.releases.length, report.stdout]).toEqual([2, expect.not.stringContaining("canary")]);
});

test("a chart repository that only the change names is not asked", async () => {
  const { url, requests } = await serve({});
  const helmCharts = [{ name: "db", version: "1.0.0", repo: url }];
  const report = await reviewOf(FOLDER, { "db/kustomization.yaml": kustomization({ helmCharts }) });
  expect([report.conclusion, report.unreadPaths, requests]).toEqual(["neutral", ["db/kustomization.yaml"], []]);
  expect(report.unchecked).toContain("what `db` would do if it were applied");
});

describe("where a tool that is not followed deploys it, the guess is shown and the file stays unread", () => {
  test("a folder", async () => {
    const report = await reviewOf({ ...FOLDER, "go.sh": script("kapp deploy -a shop -f shop/k8s") }, NEW_IMAGE);
    expect([guessesIn(report), report.unreadPaths]).toEqual([["shop/k8s"], ["shop/k8s/web.yaml"]]);
  });

  test("a file that a script edits first", async () => {
    const edited = script("yq -i .spec.replicas=3 shop/k8s/web.yaml", "kubectl apply -f shop/k8s");
    const report = await reviewOf({ ...FOLDER, "go.sh": edited }, NEW_IMAGE);
    expect([guessesIn(report), report.unreadPaths]).toEqual([["shop/k8s"], ["shop/k8s/web.yaml"]]);
  });

  test("one of its overlays", async () => {
    const files = { ...OVERLAYS, "go.sh": script("kustomize build shop/overlays/prod | kapp deploy -a shop -f -") };
    const report = await reviewOf(files, { "shop/base/web.yaml": web("web:2") });
    expect([report.releases.length, report.unreadPaths]).toEqual([2, ["shop/base/web.yaml"]]);
  });
});

test("a base stays unread where a plugin renders one of its overlays", async () => {
  const plugin = documents(application("shop", { path: "shop/overlays/prod", plugin: {} }));
  const report = await reviewOf({ ...OVERLAYS, "apps/shop.yaml": plugin }, { "shop/base/web.yaml": web("web:2") });
  expect(report.unreadPaths).toEqual(["shop/base/web.yaml"]);
});

describe("no guess is made, and the file stays unread", () => {
  const refused = (image) => ({ "shop/k8s/web.yaml": web(image, { spec: { replicas: "two" } }) });
  const listing = (resources) => ({ "shop/k8s/kustomization.yaml": kustomization({ resources }) });
  const manyOverlays = Array.from({ length: 21 }, (_, index) => [
    `sites/${index}/kustomization.yaml`,
    kustomization({ resources: ["../../shop/k8s"] }),
  ]);

  test.each([
    ["a plugin renders it", { "apps/shop.yaml": documents(application("shop", { path: "shop/k8s", plugin: {} })) }],
    ["the kustomization beside it leaves it out", listing(["claim.yaml"])],
    ["its kustomization cannot be built", listing(["web.yaml", "gone.yaml"])],
    ["it could not be applied as it stands", refused("web:1"), refused("web:2")],
    ["too many overlays read it", { ...listing(["web.yaml"]), ...Object.fromEntries(manyOverlays) }],
    ["the configuration lists the releases", { ".github/chart-drift.yml": "releases: []" }],
    ["the configuration blocks what is unread", { ".github/chart-drift.yml": "unread: block" }],
  ])("where %s", async (_, more, head = NEW_IMAGE) => {
    const report = await reviewOf({ ...FOLDER, "README.md": "", ...more }, head);
    expect(report.unreadPaths).toContain("shop/k8s/web.yaml");
    expect(report.diff.join()).not.toContain("web:2");
  });
});

test.each([
  ["an object is refused", { ...BROKEN, "shop/k8s/kustomization.yaml": "resources: [web.yaml, claim.yaml]" }, "name"],
  ["it cannot be built", { "shop/k8s/kustomization.yaml": "resources: [web.yaml, gone.yaml]" }, "gone.yaml"],
])("where %s, the reason for having no guess is given", async (_, more, reason) => {
  const { notChecked } = await reviewOf({ ...FOLDER, ...more }, NEW_IMAGE);
  expect(notChecked).toMatchObject([
    { what: "what `shop/k8s` would do if it were applied", reason: expect.stringContaining(reason) },
  ]);
});

describe.each(["minikube image load web", "kind load docker-image web", "kubectl config use-context minikube"])(
  "a script that runs `%s`",
  (line) => {
    const local = { ...FOLDER, "go.sh": script(line, "kubectl apply -f shop/k8s") };

    test("leaves the guess standing", async () => {
      const report = await reviewOf(local, NEW_IMAGE);
      expect([report.conclusion, guessesIn(report), report.unread]).toEqual(["neutral", ["shop/k8s"], []]);
    });

    test.each([
      ["another tool", { "ship.sh": script("kapp deploy -a shop -f shop/k8s") }],
      ["an unknown tool", { "rollout.sh": script("shipit shop/k8s") }],
      ["another cluster", { "go.sh": script(line, "aws eks update-kubeconfig", "kubectl replace -f shop/k8s") }],
    ])("does not speak for %s", async (_, more) => {
      expect((await reviewOf({ ...local, ...more }, NEW_IMAGE)).unreadPaths).toEqual(["shop/k8s/web.yaml"]);
    });
  },
);

describe("a script that does not apply the manifests", () => {
  test.each([
    "kubectl delete -Rf shop/k8s",
    "kubectl create namespace live; kubectl scale -f shop/k8s/web.yaml --replicas 0",
    "kubectl create secret generic shop",
    "helm uninstall shop",
  ])("leaves the guess standing: %s", async (line) => {
    const report = await reviewOf({ ...FOLDER, "go.sh": script(line) }, NEW_IMAGE);
    expect([report.conclusion, guessesIn(report), report.unread]).toEqual(["neutral", ["shop/k8s"], []]);
  });

  test.each([
    ["go.sh", "kubectl delete -f shop/k8s; kubectl create -f shop/k8s"],
    ["go.sh", "kubectl patch deployment web --patch-file shop/k8s/web.yaml"],
    ["go.sh", 'kubectl patch deployment web -p "$(cat shop/k8s/web.yaml)"'],
    ["go.sh", "kubectl create -f shop"],
    ["deploy.sh", "kubectl delete job old\nshipit shop/k8s"],
  ])("is not %s with: %s", async (path, line) => {
    const files = { ...FOLDER, "down.sh": script("kubectl delete -f shop/k8s"), [path]: script(line) };
    const { unread } = await reviewOf(files, NEW_IMAGE);
    expect(unread).toMatchObject([{ reason: expect.stringContaining(`\`${path}\` deploys this`) }]);
  });

  test("is itself unread when it changes", async () => {
    const deleting = (name) => ({ "down.sh": script(`kubectl delete pvc ${name}`) });
    const { unread } = await reviewOf(deleting("old"), deleting("data"));
    expect(unread).toMatchObject([
      { reason: "`down.sh` changes or deletes objects with kubectl, which is not followed" },
    ]);
  });
});

test("a manifest that its kustomization forgets is said to be left out", async () => {
  const base = {
    ...FOLDER,
    "shop/k8s/kustomization.yaml": kustomization({ resources: ["claim.yaml"] }),
    "apps/shop.yaml": documents(application("shop", { path: "shop/k8s" })),
  };
  const { conclusion, unread } = await reviewOf(base, NEW_IMAGE);
  expect(conclusion).toBe("neutral");
  expect(unread).toMatchObject([
    { reason: "it lies in the folder of `shop`, which leaves it out", advice: expect.stringContaining("`resources`") },
  ]);
  const deleted = await reviewOf(base, { "shop/k8s/web.yaml": null });
  expect(deleted.unread).toMatchObject([{ settleWith: "unrelated: [shop/k8s/web.yaml]" }]);
  const { "apps/shop.yaml": _, ...byHand } = base;
  expect((await reviewOf(byHand, NEW_IMAGE)).unread).toMatchObject([
    { reason: "it lies in the folder of `shop/k8s/kustomization.yaml`, which leaves it out" },
  ]);
});

test("a HelmRelease does not deploy the folder that has its chart's name", async () => {
  const sourceRef = { kind: "HelmRepository", name: "elsewhere" };
  const base = {
    "apps/redis/release.yaml": documents(helmRelease("redis", { chart: { spec: { chart: "redis", sourceRef } } })),
    "apps/redis/web.yaml": web("web:1"),
    "apps/redis/kustomization.yaml": kustomization({ resources: ["release.yaml", "web.yaml"] }),
  };
  const report = await reviewOf(base, { "apps/redis/web.yaml": web("web:2") });
  expect(report.unread).toEqual([]);
  expect(guessesIn(report)).toEqual(["apps/redis"]);
});

describe("Argo's other projects", () => {
  const argo = (kind, spec) => documents({ apiVersion: "argoproj.io/v1alpha1", kind, metadata: { name: "web" }, spec });

  test("a Rollout is guessed like any manifest", async () => {
    const rollout = (replicas) => ({ "shop/k8s/web.yaml": argo("Rollout", { replicas }) });
    const report = await reviewOf(rollout(1), rollout(2));
    expect(report.unread).toEqual([]);
    expect(guessesIn(report)).toEqual(["shop/k8s"]);
  });

  test("what a workflow names stays unread", async () => {
    const base = { ...FOLDER, "ci/ship.yaml": argo("WorkflowTemplate", { arguments: { path: "shop/k8s" } }) };
    const { unread } = await reviewOf(base, NEW_IMAGE);
    expect(unread).toMatchObject([{ path: "shop/k8s/web.yaml", reason: expect.stringContaining("Argo Workflows") }]);
  });
});

test("the comment says which of the releases are guessed", async () => {
  const at = (image) => Object.fromEntries(["a", "b", "c"].map((name) => [`${name}/web.yaml`, web(image, { name })]));
  const commentWith = async (command) => {
    const report = await check({ ...at("web:1"), "go.sh": script(command) }, at("web:2"));
    return report.as("markdown");
  };
  expect(await commentWith("kubectl apply -f a")).toContain("b and c are guessed to be applied");
  expect(await commentWith("kubectl apply -f a; kubectl apply -f b")).toContain("c is guessed to be applied");
});

test.each([
  [{ replica: 2 }, ["warning upgrade-fails web"], []],
  [{ $patch: "replace" }, [], ["shop/k8s/web.yaml"]],
  [{ replica: 2, replicas: "COUNT" }, [], ["shop/k8s/web.yaml"]],
])("a new manifest with %j gives %j", async (spec, introduced, unreadPaths) => {
  const report = await reviewOf({ "README.md": "" }, { "shop/k8s/web.yaml": web("web:1", { spec }) });
  expect(report).toMatchObject({ introduced, unreadPaths });
});
