// The App's own `verify`. A deploy may carry several merges, so the prediction is made anew for the commit that was
// deployed, from what the pull request's review took to be supplied, and with the deletions that it foretold.

import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { GivenValues } from "../gate/given.ts";
import type { SavedPrediction } from "../gate/prediction-file.ts";
import { predictionOf } from "../gate/save.ts";
import { fingerprint } from "../kube/json.ts";
import { idOf } from "../kube/object.ts";
import type { AwaitedDeploy, DeployResult } from "../model/awaited-deploy.ts";
import type { Release } from "../model/release.ts";
import { releaseKey } from "../model/release.ts";
import type { MergedCommit, Tip } from "../pipeline/merged-commits.ts";
import { closestOf, historyPathsOf, mergedCommits } from "../pipeline/merged-commits.ts";
import type { PredictedRelease } from "../pipeline/prepare.ts";
import { prepareRelease, throwFaults } from "../pipeline/prepare.ts";
import { problemFrom } from "../pipeline/problems.ts";
import type { Run } from "../pipeline/run.ts";
import type { Catalog, ReleaseAt } from "../releases/catalog.ts";
import { baseCatalogAt } from "../releases/catalog.ts";
import { chartFetcher } from "../releases/outside.ts";
import { InputError } from "../sources/errors.ts";
import { secondOf } from "../sources/state.ts";
import { count, sentences } from "../text/phrases.ts";
import type { Standing } from "./progress.ts";
import { standingOf } from "./progress.ts";
import type { Verification } from "./verification.ts";
import { describeDifference } from "./verification.ts";
import { verify } from "./verify.ts";

export interface Merge {
  commit: string;
  /** As an ISO time. */
  mergedAt: string;
  /** Fetches the newest commit of the branch that it went into. */
  tip(): Promise<string>;
}

/** The states of releases that were found not to hold a merge. Until they change, git need not be asked again. */
const without = new LRUCache<string, true>({ max: 20_000 });

const isAfter = ({ since }: Standing, { mergedAt }: Merge): boolean => secondOf(since) >= secondOf(mergedAt);

/** Changes with each deploy. It is never shown. */
function stampOf({ progress, since, stored }: Standing): string {
  const objects = stored?.latest ? [] : (stored?.objects ?? []).map(({ body }) => body);
  const parts = [progress, since, stored?.latest?.revision, fingerprint(objects)];
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex");
}

async function predictAt(
  run: Run,
  policy: Catalog,
  side: ReleaseAt,
  awaited: AwaitedDeploy,
): Promise<PredictedRelease> {
  const { source } = side.release;
  const declared = new Set(source.supplied.map(({ path }) => path.join()));
  const inferred = awaited.supplied.filter((path) => !declared.has(path.join())).map((path) => ({ path }));
  // What is stored by now came from the deploy itself, so Helm cannot be taken to have reused it.
  const options = { ...source.options, resetsValues: source.options.reuses === "nothing" };
  const release: Release = {
    ...side.release,
    source: { ...source, options, supplied: [...source.supplied, ...inferred] },
    policy: { ...side.release.policy, stored: { kind: "cluster", name: awaited.context ?? "" } },
  };
  const fetchChart = chartFetcher(run, policy);
  const prepared = await prepareRelease(run, { purpose: "audit", head: { ...side, release }, policy, fetchChart });
  throwFaults(prepared);
  if (prepared.outcome === "predicted") return prepared;
  throw new InputError(prepared.unchecked.map(({ reason }) => reason).join("; "));
}

/** Undefined where what is deployed comes from before the merge. */
async function carrierOf(
  run: Run,
  tip: Tip,
  merge: Merge,
  isDeployedSince: boolean,
): Promise<MergedCommit | undefined> {
  const commits = await mergedCommits(run, tip);
  const paths = historyPathsOf(tip.side.release);
  const [own] = await run.git.changesTo({ commit: merge.commit, paths, most: 1, since: 0 });
  const position = commits.findIndex(({ commit }) => commit === own?.commit);
  // The list may end ahead of the merge, and then all of it holds that.
  const earlier = position < 0 ? [] : commits.slice(position + 1);
  const closest = closestOf(commits);
  if (!closest || earlier.includes(closest)) return undefined;
  const isCloserThanEarlier = earlier.length > 0 && earlier.every(({ distance }) => distance > closest.distance);
  return isDeployedSince || closest.distance === 0 || isCloserThanEarlier ? closest : undefined;
}

function predictionFrom(predicted: PredictedRelease, { deleted }: AwaitedDeploy): SavedPrediction {
  const outcome = { ...predicted, manifest: predicted.manifests.head };
  const prediction = predictionOf([outcome], { errors: [], notChecked: predicted.unchecked }, new GivenValues([]));
  // A later merge may have brought one back.
  const stillGone = deleted.filter((ref) => !predicted.scenario.after.has(idOf(ref)));
  const releases = prediction.releases.map(({ afterRevision, changesOnlyHidden, ...release }) => {
    const known = new Set(release.objects.map(idOf));
    const more = stillGone.filter((ref) => !known.has(idOf(ref))).map((ref) => ({ ...ref, fate: "deleted" as const }));
    return { ...release, objects: [...release.objects, ...more] };
  });
  return { ...prediction, releases };
}

function resultOf({ differences, errors, notChecked }: Verification): DeployResult | undefined {
  if (errors.some(({ passing }) => passing)) return undefined;
  const [first, ...others] = differences;
  const more =
    others.length > 0 && `There ${others.length > 1 ? "are" : "is"} ${count(others.length, "more difference")}.`;
  if (first) return { state: "differs", text: sentences(describeDifference(first), more) };
  const doubt = errors[0]?.message ?? notChecked.find(({ rulesOutSuccess }) => rulesOutSuccess)?.reason;
  return doubt ? { state: "cannot-tell", text: doubt } : { state: "as-predicted", text: "" };
}

async function verifyCarrier(
  whole: Run,
  merge: Merge,
  awaited: AwaitedDeploy,
  standing: Standing,
): Promise<DeployResult | "not carried" | undefined> {
  const catalog = await baseCatalogAt(whole, await merge.tip());
  if (catalog.fault) throw catalog.fault;
  const release = catalog.releases.get(releaseKey({ id: awaited }));
  if (!release) throw new InputError("the base branch no longer has this release");
  // Any other value than the review knew of is a difference.
  const run = { ...whole, deploy: { givenPaths: [], isWholeCommand: true } };
  const side = { release, tree: catalog.tree };
  const newest = await predictAt(run, catalog, side, awaited);
  const { stored } = newest.state;
  const tip = stored && { side, output: newest.head, stored, context: newest.context };
  const carrier = tip && (await carrierOf(run, tip, merge, isAfter(standing, merge)));
  if (!carrier) return "not carried";
  const predicted = carrier.side === side ? newest : await predictAt(run, catalog, carrier.side, awaited);
  const verifier = { engine: run.engine, cluster: () => run.cluster(awaited.context ?? ""), waitSeconds: 0 };
  return resultOf(await verify(verifier, predictionFrom(predicted, awaited)));
}

/** A fault that may pass leaves the deploy awaited, and so does any where nothing shows that there was a deploy. */
function resultOfFault(error: unknown, { since }: Standing): DeployResult | "not carried" | undefined {
  const { message, passing } = problemFrom(error);
  if (passing) return undefined;
  return since === undefined ? "not carried" : { state: "cannot-tell", text: message };
}

/** Undefined while no deploy has carried the merge. Throws where the cluster cannot be read. */
export async function resultOfMerge(run: Run, merge: Merge, awaited: AwaitedDeploy): Promise<DeployResult | undefined> {
  const cluster = await run.cluster(awaited.context ?? "");
  const look = (): Promise<Standing> =>
    standingOf(run.engine, cluster, awaited, [...awaited.applied, ...awaited.deleted]);
  const standing = await look();
  const { progress, since } = standing;
  if (progress === "pending" || progress === "not deployed") return undefined;
  if (since !== undefined && !isAfter(standing, merge)) return undefined;
  if (progress !== "done") return { state: "failed", text: progress === "failed" ? "" : "It was rolled back." };

  const stamp = stampOf(standing);
  const key = [merge.commit, awaited.context, releaseKey({ id: awaited }), stamp].join(" ");
  if (without.has(key)) return undefined;
  const result = await verifyCarrier(run, merge, awaited, standing).catch((error: unknown) =>
    resultOfFault(error, standing),
  );
  // Another deploy came in between, so the parts that were read may not belong together.
  if (stampOf(await look()) !== stamp) return undefined;
  if (result !== "not carried") return result;
  without.set(key, true);
  return undefined;
}
