import { setTimeout as sleep } from "node:timers/promises";
import { parseAllDocuments } from "yaml";
import { Repository } from "../support/repository.ts";
import { type Case, CHARTS, ORIGIN, type Recording, withAddress } from "./case.ts";
import { DEPLOYERS } from "./installation.ts";
import { isDefinition, isHelmRecord, titleOf } from "./kinds.ts";
import { serveCharts, serveGit } from "./servers.ts";

const POLL_MS = 300;
/** Counted in polls, which stretch when the machine is busy. */
const QUIET_POLLS = 8;
/** A controller may report a failure and still go on, as Flux does to roll back. */
const QUIET_POLLS_AFTER_FAILURE = 25;
const PATIENCE_MS = 900_000;

/** A generated case has its name in all of its namespaces and names, so it can run beside any other. */
export const generatedNameIn = (text) => /\b(flux|argocd)-\d+\b/.exec(text)?.[0];

function isInstalled({ kind, metadata: { name, namespace, labels } }) {
  if (kind === "CustomResourceDefinition") return /\.(fluxcd|argoproj)\.io$/.test(name);
  const isOfArgo = labels?.["app.kubernetes.io/part-of"] === "argocd";
  return isOfArgo || labels?.["kubernetes.io/bootstrapping"] || /^(kube-|default$)/.test(namespace ?? name);
}

function objectsOf(cluster, { name, namespaces }) {
  return cluster.objects.filter((object) => {
    const { kind, metadata } = object;
    if (isInstalled(object)) return false;
    if (kind === "Namespace") return namespaces.includes(metadata.name);
    return generatedNameIn(`${metadata.namespace}/${metadata.name}`) === generatedNameIn(name);
  });
}

/** Waits until the deployer has seen the last commit, and nothing has changed for a while. */
async function settle(cluster, example) {
  const { advance, outcomeOf } = DEPLOYERS[example.deployer];
  const asked = new Map();
  const deadline = Date.now() + PATIENCE_MS;
  let last = { state: "", polls: 0 };
  for (;;) {
    const objects = objectsOf(cluster, example);
    const busy = objects.find(({ metadata }) => metadata.deletionTimestamp) ?? (await advance(cluster, objects, asked));
    const result = outcomeOf(objects);
    const versions = objects.map((it) => [it.metadata.uid, isDefinition(it) ? it.spec : it.metadata.resourceVersion]);
    const state = JSON.stringify([versions, result.outcome]);
    if (busy || state !== last.state || !objects.some(isDefinition)) last = { state, polls: 0 };
    if (last.polls++ > (result.outcome === "fails" ? QUIET_POLLS_AFTER_FAILURE : QUIET_POLLS)) return result;
    if (Date.now() > deadline)
      throw new Error(`never at rest: ${busy && titleOf(busy)} ${JSON.stringify(busy?.status)}`);
    await sleep(POLL_MS);
  }
}

async function applyAll(cluster, texts) {
  for (const document of texts.flatMap((text) => parseAllDocuments(text ?? ""))) await cluster.apply(document.toJS());
}

/** Definitions go first and without their finalizers, so that nothing is put back or uninstalled. */
async function clear(cluster, example) {
  const left = () => objectsOf(cluster, example).filter(({ kind }) => kind !== "Namespace");
  while (left().length > 0) {
    const definitions = left().filter(isDefinition);
    for (const object of definitions) await cluster.merge(object, { metadata: { finalizers: null } });
    for (const object of definitions.length > 0 ? definitions : left()) await cluster.remove(object);
    await sleep(POLL_MS);
  }
}

/** What no review reads is left out. */
function asLive(object) {
  if (!isDefinition(object) && !isHelmRecord(object)) return object;
  const { managedFields, ...metadata } = object.metadata;
  return { ...object, metadata };
}

function asDeployed({ status, metadata: { managedFields, ...metadata }, ...rest }) {
  return { ...rest, metadata };
}

async function deploy(cluster, example, repository) {
  const { namespaces, setup, applied, tags = {}, base, byHand = [], head } = example;
  const push = (files) => {
    repository.commit(files);
    return applyAll(
      cluster,
      applied.map((path) => files[path]),
    );
  };
  for (const name of namespaces) await cluster.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
  for (const [tag, files] of Object.entries(tags)) repository.git("tag", tag, repository.commit(files));
  await push(base);
  await applyAll(cluster, [setup]);
  const first = await settle(cluster, example);
  if (first.outcome !== "succeeds") throw new Error(`base does not deploy: ${first.errors.join("; ")}`);
  for (const patch of byHand) await cluster.editByHand(patch);
  if (byHand.length > 0) await sleep(QUIET_POLLS * POLL_MS);
  const before = objectsOf(cluster, example).map(asLive);
  await push(head);
  const result = await settle(cluster, example);
  const after = objectsOf(cluster, example).filter((object) => !isDefinition(object) && !isHelmRecord(object));
  return { ...result, before, after: after.map(asDeployed) };
}

export async function recordCase(cluster, example: Case): Promise<Recording> {
  const repository = new Repository({});
  const git = await serveGit(repository.folder);
  const charts = await serveCharts(example.charts);
  try {
    const served = withAddress(withAddress(example, ORIGIN, git.url), CHARTS, charts.url);
    const result = await deploy(cluster, served, repository);
    return { ...example, ...withAddress(withAddress(result, git.url, ORIGIN), charts.url, CHARTS) };
  } finally {
    await clear(cluster, example);
    git.close();
    charts.close();
  }
}
