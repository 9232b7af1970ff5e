import pMap from "p-map";
import type { Mask } from "../kube/mask.ts";
import { maskFor } from "../kube/mask.ts";
import type { KubeObject } from "../kube/object.ts";
import type { Release } from "../model/release.ts";
import { releaseTitle } from "../model/release.ts";
import type { PredictedRelease, PreparedRelease } from "../pipeline/prepare.ts";
import { prepareRelease, throwFaults } from "../pipeline/prepare.ts";
import type { Run } from "../pipeline/run.ts";
import { RELEASES_AT_ONCE, selectedReleases } from "../pipeline/run.ts";
import { withHooks } from "../producers/output.ts";
import type { Catalog } from "../releases/catalog.ts";
import { catalogAt } from "../releases/catalog.ts";
import { chartFetcher } from "../releases/outside.ts";
import type { Scenario } from "../rules/model/scenario.ts";
import { containersAfter } from "../rules/model/scenario.ts";
import { named, whereIn } from "../rules/model/wording.ts";
import { InputError } from "../sources/errors.ts";
import { code, listed, sentences } from "../text/phrases.ts";
import { Layers } from "../values/layers.ts";
import { suppliedPathsOf } from "../values/stand-ins.ts";
import { envLayers } from "./env-name.ts";
import type { ExplainedLayer } from "./layer.ts";
import { valuesLayers } from "./values-path.ts";

export interface Explanation {
  release: string;
  subject: string;
  /** In order; a later one overrides an earlier one. */
  layers: ExplainedLayer[];
  notChecked?: string;
}

const isStray = (name: string, { lost }: Scenario): boolean =>
  lost?.paths.some((path) => path.join(".") === name) ?? false;

function droppedLayer(name: string, scenario: Scenario): ExplainedLayer[] {
  if (!isStray(name, scenario) || !scenario.lost?.isCertain) return [];
  return [{ what: "the stored release", remark: "the next deploy does not pass it again", wins: false }];
}

function doubtAbout(name: string, scenario: Scenario): string | undefined {
  if (!isStray(name, scenario) || scenario.lost?.isCertain) return undefined;
  return "The stored release has a value for it, and nothing shows whether the deploy passes that again.";
}

function explanationsOf(run: Run, predicted: PredictedRelease, name: string): Omit<Explanation, "release">[] {
  const { scenario, head, manifests } = predicted;
  const { values } = head.sources;
  const layers = values && Layers.read(values, run.engine.limits);
  const maskOf = (objects: KubeObject[]): Mask | undefined =>
    run.audience === "terminal" ? maskFor("terminal", objects) : undefined;
  // Hiding the user's own text because it is a stored Secret's value would confirm a guess.
  const mask = maskOf(withHooks(manifests.head));
  const deployedMask = maskOf([...withHooks(manifests.head), ...predicted.deployedSecrets]);
  const variables = containersAfter(scenario).map((running) => {
    const unread = running.environment.unreadSources.map(named);
    return {
      subject: `${code(name)} in ${whereIn(running)}`,
      layers: envLayers(name, { predicted, layers, mask, deployedMask }, running),
      notChecked: unread.length > 0 ? `The keys of ${listed(unread)} are not known.` : undefined,
    };
  });
  const value = {
    subject: `The value ${code(name)}`,
    layers: [
      ...droppedLayer(name, scenario),
      ...(values && layers ? valuesLayers(name, layers, suppliedPathsOf(values), mask) : []),
    ],
    notChecked: doubtAbout(name, scenario),
  };
  return [value, ...variables].filter((it) => it.layers.length > 0 || (it === value && it.notChecked));
}

async function explainRelease(run: Run, catalog: Catalog, release: Release, name: string): Promise<Explanation[]> {
  const title = releaseTitle(release.id);
  const prepared: PreparedRelease = await prepareRelease(run, {
    purpose: "explain",
    head: { release, tree: catalog.tree },
    policy: catalog,
    fetchChart: chartFetcher(run, catalog),
  });
  throwFaults(prepared);
  if (prepared.outcome === "passed-over") {
    const notChecked = `The release was passed over: ${prepared.unchecked[0]?.reason}.`;
    return [{ release: title, subject: code(name), layers: [], notChecked }];
  }
  const explanations = explanationsOf(run, prepared, name);
  for (const layer of explanations.flatMap(({ layers }) => layers)) {
    const { path, line } = layer.file ?? {};
    if (path && line) layer.lastCommit = await run.git.store.lastCommit(catalog.tree.revision, path, line);
  }
  const { misplaced } = prepared.state;
  const unread = misplaced && `The cluster was not read: ${misplaced}.`;
  return explanations.map((it) => ({
    release: title,
    ...it,
    notChecked: sentences(it.notChecked, unread) || undefined,
  }));
}

/** Each layer that sets an env name or a values path, in every release. */
export async function explain(run: Run, commit: string, name: string): Promise<Explanation[]> {
  const catalog = await catalogAt(run, commit);
  if (catalog.fault) throw catalog.fault;
  const releases = selectedReleases(run, catalog);
  if (releases.length === 0) throw new InputError("no release was found; describe one with --chart");
  const explainOne = (release: Release): Promise<Explanation[]> => explainRelease(run, catalog, release, name);
  return (await pMap(releases, explainOne, { concurrency: RELEASES_AT_ONCE })).flat();
}
