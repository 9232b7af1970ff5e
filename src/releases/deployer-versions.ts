// Finds the version of Flux or Argo CD that a repository installs.

import semver from "semver";
import type { RepositoryConfig } from "../config/repository.ts";
import type { DeployerVersion, VersionedDeployer } from "../model/versions.ts";
import { compareVersions, NEWEST } from "../model/versions.ts";
import { searchTree } from "../sources/git/search.ts";
import type { Tree } from "../sources/git/tree.ts";
import { foldersAround } from "../sources/git/tree.ts";
import { isFixture } from "./fixtures.ts";

/** Clusters may differ, so the installation that lies nearest to the path `near` counts. */
export type VersionOf = (deployer: VersionedDeployer, near?: string) => Promise<DeployerVersion>;

interface Sign {
  /** Its group is a version, or a range. */
  pattern: RegExp;
  /** Where that is not the deployer's own version. */
  convert?(version: string): string | undefined;
}

/** The first version of Argo CD's chart to install each version, newest first. Later charts install the newest. */
const ARGO_CHARTS = Object.entries({
  "10.0": NEWEST.argocd,
  "9.4": "3.3",
  "9.1": "3.2",
  "8.3": "3.1",
  "8.0": "3.0",
  "7.8": "2.14",
  "7.7": "2.13",
  "7.4": "2.12",
  "6.8": "2.11",
  "6.0": "2.10",
  "5.0": "2.4",
});

const installedByChart = (chart: string): string | undefined =>
  ARGO_CHARTS.find(([first]) => compareVersions(chart, first) >= 0)?.[1];

const SIGNS: Record<VersionedDeployer, { words: string[]; signs: Sign[] }> = {
  flux: {
    words: ["Flux Version:", "FluxInstance", "fluxcd/flux2/", "fluxcd/helm-controller:"],
    signs: [
      { pattern: /^# Flux Version: v(\d+\.\d+)/m },
      { pattern: /^kind: ["']?FluxInstance\b(?:.*\r?\n){1,40}? {2,8}version: *["']?([^"'#\r\n]+)/m },
      { pattern: /fluxcd\/flux2\/(?:releases\/download\/|\S{0,40}\?ref=)v(\d+\.\d+)/ },
      { pattern: /fluxcd\/helm-controller:v(1\.\d+)/, convert: (it) => `2.${Number(it.slice(2)) + 3}` },
    ],
  },
  argocd: {
    words: ["argoproj/argocd", "argo-cd"],
    signs: [
      { pattern: /argoproj\/argocd(?::|["']?\s+(?:newTag|tag): *["']?)v(\d+\.\d+)/ },
      { pattern: /argoproj\/argo-cd(?:\/|\S{0,60}\?ref=)v(\d+\.\d+)/ },
      {
        pattern:
          /(?:chart|name): *["']?(?:[\w-]+\/)?argo-cd["']?\r?\n(?: +\w.*\r?\n){0,3}? +(?:version|targetRevision): *["']?(\d+\.\d+)/,
        convert: installedByChart,
      },
    ],
  },
};

/** A range installs the newest version within it. */
function newestWithin(deployer: VersionedDeployer, range: string): string | undefined {
  const least = semver.validRange(range) ? semver.minVersion(range) : undefined;
  if (!least) return undefined;
  const isOpen = semver.intersects(range, `${NEWEST[deployer]}.x`);
  return isOpen ? NEWEST[deployer] : `${least.major}.${least.minor}`;
}

function versionIn(deployer: VersionedDeployer, text: string): string | undefined {
  for (const { pattern, convert = String } of SIGNS[deployer].signs) {
    const stated = pattern.exec(text)?.[1];
    const range = stated && convert(stated.trim());
    if (range) return newestWithin(deployer, range);
  }
  return undefined;
}

/** The newest comes first. */
async function installationsIn(tree: Tree, deployer: VersionedDeployer): Promise<DeployerVersion[]> {
  const found = await searchTree(tree, SIGNS[deployer].words, ["*.yaml", "*.yml"]);
  const paths = found.map(({ path }) => path).filter((path) => !isFixture(tree, [], path));
  const { texts } = await tree.textsAtHand(paths);
  const shown = [...texts].flatMap(([shownIn, text]) => {
    const number = versionIn(deployer, text);
    return number ? { deployer, number, shownIn } : [];
  });
  return shown.sort((a, b) => compareVersions(b.number, a.number));
}

function nearest(installations: DeployerVersion[], near: string): DeployerVersion | undefined {
  const folders = [near, ...foldersAround(near).toReversed()];
  return folders.flatMap((folder) =>
    installations.filter(({ shownIn = "" }) => foldersAround(shownIn).includes(folder)),
  )[0];
}

export function versionsOf(tree: Tree, configured: RepositoryConfig["deployers"]): VersionOf {
  const searches: Partial<Record<VersionedDeployer, Promise<DeployerVersion[]>>> = {};
  return async (deployer, near = "") => {
    const number = configured[deployer];
    if (number) return { deployer, number, isConfigured: true };
    searches[deployer] ??= installationsIn(tree, deployer);
    return nearest(await searches[deployer], near) ?? { deployer, number: NEWEST[deployer] };
  };
}

/** A pull request may upgrade Flux, but cannot choose to be judged as by an older one. */
export function versionsOnHead(tree: Tree, onBase: VersionOf): VersionOf {
  const onHead = versionsOf(tree, {});
  return async (deployer, near) => {
    const before = await onBase(deployer, near);
    // The Argo CD that runs now syncs this merge. With the new one, its bump would touch every Application.
    if (before.isConfigured || deployer === "argocd") return before;
    const after = await onHead(deployer, near);
    return after.shownIn && compareVersions(after.number, before.number) > 0 ? after : before;
  };
}
