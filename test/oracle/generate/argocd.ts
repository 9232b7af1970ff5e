// Seeded cases for Argo CD: a root Application, whose folder holds an Application or a set that makes one.
import { CHARTS, ORIGIN } from "../case.ts";
import { Choices } from "./choices.ts";
import { editShop, handEdits } from "./edits.ts";
import { changesBetween, chartFiles, documents, inFolder, newShop, object, plainFiles } from "./shop.ts";

const ROOT = "bootstrap/root.yaml";
const SYNC_OPTIONS = "argocd.argoproj.io/sync-options";
const server = "https://kubernetes.default.svc";

const definition = (kind, name, spec, metadata) =>
  object("argoproj.io/v1alpha1", kind, { name, namespace: "argocd", ...metadata }, { spec });
const inGit = (path) => ({ repoURL: ORIGIN, targetRevision: "main", path });
const chartOf = ({ shop, valuesBy }) => chartFiles(shop, valuesBy === "defaults" ? shop.values : undefined);

function parametersOf(values) {
  return Object.entries(values).flatMap(([group, settings]) =>
    Object.entries(settings).map(([key, value]) => ({ name: `${group}.${key}`, value: String(value) })),
  );
}

/** The Application's sources, and the files that they read. */
function chartSources(plan) {
  const { shop, valuesBy, isRemote, releaseName } = plan;
  const { values } = shop;
  const file = { "settings/prod.yaml": documents(values) };
  const parameters = parametersOf(values);
  const ways = {
    defaults: {},
    valuesObject: { helm: { valuesObject: values } },
    values: { helm: { values: documents(values) } },
    parameters: { helm: { parameters } },
    valueFiles: { helm: { valueFiles: ["../../settings/prod.yaml"] }, files: file },
    ref: { helm: { valueFiles: ["$values/settings/prod.yaml"] }, files: file },
    override: { files: { "charts/web/.argocd-source.yaml": documents({ helm: { parameters } }) } },
  };
  const { helm, files } = ways[valuesBy];
  const remote = { repoURL: CHARTS, chart: shop.chart.name, targetRevision: shop.chart.version };
  const source = { ...(isRemote ? remote : inGit("charts/web")), helm: releaseName ? { ...helm, releaseName } : helm };
  const beside = plan.hasKustomizationBeside && {
    "kustomization.yaml": documents({ configMapGenerator: [{ name: "beside", literals: ["a=b"] }] }),
  };
  return {
    spec: valuesBy === "ref" ? { sources: [source, { ...inGit(), ref: "values" }] } : { source },
    files: { ...files, ...(!isRemote && inFolder("charts/web", { ...chartOf(plan), ...beside })) },
  };
}

function plainSources({ shop, layout }) {
  const files = plainFiles(shop);
  const generator = { name: "generated", literals: [`mode=${shop.values.app.mode}`] };
  const listing = {
    resources: Object.keys(files),
    configMapGenerator: layout === "generator" ? [generator] : undefined,
  };
  const trees = { folder: files, recurse: inFolder("parts", files) };
  const tree = trees[layout] ?? { ...files, "kustomization.yaml": documents(listing) };
  return {
    spec: { source: { ...inGit("manifests"), directory: layout === "recurse" ? { recurse: true } : undefined } },
    files: inFolder("manifests", { ...tree, "README.md": "The shop.\n" }),
  };
}

function applicationOrSet({ shop: { name }, set, isDropped, isFinalized }, spec) {
  if (!set) {
    const finalizers = isFinalized ? ["resources-finalizer.argocd.argoproj.io"] : undefined;
    return !isDropped && definition("Application", `web-${name}`, spec, { finalizers });
  }
  const generators = [{ list: { elements: isDropped ? [] : [{ app: "web" }] } }];
  const template = { metadata: { name: `{{ .app }}-${name}` }, spec };
  return definition("ApplicationSet", `set-${name}`, { goTemplate: true, generators, syncPolicy: set, template });
}

function filesOf(plan) {
  const { shop, namespace, syncPolicy, ignoreDifferences } = plan;
  const { spec: sources, files } = plan.layout ? plainSources(plan) : chartSources(plan);
  const project = definition("AppProject", shop.name, {
    sourceRepos: ["*"],
    destinations: [{ server, namespace }],
    clusterResourceWhitelist: plan.isConfined ? undefined : [{ group: "*", kind: "*" }],
  });
  const root = definition("Application", `root-${shop.name}`, {
    project: "default",
    destination: { server, namespace: "argocd" },
    source: inGit("apps"),
    syncPolicy: { automated: { prune: true } },
  });
  const spec = { project: shop.name, destination: { server, namespace }, ...sources, syncPolicy, ignoreDifferences };
  return { [ROOT]: documents(root), "apps/web.yaml": documents(project, applicationOrSet(plan, spec)), ...files };
}

function planSource(plan, choices) {
  if (choices.maybe(40)) {
    plan.layout = choices.oneOf("plain objects", ["folder", "recurse", "kustomization", "generator"]);
    return;
  }
  plan.isRemote = choices.maybe(25, "chart repository");
  const ofGit = plan.isRemote ? [] : ["valueFiles", "override"];
  plan.valuesBy = choices.oneOf("values", ["defaults", "valuesObject", "values", "parameters", "ref", ...ofGit]);
  if (!plan.isConfined && choices.maybe(6, "crds/")) plan.shop.crdFields = ["size"];
}

function planMarks({ shop }, choices) {
  if (choices.maybe(20)) {
    const hook = choices.oneOf("hook", ["helm.sh/hook=pre-upgrade", "argocd.argoproj.io/hook=PostSync"]);
    shop.hook = Object.fromEntries([hook.split("=")]);
  }
  if (choices.maybe(35)) {
    const options = ["Prune=false", "Delete=false", "Force=true", "Replace=true", "Force=true,Replace=true"];
    const annotations = { [SYNC_OPTIONS]: choices.oneOf("mark", options) };
    for (const file of ["claim", "job", "deployment"]) shop.annotations[file] = annotations;
  } else if (choices.maybe(15)) {
    const mark = choices.oneOf("claim", ["helm.sh/resource-policy=keep", "helm.sh/hook=pre-install"]);
    shop.annotations.claim = Object.fromEntries([mark.split("=")]);
  }
}

function planSync(plan, choices) {
  const automated = { prune: !choices.maybe(20, "no prune") };
  if (choices.maybe(20, "selfHeal")) automated.selfHeal = true;
  if (choices.maybe(25, "allowEmpty")) automated.allowEmpty = true;
  const options = ["ServerSideApply=true", "ServerSideApply=true", "Replace=true", "ApplyOutOfSyncOnly=true"];
  const syncOptions = choices.maybe(40) ? [choices.oneOf("option", options)] : [];
  if (choices.maybe(10, "ignoreDifferences")) {
    plan.ignoreDifferences = [{ group: "apps", kind: "Deployment", jsonPointers: ["/spec/replicas"] }];
    if (choices.maybe(50, "respected")) syncOptions.push("RespectIgnoreDifferences=true");
  }
  plan.syncPolicy = { automated, syncOptions: syncOptions.length > 0 ? syncOptions : undefined };
  if (!choices.maybe(25, "a set")) {
    plan.isFinalized = choices.maybe(50, "finalizer");
    return;
  }
  plan.set = {
    applicationsSync: choices.oneOf("applicationsSync", [undefined, "sync", "create-only", "create-update"]),
    preserveResourcesOnDeletion: choices.maybe(25, "preserveResourcesOnDeletion"),
  };
}

function editDefinition(plan, choices) {
  const { shop, layout, isRemote } = plan;
  const set = (target, fields) => () => Object.assign(target, fields);
  choices.action("edit", {
    "drop the Application": set(plan, { isDropped: true }),
    "dollar in a value": set(shop.values.app, { mode: "fast$suffix" }),
    "rename the chart": !layout && set(shop.chart, { name: "site" }),
    releaseName: !layout && set(plan, { releaseName: "site" }),
    "kustomization beside the chart": !layout && !isRemote && set(plan, { hasKustomizationBeside: true }),
    "repeated key": !layout && set(shop, { repeatsKey: true }),
    "add a ClusterRole": set(shop, { hasRole: true }),
  })();
}

export function argocdCase(seed) {
  const name = `argocd-${seed}`;
  const choices = new Choices(name);
  const plan = { namespace: `shop-${name}`, shop: newShop(name, choices) };
  plan.isConfined = choices.maybe(30, "no cluster-scoped kinds");
  planSource(plan, choices);
  planMarks(plan, choices);
  planSync(plan, choices);
  // Self-heal would undo a hand edit at a time of its own.
  const byHand = plan.syncPolicy.automated.selfHeal ? undefined : handEdits(plan.namespace, choices);

  const next = structuredClone(plan);
  const editsDefinition = choices.maybe(30);
  if (editsDefinition) editDefinition(next, choices);
  if (!editsDefinition || choices.maybe(40)) editShop(next.shop, choices);
  if (plan.isRemote) next.shop.chart.version = "1.1.0";

  const base = filesOf(plan);
  return {
    name,
    about: choices.labels.join("; "),
    deployer: "argocd",
    namespaces: [plan.namespace],
    applied: [ROOT],
    charts: plan.isRemote ? [chartOf(plan), chartOf(next)] : undefined,
    base,
    byHand,
    head: changesBetween(base, filesOf(next)),
  };
}
