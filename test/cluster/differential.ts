import { rmSync } from "node:fs";
import { join } from "node:path";
import { parseOperatorSettings } from "../../src/config/operator.ts";
import { indexById } from "../../src/kube/object.ts";
import { HELM } from "../../src/model/deployers/helm.ts";
import { LAST_APPLIED } from "../../src/model/deployers/kubectl.ts";
import { newRelease } from "../../src/model/release.ts";
import { Upgrades } from "../../src/pipeline/upgrades.ts";
import { lastAppliedTo } from "../../src/sources/cluster/applied.ts";
import { schemaRefusals } from "../../src/upgrade/custom-schema.ts";
import { Predictor } from "../../src/upgrade/predict.ts";
import { CHART, chart, configMap, flattenAll, manifest, read } from "../support/objects.ts";
import { cli, Repository, temporaryFolder, writeTree } from "../support/repository.ts";
import { api, helm, kubectl, newNamespace, pathOf, WIDGETS } from "./cluster.ts";
import { generate } from "./generator.ts";
import { withExtras } from "./generator-extras.ts";

/** What the server picks at random when it first needs one. */
const ALLOCATED =
  /\.(clusterIPs?(\[\d\])?|ipFamil\w+(\[\d\])?|nodePort|template\.generation|[\w./]*controller-uid|[\w./]*job-name)$/;
const ANCHOR = configMap({ A: "1" }, "anchor");

async function existing(objects, namespace) {
  const answers = await Promise.all(objects.map((object) => api("GET", pathOf(object, namespace))));
  return answers.filter(({ status }) => status === 200).map(({ body }) => body);
}

const liveObjects = async (objects, namespace) => read(await existing(objects, namespace), "deployed", namespace);

async function editByHand({ first, edits, fate }, namespace) {
  const path = pathOf(first, namespace);
  if (fate === "new, but exists")
    await api("POST", `${path.replace(/\/[^/]+$/, "")}?fieldManager=kubectl-create`, first);
  for (const edit of edits) {
    const { status, body } = await api("GET", path);
    if (status !== 200) return;
    edit.apply(body);
    await api("PUT", `${path}?fieldManager=kubectl-edit`, body);
  }
  // By default a Job would wait for a garbage collector, and none runs here.
  if (fate === "deleted by hand") await api("DELETE", `${path}?propagationPolicy=Background`);
}

function missesOf(upgrade, refusals, sides) {
  const misses = [];
  if (upgrade.failed !== refusals.length > 0)
    misses.push(upgrade.failed ? `fails: ${upgrade.stderr.slice(-400)}` : `succeeds, not: ${refusals[0].detail}`);
  const [before, actual, predicted] = [sides.live, sides.actual, sides.predicted].map(flattenAll);
  for (const path of upgrade.failed ? [] : new Set([...Object.keys(actual), ...Object.keys(predicted)])) {
    const isNewlyAllocated =
      ALLOCATED.test(path) &&
      predicted[path] === undefined &&
      actual[path] !== undefined &&
      (before[path] !== actual[path] || !(path in before));
    if (actual[path] !== predicted[path] && !isNewlyAllocated && !path.endsWith(LAST_APPLIED))
      misses.push(`${path} is ${actual[path]}, predicted ${predicted[path]}`);
  }
  return misses;
}

function resultOf(title, upgrade, misses, objects) {
  const story = objects.map(({ edits, ...rest }) =>
    JSON.stringify({ ...rest, edits: edits.map(({ label }) => label) }),
  );
  return {
    failed: upgrade.failed,
    miss: misses.length > 0 ? [title, ...misses, ...story].join("\n") : undefined,
  };
}

/** Runs the gate on the chart, and gives the way to ask `verify` afterwards. */
async function gated(objects, namespace, { apply, upgrade }) {
  const { folder: cwd } = new Repository(chart(objects));
  const file = join(temporaryFolder(), "prediction.json");
  const release = [
    "--chart",
    "chart",
    "--release",
    "web",
    "-n",
    namespace,
    "--kube-context",
    "admin",
    "--apply",
    apply,
  ];
  await cli(["gate", ...release, "--save", file], { cwd, env: { HELM_BIN: process.env[`HELM${upgrade}_BIN`] } });
  return async () => {
    const { status, stdout, stderr } = await cli(["verify", "--prediction", file]);
    return status === 0 ? [] : [`verify exits with ${status}: ${stdout}${stderr}`];
  };
}

/** Installs, edits by hand, predicts, upgrades for real and compares. Undefined if the first chart does not install. */
export async function runCase(seed, { isPlain = false, verifies = false } = {}) {
  const { mode, objects } = isPlain ? generate(seed) : withExtras(generate(seed), seed);
  const stored = [ANCHOR, ...objects.filter(({ fate }) => !fate?.startsWith("new")).map(({ first }) => first)];
  const kept = objects.filter(({ fate }) => fate !== "dropped");
  const proposed = [ANCHOR, ...kept.flatMap(({ second, isRepeated }) => (isRepeated ? [second, second] : [second]))];
  const all = [ANCHOR, ...objects.map(({ first }) => first)];
  const [namespace, folder] = [await newNamespace(), temporaryFolder()];
  const deploy = (major, verb, list, flags = []) => {
    writeTree(folder, { "Chart.yaml": CHART, "templates/all.yaml": manifest(list) });
    return helm(major, [verb, "web", folder, "-n", namespace, ...flags], { reject: false });
  };
  try {
    if ((await deploy(mode.install, "install", stored)).failed) return undefined;
    for (const object of objects) await editByHand(object, namespace);
    const live = await liveObjects(all, namespace);
    const release = { name: "web", namespace };
    const deployed = {
      release,
      deployer: "helm",
      apply: mode.apply,
      helm: mode.upgrade,
      stored: indexById(read(stored, "deployed", namespace).filter((it) => !HELM.isHook(it))),
      checkSchema: schemaRefusals,
      live: indexById([...live, ...read([WIDGETS])]),
    };
    const rendered = read(proposed, "repository", namespace);
    const hooks = rendered.filter(HELM.isHook);
    const ordinary = rendered.filter((it) => !hooks.includes(it));
    const { after, refusals } = new Predictor(deployed).predict(ordinary, { hooks });
    const verify = verifies && refusals.length === 0 && (await gated(proposed, namespace, mode));
    const upgrade = await deploy(mode.upgrade, "upgrade", proposed, mode.flags);

    // Of a hook, only whether it stops the upgrade is predicted.
    const isPredicted = ({ id, defines }) => !defines && !indexById(hooks).has(id);
    const actual = (await liveObjects(all, namespace)).filter(isPredicted);
    const misses = missesOf(upgrade, refusals, { live, actual, predicted: [...after.values()].filter(isPredicted) });
    if (verify && misses.length === 0) misses.push(...(await verify()));
    return resultOf(`seed ${seed}, ${mode.name}`, upgrade, misses, objects);
  } finally {
    await Promise.all(all.map((object) => api("DELETE", pathOf(object, namespace))));
    rmSync(folder, { recursive: true });
  }
}

const KUBECTL_FLAGS = { client: [], server: ["--server-side"], "server-force": ["--server-side", "--force-conflicts"] };
const KUBECTL_MODES = ["client", "server", "client", "server-force"];

/** The same under `kubectl apply`, where the stored side is read from the live objects. */
export async function runKubectlCase(seed) {
  const { objects } = generate(seed);
  const apply = KUBECTL_MODES[seed % KUBECTL_MODES.length];
  const stored = [ANCHOR, ...objects.filter(({ fate }) => !fate?.startsWith("new")).map(({ first }) => first)];
  const proposed = [ANCHOR, ...objects.filter(({ fate }) => fate !== "dropped").map(({ second }) => second)];
  const all = [ANCHOR, ...objects.map(({ first }) => first)];
  const namespace = await newNamespace();
  const deploy = (list) =>
    kubectl(["apply", "-n", namespace, "-f", "-", ...KUBECTL_FLAGS[apply]], { input: manifest(list), reject: false });
  try {
    if ((await deploy(stored)).failed) return undefined;
    for (const object of objects) await editByHand(object, namespace);
    const release = newRelease({
      id: { name: "web", namespace },
      source: { definition: { lineage: [] }, chart: { kind: "none" } },
      policy: { deployer: "kubectl", apply },
    });
    const raw = await existing(all, namespace);
    const { limits } = parseOperatorSettings("{}", "settings");
    const live = read(raw, "deployed", namespace);
    const state = {
      source: "file",
      stored: { objects: raw.flatMap((it) => lastAppliedTo(it, release, limits) ?? []), hooks: [] },
      live: { objects: [...live, ...read([WIDGETS])], absent: "all" },
    };
    const renders = read(proposed, "repository", namespace);
    const upgrades = await Upgrades.start({ release, state, renders, comparesLiveSecrets: true }, []);
    const { after, refusals } = upgrades.to({ objects: renders, hooks: [], uncertain: new Set() }, { intent: [] });
    const upgrade = await deploy(proposed);
    const predicted = [...after.values()].filter(({ defines }) => !defines);
    const misses = missesOf(upgrade, refusals, { live, predicted, actual: await liveObjects(all, namespace) });
    return resultOf(`seed ${seed}, kubectl ${apply}`, upgrade, misses, objects);
  } finally {
    await Promise.all(all.map((object) => api("DELETE", pathOf(object, namespace))));
  }
}
