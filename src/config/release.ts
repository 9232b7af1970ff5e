import type * as z from "zod";
import type { applySchema, DeployedSource, EnvContract } from "./repository.ts";

export interface RemoteChart {
  repository: string;
  name: string;
  /** An exact version or a range. */
  version: string;
}

/** A values file, or values written inline in `file`. */
export interface ValuesLayer {
  file: string;
  inline?: string;
  optional?: boolean;
}

export interface Assignment {
  flag: "set" | "set-string";
  /** `path=value`, in Helm's syntax. */
  text: string;
}

/** One release, with every pattern filled in. */
export interface Release {
  name: string;
  namespace: string;
  environment?: string;
  group?: string;
  /** A folder in the repository, or a chart to fetch. */
  chart: string | RemoteChart;
  values: ValuesLayer[];
  set: Assignment[];
  kubeVersion?: string;
  apiVersions: string[];
  helm?: 3 | 4;
  apply?: z.output<typeof applySchema>;
  deployer: "helm" | "argocd";
  /** Whether Argo CD prunes on its own, where that was seen. */
  prunes?: boolean;
  deployed?: DeployedSource;
  env?: EnvContract;
  /** The Argo CD, Flux or helmfile file that defines it. */
  definedIn?: string;
  /** What the configuration says that it is rendered from, less its version and before patterns are matched. */
  entry?: string;
  /** What was seen in its definition but cannot be followed. */
  caveats?: string[];
}

export const releaseKey = (release: Release): string =>
  `${release.environment ?? ""}/${release.namespace}/${release.name}`;

export const chartKey = ({ chart }: Release): string =>
  typeof chart === "string" ? chart : `${chart.repository}/${chart.name}`;

export function releaseTitle(release: { name: string; environment?: string }): string {
  return release.environment ? `${release.name} (${release.environment})` : release.name;
}

export function groupOfRelease(release: Release): string | undefined {
  return release.group ?? release.environment?.split(/[-_./]/)[0];
}

/** The name less the words of its environment, so that `web-eu` and `web-us` are one application. */
export function applicationOf({ name, environment = "" }: Release): string {
  const words = new Set(environment.split(/[-_./]/));
  return name
    .split("-")
    .filter((word) => !words.has(word))
    .join("-");
}

export function assignment(path: string, value: string | number | boolean): Assignment {
  const text = `${path}=${String(value).replace(/[\\,{]/g, "\\$&")}`;
  return { flag: typeof value === "string" ? "set-string" : "set", text };
}

/** The paths that an assignment sets, without its values. */
export function assignedPaths({ text }: Assignment): string[] {
  const outsideLists = text.replace(/\\[\\,{]/g, "").replace(/=\{[^}]*\}?/g, "=");
  return outsideLists.split(",").flatMap((part) => (part.includes("=") ? part.slice(0, part.indexOf("=")) : []));
}
