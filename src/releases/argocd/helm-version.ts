// Argo CD renders with the one Helm that it ships.

import pMap from "p-map";
import type { Release } from "../../model/release.ts";
import { hasChart } from "../../model/release.ts";
import type { DeployerVersion } from "../../model/versions.ts";
import { isAtLeast, versionNotes } from "../../model/versions.ts";
import type { Extraction, ExtractionContext } from "../extractor.ts";

export function withHelmOf(version: DeployerVersion, release: Release): Release {
  const { source } = release;
  const target = { ...source.target, likelyHelm: isAtLeast(version, "3.5") ? 4 : 3 } as const;
  return { ...release, source: { ...source, target, notes: versionNotes(version) } };
}

/** For the charts of which only the configuration or a flag says that Argo CD deploys them. */
export async function withArgoHelm(context: ExtractionContext, found: Extraction): Promise<Extraction> {
  const releases = await pMap(found.releases, async (release) => {
    const { helm, likelyHelm } = release.source.target;
    const isOpen = release.policy.deployer === "argocd" && hasChart(release) && !helm && !likelyHelm;
    return isOpen ? withHelmOf(await context.versionOf("argocd"), release) : release;
  });
  return { ...found, releases };
}
