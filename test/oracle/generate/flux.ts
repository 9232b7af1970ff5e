// Seeded cases for Flux: a bootstrapped cluster, whose Kustomization `apps` holds a HelmRelease or plain objects.
import { CHARTS, ORIGIN } from "../case.ts";
import { Choices } from "./choices.ts";
import { editShop, handEdits } from "./edits.ts";
import { changesBetween, chartFiles, documents, inFolder, newShop, object, plainFiles } from "./shop.ts";

const SYNC = "clusters/prod/flux-system/gotk-sync.yaml";
const SOURCES = "source.toolkit.fluxcd.io/v1";
const MARK = "kustomize.toolkit.fluxcd.io";
const interval = "1h";

const ownSource = ({ system }) => ({ kind: "GitRepository", name: "flux-system", namespace: system });

function kustomization(plan, name, spec) {
  const all = { interval, prune: true, sourceRef: ownSource(plan), ...spec };
  return object(`${MARK}/v1`, "Kustomization", { name, namespace: plan.system }, { spec: all });
}

/** What each way of giving values adds to the HelmRelease, and to its folder. */
function valuesOf({ valuesBy, namespace, shop: { values } }) {
  const holder = (kind, fields) => object("v1", kind, { name: "values", namespace }, fields);
  const whole = { "values.yaml": documents(values) };
  const from = (kind, more) => [{ kind, name: "values", ...more }];
  const ways = {
    inline: { spec: { values } },
    ConfigMap: { spec: { valuesFrom: from("ConfigMap") }, holder: holder("ConfigMap", { data: whole }) },
    Secret: { spec: { valuesFrom: from("Secret") }, holder: holder("Secret", { stringData: whole }) },
    targetPath: {
      spec: {
        values: { ...values, storage: { enabled: true } },
        valuesFrom: from("ConfigMap", { valuesKey: "storage", targetPath: "storage.enabled" }),
      },
      holder: holder("ConfigMap", { data: { storage: String(values.storage.enabled) } }),
    },
    variables: { spec: { values: { ...values, storage: { enabled: variable("STORAGE") } } } },
  };
  return ways[valuesBy] ?? {};
}

const variable = (name) => `\${${name}}`;
const chartOf = ({ shop, valuesBy }) => chartFiles(shop, valuesBy === "defaults" ? shop.values : undefined);

function releaseFiles(plan) {
  const { namespace, shop, release, reconcileStrategy, isRemote } = plan;
  const { spec: values, holder } = valuesOf(plan);
  const repository = object(
    SOURCES,
    "HelmRepository",
    { name: "charts", namespace },
    { spec: { interval, url: CHARTS } },
  );
  const chart = isRemote
    ? { chart: shop.chart.name, version: shop.chart.version, sourceRef: { kind: "HelmRepository", name: "charts" } }
    : { chart: "./charts/web", reconcileStrategy, sourceRef: ownSource(plan) };
  const spec = { interval, chart: { spec: chart }, ...release, ...values };
  const helmRelease = object("helm.toolkit.fluxcd.io/v2", "HelmRelease", { name: "web", namespace }, { spec });
  return {
    "apps/web.yaml": documents(isRemote && repository, holder, !plan.dropsRelease && helmRelease),
    ...(!isRemote && inFolder("charts/web", chartOf(plan))),
  };
}

function objectFiles({ shop, namespace, apps, layout }) {
  const files = plainFiles(shop, apps.targetNamespace ? undefined : namespace);
  const generator = { name: "generated", namespace, literals: [`mode=${shop.values.app.mode}`] };
  const listing = {
    resources: Object.keys(files),
    configMapGenerator: layout === "generator" ? [generator] : undefined,
  };
  const index = layout === "folder" ? {} : { "kustomization.yaml": documents(listing) };
  return inFolder("apps", { ...files, ...index, "README.md": "The shop.\n" });
}

function filesOf(plan) {
  const { system, shop, apps } = plan;
  const spec = { interval, url: ORIGIN, ref: { branch: "main" } };
  const source = object(SOURCES, "GitRepository", { name: "flux-system", namespace: system }, { spec });
  const substitute = { STORAGE: String(shop.values.storage.enabled) };
  const postBuild = plan.valuesBy === "variables" ? { substitute } : undefined;
  const child = kustomization(plan, "apps", { path: "./apps", postBuild, ...apps });
  return {
    [SYNC]: documents(source, kustomization(plan, "flux-system", { path: "./clusters/prod" })),
    ...(!plan.dropsKustomization && { "clusters/prod/apps.yaml": documents(child) }),
    ...(plan.release ? releaseFiles(plan) : objectFiles(plan)),
  };
}

const postRenderer = (kustomize) => [{ kustomize }];

function planRelease(plan, choices) {
  const { shop } = plan;
  const upgrade = {};
  plan.release = { upgrade };
  plan.isRemote = choices.maybe(25, "chart repository");
  if (!plan.isRemote) plan.reconcileStrategy = choices.oneOf("reconcileStrategy", ["Revision", "ChartVersion"]);
  plan.valuesBy = choices.oneOf("values", ["inline", "defaults", "ConfigMap", "Secret", "targetPath", "variables"]);
  if (choices.maybe(15, "upgrade.force")) upgrade.force = true;
  if (choices.maybe(20, "client-side")) plan.release.install = { serverSideApply: false };
  if (choices.maybe(15, "driftDetection")) plan.release.driftDetection = { mode: "enabled" };
  if (choices.maybe(15, "keep")) shop.annotations.claim = { "helm.sh/resource-policy": "keep" };
  if (choices.maybe(20))
    shop.hook = { "helm.sh/hook": choices.oneOf("hook", ["pre-upgrade", "post-install,post-upgrade"]) };
  if (choices.maybe(10, "post-renderer"))
    plan.release.postRenderers = postRenderer({ images: [{ name: "web", newTag: "2.0.0" }] });
  if (choices.maybe(10, "crds/")) {
    shop.crdFields = ["size"];
    upgrade.crds = choices.oneOf("crds", [undefined, "Skip", "Create", "CreateReplace"]);
  }
  if (choices.maybe(10, "InPlaceUpdate")) upgrade.chartNameChangeStrategy = "InPlaceUpdate";
}

function planObjects(plan, choices) {
  const { shop, apps } = plan;
  plan.layout = choices.oneOf("plain objects", ["folder", "kustomization", "generator"]);
  if (choices.maybe(40, "targetNamespace")) apps.targetNamespace = plan.namespace;
  if (choices.maybe(25, "force")) apps.force = true;
  if (choices.maybe(20, "variables")) apps.postBuild = { substitute: { REGION: "eu" } };
  if (!choices.maybe(35)) return;
  const mark = choices.oneOf("mark", ["prune=disabled", "force=enabled", "ssa=IfNotPresent", "ssa=Merge"]);
  const [key, value] = mark.split("=");
  for (const file of ["claim", "job", "deployment"]) shop.annotations[file] = { [`${MARK}/${key}`]: value };
}

function editDefinition(plan, choices) {
  const { shop, release, apps } = plan;
  const dropClaim = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: data}\n$patch: delete\n";
  const patches = [{ target: { kind: "PersistentVolumeClaim" }, patch: dropClaim }];
  const set = (target, fields) => target && (() => Object.assign(target, fields));
  choices.action("edit", {
    suspend: set(release ?? apps, { suspend: true }),
    "drop the Kustomization": set(plan, { dropsKustomization: true }),
    "patch the claim away": release
      ? set(release, { postRenderers: postRenderer({ patches }) })
      : set(apps, { patches }),
    "undefined variable": set(shop.values.app, { mode: `in-${variable("ZONE")}` }),
    "drop the HelmRelease": release && set(plan, { dropsRelease: true }),
    "rename the chart": release && set(shop.chart, { name: "site" }),
    releaseName: set(release, { releaseName: "site" }),
    "version label": release && set(shop, { hasVersionLabel: true }),
    "repeated key": release && set(shop, { repeatsKey: true }),
    commonMetadata: set(release ?? apps, { commonMetadata: { labels: { team: "shop" } } }),
  })();
}

export function fluxCase(seed) {
  const name = `flux-${seed}`;
  const choices = new Choices(name);
  const plan = { namespace: `shop-${name}`, system: `system-${name}`, shop: newShop(name, choices), apps: {} };
  if (choices.maybe(20, "no prune")) plan.apps.prune = false;
  if (choices.maybe(60)) planRelease(plan, choices);
  else planObjects(plan, choices);
  // Drift detection would undo a hand edit at a time of its own.
  const byHand = plan.release?.driftDetection ? undefined : handEdits(plan.namespace, choices);

  const next = structuredClone(plan);
  const editsDefinition = choices.maybe(35);
  if (editsDefinition) editDefinition(next, choices);
  if (!editsDefinition || choices.maybe(40)) editShop(next.shop, choices);
  if (plan.isRemote || (plan.release && choices.maybe(70, "new version"))) next.shop.chart.version = "1.1.0";

  const base = filesOf(plan);
  return {
    name,
    about: choices.labels.join("; "),
    deployer: "flux",
    namespaces: [plan.system, plan.namespace],
    applied: [SYNC],
    charts: plan.isRemote ? [chartOf(plan), chartOf(next)] : undefined,
    base,
    byHand,
    head: changesBetween(base, filesOf(next)),
  };
}
