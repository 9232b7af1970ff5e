// Which version of Flux or Argo CD deploys, for the few places where versions differ.

import { code } from "../text/phrases.ts";

export type VersionedDeployer = "flux" | "argocd";

export interface DeployerVersion {
  deployer: VersionedDeployer;
  /** Major and minor, such as `2.9`. */
  number: string;
  isConfigured?: boolean;
  /** The file that shows it. With neither, it is the newest. */
  shownIn?: string;
}

/** The newest that the models were held against. */
export const NEWEST: Record<VersionedDeployer, string> = { flux: "2.9", argocd: "3.5" };
const TITLES: Record<VersionedDeployer, string> = { flux: "Flux", argocd: "Argo CD" };

export const compareVersions = (a: string, b: string): number => a.localeCompare(b, "en", { numeric: true });

export const isAtLeast = ({ number }: DeployerVersion, least: string): boolean => compareVersions(number, least) >= 0;

export const titleOfVersion = ({ deployer, number }: DeployerVersion): string => `${TITLES[deployer]} ${number}`;

/** The report's note for a result that hangs on the version. One that the configuration states needs none. */
export function versionNotes(version: DeployerVersion): string[] {
  if (version.isConfigured) return [];
  const basis = version.shownIn ? `as ${code(version.shownIn)} shows` : "the newest";
  const remedy = `If another version deploys, set \`deployers.${version.deployer}\``;
  return [`${titleOfVersion(version)} was assumed, ${basis}. ${remedy}.`];
}
