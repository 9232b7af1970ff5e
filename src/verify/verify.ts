// After the deploy: did what was predicted happen, and nothing else?

import { setTimeout as sleep } from "node:timers/promises";
import pMap from "p-map";
import type { SavedPrediction, SavedRelease } from "../gate/prediction-file.ts";
import { newMap } from "../kube/json.ts";
import type { KubeObject } from "../kube/object.ts";
import { toObject } from "../kube/object.ts";
import { PLAIN_UPGRADE } from "../model/options.ts";
import type { Release } from "../model/release.ts";
import { newRelease } from "../model/release.ts";
import { problemFrom, scopeOf } from "../pipeline/problems.ts";
import { readRecordOf } from "../pipeline/records.ts";
import { RELEASES_AT_ONCE } from "../pipeline/run.ts";
import type { Engine } from "../render/engine.ts";
import type { Cluster } from "../sources/cluster/cluster.ts";
import { InputError } from "../sources/errors.ts";
import type { StoredRelease } from "../sources/state.ts";
import { code, duration } from "../text/phrases.ts";
import { compareObjects } from "./objects.ts";
import type { Progress } from "./progress.ts";
import { progressOf } from "./progress.ts";
import type { Findings, Verification } from "./verification.ts";
import { NO_FINDINGS, verificationOf } from "./verification.ts";

export interface Verifier {
  engine: Engine;
  /** `context` is the one that the gate read, if it read a cluster. */
  cluster(context: string | undefined): Promise<Cluster>;
  waitSeconds: number;
}

const MILLISECONDS_BETWEEN_LOOKS = 1000;

/** As much of the release as it takes to find its record. */
function releaseOf(saved: SavedRelease): Release {
  const { name, namespace, environment, deployer, storageNamespace, fieldManager, hasChart } = saved;
  return newRelease({
    id: { name, namespace, environment },
    source: {
      definition: { lineage: [], object: saved.definition },
      chart: hasChart ? { kind: "unknown", name, reason: "" } : { kind: "none" },
      manifests: hasChart ? undefined : { paths: [], recipe: { kind: "files", files: [] }, inputs: [] },
      options: { ...PLAIN_UPGRADE, kubectl: { fieldManager } },
    },
    policy: { deployer, storageNamespace },
  });
}

function namedIn({ objects }: SavedRelease): KubeObject[] {
  return objects
    .filter(({ isPattern }) => !isPattern)
    .map(({ apiVersion, kind, namespace, name }) =>
      toObject(newMap({ apiVersion, kind, metadata: { name } }), namespace, "deployed"),
    );
}

async function settled(
  { engine, waitSeconds }: Verifier,
  cluster: Cluster,
  saved: SavedRelease,
  deadline: number,
): Promise<{ progress: Progress; stored?: StoredRelease }> {
  const release = releaseOf(saved);
  for (;;) {
    const stored = await readRecordOf(engine, cluster, release, async () => namedIn(saved));
    const progress = await progressOf(cluster, release, saved, stored);
    if (progress !== "pending") return { progress, stored };
    if (Date.now() >= deadline)
      throw new InputError(`${code(saved.name)} is still pending after ${duration(waitSeconds)}; raise --wait`);
    await sleep(MILLISECONDS_BETWEEN_LOOKS);
  }
}

async function verifyRelease(
  verifier: Verifier,
  saved: SavedRelease,
  salt: string,
  deadline: number,
): Promise<Findings> {
  const release = releaseOf(saved);
  const scope = { ...scopeOf(release), release: saved.name };
  const cluster = await verifier.cluster(saved.context);
  const { progress, stored } = await settled(verifier, cluster, saved, deadline);
  const object = { kind: "Release", namespace: saved.namespace, name: saved.name };
  const ofRelease = progress === "done" ? [] : [{ object, path: "status", predicted: "deployed", found: progress }];
  const { differences, unchecked } = await compareObjects({
    cluster,
    release,
    saved,
    recorded: stored?.objects ?? [],
    salt,
  });
  if (saved.changesOnlyHidden) {
    const reason = "it changes only values that are not saved, and its deployer counts no revisions";
    unchecked.push({ what: "whether the deploy took place", reason, rulesOutSuccess: true });
  }
  return {
    differences: [...ofRelease, ...differences].map((difference) => ({ ...scope, ...difference })),
    notChecked: unchecked.map((entry) => ({ ...scope, ...entry })),
    errors: [],
  };
}

export async function verify(verifier: Verifier, { releases, gaps, salt }: SavedPrediction): Promise<Verification> {
  const deadline = Date.now() + verifier.waitSeconds * 1000;
  const attempt = (saved: SavedRelease): Promise<Findings> =>
    verifyRelease(verifier, saved, salt, deadline).catch((error: unknown) => ({
      ...NO_FINDINGS,
      errors: [problemFrom(error, releaseOf(saved))],
    }));
  const results = await pMap(releases, attempt, { concurrency: RELEASES_AT_ONCE });
  const notChecked = gaps.map((gap) => ({ ...gap, rulesOutSuccess: true as const }));
  return verificationOf([...results, { ...NO_FINDINGS, notChecked }]);
}
