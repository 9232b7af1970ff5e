// `--kube-context` names one cluster, and a repository may deploy to several. Only the releases that go there are
// compared with it.

import { OWN_CLUSTER } from "../model/deployers/argocd.ts";
import { wordsOfEnvironment } from "../model/environments.ts";
import type { Release } from "../model/release.ts";
import { releaseKey, releaseTitle } from "../model/release.ts";
import type { Catalog } from "../releases/catalog.ts";
import type { FetchChart } from "../sources/chart/assemble.ts";
import type { State } from "../sources/release-state.ts";
import { code, listed } from "../text/phrases.ts";
import type { KubeContext, Run } from "./run.ts";
import { notConsulted, readState } from "./state.ts";

export type Placement = { goes: "here" } | { goes: "elsewhere" | "unknown"; reason: string };

const HERE: Placement = { goes: "here" };
const ELSEWHERE: Placement = { goes: "elsewhere", reason: "it goes to another cluster than `--kube-context` names" };

/** The names that the configuration and the definition give its cluster. */
function clustersOf({ policy: { stored }, source: { definition } }: Release): string[] {
  const named = [stored?.kind === "cluster" ? stored.name : [], definition.destination?.split(",") ?? []].flat();
  return named.filter((name) => !OWN_CLUSTER.test(name));
}

/** How many words of its environment or cluster the context's name has, as in `gke_shop_prod-eu`; 0 unless all. */
function likeness(release: Release, context: string): number {
  const words = wordsOfEnvironment(context);
  // `pre-prod` and `non-prod` are anything but `prod`.
  const has = (word: string): boolean =>
    words.some((it, index) => it === word && !/^(pre|non)$/.test(words[index - 1] ?? ""));
  const names = [release.id.environment ?? "", ...clustersOf(release)].map(wordsOfEnvironment);
  const fitting = names.filter((own) => own.every(has) || own.join() === words.join());
  return Math.max(0, ...fitting.map((own) => own.length));
}

/** What the release's own names for its cluster say. Undefined where they do not settle it. */
async function byCluster(release: Release, all: Release[], context: KubeContext): Promise<Placement | undefined> {
  const names = clustersOf(release);
  if (names.length === 0) return undefined;
  if (names.includes(context.name)) return HERE;
  const servers = await context.servers();
  const own = servers.get(context.name);
  if (own !== undefined && names.includes(own)) return HERE;
  const known = names.flatMap((name) => servers.get(name) ?? []);
  // Another context of the same cluster settles nothing.
  if (own !== undefined && known.length > 0) return known.includes(own) ? undefined : ELSEWHERE;
  const isNamedByOthers = all.flatMap(clustersOf).some((name) => name === context.name || name === own);
  return isNamedByOthers ? ELSEWHERE : undefined;
}

function undecided(rivals: Release[], { name }: KubeContext): Placement {
  const titles = listed(rivals.map(({ id }) => code(releaseTitle(id))));
  const example = rivals.find(({ id }) => id.environment)?.id.environment;
  const flag = code(`--environment ${example ?? "NAME"}`);
  const reason = `nothing says which of ${titles} goes to the cluster ${code(name)}; name it, as with ${flag}`;
  return { goes: "unknown", reason };
}

/** `catalog` has each release with the policy that the repository gives it. */
export async function placementOf(
  { selection: { context } }: Run,
  asked: Release,
  catalog: Catalog,
): Promise<Placement> {
  if (!context) return HERE;
  const release = catalog.releases.get(releaseKey(asked)) ?? { ...asked, policy: { deployer: asked.policy.deployer } };
  const all = [...new Set([release, ...catalog.releases.values()])];
  const stated = await byCluster(release, all, context);
  if (stated) return stated;

  // Namesakes would read one and the same record, so at most one of them goes to any cluster.
  const rivals: Release[] = [];
  for (const other of all.filter(({ id }) => id.name === release.id.name && id.namespace === release.id.namespace)) {
    const placed = await byCluster(other, all, context);
    if (placed?.goes === "here") return ELSEWHERE;
    if (!placed) rivals.push(other);
  }
  if (rivals.length === 1) return HERE;
  const best = Math.max(...rivals.map((it) => likeness(it, context.name)));
  const likeliest = rivals.filter((it) => likeness(it, context.name) === best);
  if (!likeliest.includes(release)) return ELSEWHERE;
  return likeliest.length === 1 ? HERE : undecided(likeliest, context);
}

/** A release that is not known to go to the named cluster keeps any other source of state that it has. */
export async function readPlacedState(
  run: Run,
  release: Release,
  policy: Catalog,
  fetchChart: FetchChart,
): Promise<State> {
  const placement = await placementOf(run, release, policy);
  if (placement.goes === "here") return readState(run, release, policy.tree, fetchChart);
  const { reason } = placement;
  const sources = [release.policy.stored, policy.releases.get(releaseKey(release))?.policy.stored];
  const stored = sources.find((source) => source && source.kind !== "cluster");
  const live = release.policy.live?.kind === "given" ? release.policy.live : undefined;
  const offline = { ...release, policy: { ...release.policy, stored, live } };
  const state = stored ? await readState(run, offline, policy.tree, fetchChart) : notConsulted(reason);
  const doubt = { what: "what is deployed", reason, rulesOutSuccess: true } as const;
  const caveats = placement.goes === "unknown" ? [doubt, ...(stored ? state.caveats : [])] : state.caveats;
  return { ...state, caveats, misplaced: reason };
}
