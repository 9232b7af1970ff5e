// After the deploy: did what was predicted happen, and nothing else?

import { setTimeout as sleep } from "node:timers/promises";
import pMap from "p-map";
import type { SavedPrediction, SavedRelease } from "../gate/prediction-file.ts";
import { problemFrom, scopeOf } from "../pipeline/problems.ts";
import { RELEASES_AT_ONCE } from "../pipeline/run.ts";
import type { Engine } from "../render/engine.ts";
import type { Cluster } from "../sources/cluster/cluster.ts";
import { InputError } from "../sources/errors.ts";
import { code, duration } from "../text/phrases.ts";
import { compareObjects } from "./objects.ts";
import type { Standing } from "./progress.ts";
import { releaseAt, standingOf } from "./progress.ts";
import type { Findings, Verification } from "./verification.ts";
import { NO_FINDINGS, verificationOf } from "./verification.ts";

export interface Verifier {
  engine: Engine;
  /** `context` is the one that the gate read, if it read a cluster. */
  cluster(context: string | undefined): Promise<Cluster>;
  waitSeconds: number;
}

const MILLISECONDS_BETWEEN_LOOKS = 1000;

async function settled(
  { engine, waitSeconds }: Verifier,
  cluster: Cluster,
  saved: SavedRelease,
  deadline: number,
): Promise<Standing> {
  const named = saved.objects.filter(({ isPattern }) => !isPattern);
  for (;;) {
    const standing = await standingOf(engine, cluster, saved, named);
    if (standing.progress !== "pending") return standing;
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
  const release = releaseAt(saved);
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
      errors: [problemFrom(error, releaseAt(saved))],
    }));
  const results = await pMap(releases, attempt, { concurrency: RELEASES_AT_ONCE });
  const notChecked = gaps.map((gap) => ({ ...gap, rulesOutSuccess: true as const }));
  return verificationOf([...results, { ...NO_FINDINGS, notChecked }]);
}
