// Which releases go to one cluster.

import { OWN_CLUSTER } from "../../model/deployers/argocd.ts";
import type { Release } from "../../model/release.ts";
import { hasChart } from "../../model/release.ts";

const configuredCluster = ({ policy: { stored } }: Release): string | undefined =>
  stored?.kind === "cluster" ? stored.name : undefined;

function statedCluster({ source: { definition } }: Release): string | undefined {
  return OWN_CLUSTER.test(definition.destination ?? "") ? undefined : definition.destination;
}

/** The Application or Kustomization from which its deployer reaches it, and where that is written. */
function rootOf({ source: { definition } }: Release): string | undefined {
  const { object, ancestors = [], lineage } = definition;
  const root = ancestors[0] ?? (object && `${object.kind}/${object.namespace}/${object.name}`);
  return root && `${root} ${lineage[0]}`;
}

/** They would be one and the same release, so they are two environments of it. */
function areNamesakes(a: Release, b: Release): boolean {
  const [first, second] = [a, b].map((it) => `${it.id.namespace}/${it.id.name} ${hasChart(it)}`);
  return first === second && a.id.environment !== b.id.environment;
}

export function shareDestination(a: Release, b: Release): boolean {
  if (areNamesakes(a, b)) return false;
  if (configuredCluster(a) && configuredCluster(b)) return configuredCluster(a) === configuredCluster(b);
  if (statedCluster(a) !== statedCluster(b)) return false;
  if (statedCluster(a) !== undefined) return true;
  const [first, second] = [a.id.environment, b.id.environment];
  // Each cluster has a Flux of its own. One root of Argo CD's may hold environments that different instances deploy.
  const areOfFlux = [a, b].every(({ source: { definition } }) => definition.tool === "Flux");
  if (areOfFlux && rootOf(a) === rootOf(b)) return true;
  const hasCluster = ({ source }: Release): boolean => areOfFlux && Boolean(source.definition.ancestors?.length);
  if (hasCluster(a) && hasCluster(b) && a.source.definition.lineage[0] !== b.source.definition.lineage[0]) return false;
  return first === second || first === undefined || second === undefined;
}
