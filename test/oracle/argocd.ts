// Starts Argo CD's controllers, and tells when they are done with a commit.
import { symlinkSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { freePort } from "../../scripts/free-port.ts";
import { ensureRedis, pinnedHelm, pinnedKustomize } from "../../scripts/tools.ts";
import { temporaryFolder } from "../support/repository.ts";
import { titleOf } from "./kinds.ts";

const REFRESH = {
  Application: ["argocd.argoproj.io/refresh", "normal"],
  ApplicationSet: ["argocd.argoproj.io/application-set-refresh", "true"],
};

const own = (apiVersion, kind, name, fields) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: "argocd", labels: { "app.kubernetes.io/part-of": "argocd" } },
  ...fields,
});

const INSTALLATION = [
  { apiVersion: "v1", kind: "Namespace", metadata: { name: "argocd" } },
  own("v1", "ConfigMap", "argocd-cm", { data: { "kustomize.buildOptions": "--enable-helm" } }),
  own("v1", "Secret", "argocd-secret", { stringData: { "server.secretkey": "unused" } }),
  own("argoproj.io/v1alpha1", "AppProject", "default", {
    spec: {
      sourceRepos: ["*"],
      destinations: [{ server: "*", namespace: "*" }],
      clusterResourceWhitelist: [{ group: "*", kind: "*" }],
    },
  }),
];

async function environment(setting) {
  const folder = temporaryFolder();
  symlinkSync(await pinnedHelm(4), join(folder, "helm"));
  symlinkSync(await pinnedKustomize(), join(folder, "kustomize"));
  symlinkSync(resolve(setting("ARGOCD_VERIFY_SCRIPT")), join(folder, "git-verify-wrapper.sh"));
  return {
    PATH: folder + delimiter + process.env.PATH,
    ARGOCD_FAKE_IN_CLUSTER: "true",
    ARGOCD_GPG_ENABLED: "false",
    ARGOCD_ASK_PASS_SOCK: join(folder, "ask-pass"),
    ARGOCD_APP_CONF_PATH: temporaryFolder(),
    ARGOCD_TLS_DATA_PATH: temporaryFolder(),
    ARGOCD_SSH_DATA_PATH: temporaryFolder(),
    ARGOCD_PLUGINSOCKFILEPATH: temporaryFolder(),
  };
}

async function start({ cluster, run, setting, installCrds }) {
  const crds = ["application", "applicationset", "appproject"];
  await installCrds(crds.map((name) => join(setting("ARGOCD_CRDS"), `${name}-crd.yaml`)));
  for (const object of INSTALLATION) await cluster.apply(object);
  const [redisPort, repoPort] = [await freePort(), await freePort()];
  run("redis", await ensureRedis(), ["--bind", "127.0.0.1", "--port", `${redisPort}`, "--save", ""]);
  const env = await environment(setting);
  const component = (name, flags) =>
    run(name, setting("ARGOCD_BIN"), flags.split(" "), { ...env, ARGOCD_BINARY_NAME: `argocd-${name}` });
  const redis = `--redis=127.0.0.1:${redisPort}`;
  const client = "--namespace=argocd --repo-server-plaintext --repo-server-timeout-seconds=300";
  const addresses = `--address=127.0.0.1 --port=${repoPort} --metrics-address=127.0.0.1`;
  component("repo-server", `${redis} ${addresses} --disable-tls --client-ca-path=`);
  component("application-controller", `${redis} ${client} --repo-server=127.0.0.1:${repoPort} --app-resync=86400`);
  component(
    "applicationset-controller",
    `${client} --argocd-repo-server=127.0.0.1:${repoPort} --metrics-addr=0 --probe-addr=0 --webhook-addr=127.0.0.1:0`,
  );
}

function errorsOf({ status: { conditions = [], operationState } = {} }) {
  const stated = conditions.filter(({ type, status }) => /Error/.test(type) && status !== "False");
  // An automated sync is tried six times over minutes. Two failures are taken for all of them.
  const hasFailed = /Failed|Error/.test(operationState?.phase) || operationState?.retryCount >= 2;
  const isFailure = hasFailed && operationState.phase !== "Succeeded";
  return [...stated, ...(isFailure ? [operationState] : [])].map(({ message }) => message);
}

function isDone(object) {
  const hasErrors = errorsOf(object).length > 0;
  const isRefreshing = REFRESH[object.kind][0] in (object.metadata.annotations ?? {});
  // A set that fails keeps its annotation.
  if (object.kind === "ApplicationSet") return hasErrors || !isRefreshing;
  const isSyncing = object.operation || object.status?.operationState?.phase === "Running";
  return !isRefreshing && (hasErrors || !isSyncing);
}

/** Refreshes one object after another, as a webhook would. Parents are older, and so come first. */
async function advance(cluster, objects, asked) {
  for (const object of objects.filter(({ kind }) => kind in REFRESH)) {
    const { uid, resourceVersion } = object.metadata;
    if (!asked.has(uid)) {
      asked.set(uid, resourceVersion);
      await cluster.merge(object, { metadata: { annotations: Object.fromEntries([REFRESH[object.kind]]) } });
    }
    if (asked.get(uid) === resourceVersion || !isDone(object)) return object;
  }
  return undefined;
}

function outcomeOf(objects) {
  const definitions = objects.filter(({ kind }) => kind in REFRESH);
  const errors = definitions.flatMap((object) => errorsOf(object).map((error) => `${titleOf(object)}: ${error}`));
  if (errors.length === 0) return { outcome: "succeeds", errors };
  return { outcome: errors.every((error) => error.includes("Skipping sync")) ? "skipped" : "fails", errors };
}

export const argocd = { start, advance, outcomeOf };
