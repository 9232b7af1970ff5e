import type { DeployerName, EnvContract } from "../config/repository.ts";
import type { JsonMap } from "../kube/json.ts";
import type { Assignment } from "./assignment.ts";
import type { FluxDefinition } from "./flux.ts";
import type { Gap } from "./gap.ts";
import type { ChartSource, ManifestSource, Revision } from "./object-sources.ts";
import type { Deferral, DefinitionRefusal } from "./obstacles.ts";
import type { ApplyMethod, DeployOptions } from "./options.ts";
import { PLAIN_UPGRADE } from "./options.ts";
import type { Sketch } from "./sketch.ts";

/** What tells releases apart. Finding ids are made from it. */
export interface ReleaseId {
  name: string;
  namespace: string;
  environment?: string;
}

/** Of a layer that `isSecret`, only the keys are used, and the paths whose text the change has `replaced`. */
export type ValuesLayer =
  | { kind: "file"; path: string; at?: Revision; isOptional?: boolean; isSecret?: boolean }
  /** Written inside the file at `path`, such as an Application. */
  | { kind: "inline"; path: string; text: string; isSecret?: boolean; replaced?: string[][] }
  /** What the template at `path` gives. */
  | { kind: "evaluated"; path: string; text: string }
  /** A file inside a fetched chart. */
  | { kind: "packaged"; path: string; isOptional?: boolean }
  /** Not even its keys are known. `what` completes "the values in …". */
  | { kind: "unknown"; what: string };

/** A value that the deploy passes, and that no file holds. */
export interface SuppliedValue {
  path: string[];
  /** Rendered in place of a stand-in. */
  sample?: string | number | boolean;
  sketch?: Sketch;
  /** Only the chart's demand for it shows that it is supplied. */
  isGuessed?: boolean;
  /** As in an `Assignment`. */
  followsComma?: boolean;
  /** The deploy does not pass it: Helm keeps it from the last revision. */
  isReused?: boolean;
}

export interface Definition {
  /** The tool whose file defines it, as people write its name. */
  tool?: string;
  /** Set where the user describes it to us. */
  describedIn?: "configuration" | "flags";
  /** It is one command of a script, which may deploy only some of a chart's environments. */
  isCommand?: boolean;
  /** Nothing that was read deploys the release this way. */
  isGuessed?: boolean;
  /** The file in which another tool defines it. */
  file?: string;
  /** The files and folders that lead to it, from the entry point on. */
  lineage: string[];
  /** The Application, HelmRelease or Kustomization. */
  object?: { kind: string; name: string; namespace: string };
  /** Of a Terraform resource, whose `object` has its address for a name and its root module for a namespace. */
  resource?: {
    /** Those that it takes a release over from, with `moved` or `removed`. */
    formerAddresses: string[];
    /** The provider's `manifest` experiment is on, so it sees every edit of a local chart. */
    plansManifest: boolean;
  };
  /** The ApplicationSet that generates it, and what its policy lets it do to an Application that exists. */
  applicationSet?: { key: string; updates: boolean; deletes: boolean };
  /** Changes with anything that the definition says. */
  digest?: string;
  /** What the configuration says that it is rendered from, less its version and before patterns are matched. */
  entry?: string;
  /** The cluster that it goes to, as the definition names it. */
  destination?: string;
  /** The change makes its command install it under this name and namespace, so base has no such release. */
  isMoved?: boolean;
  /** The keys of the definitions that lead to it, nearest last. */
  ancestors?: string[];
  /** Those of them that leave it behind when they go themselves. */
  orphaning?: string[];
  /** Its parent does not prune it, so it goes on deploying once it has left the repository. */
  isUnpruned?: boolean;
}

/** The other sources of an Application, each as if it were deployed alone. */
export interface OtherSources {
  before: Release[];
  after: Release[];
  /** How many more it has, which could not be followed. */
  unfollowed: number;
}

/** What is deployed. Each side of a pull request has its own. */
export interface ReleaseSource {
  definition: Definition;
  /** With none, it has `manifests`. */
  chart: ChartSource | { kind: "none" };
  manifests?: ManifestSource;
  /** Its place among the sources of its Application, until those are joined. */
  position?: { index: number; among: number };
  otherSources?: OtherSources;
  values: ValuesLayer[];
  set: Assignment[];
  supplied: SuppliedValue[];
  /** What `--reuse-values` puts in place of the chart's values.yaml. */
  keptDefaults?: string;
  /** Each is the content of a kustomization, without its resources. */
  postRenderers: JsonMap[];
  /** `helm` is demanded. `likelyHelm` is what the deployer runs, and is used where it is installed. */
  target: { kubeVersion?: string; apiVersions: string[]; helm?: 3 | 4; likelyHelm?: 3 | 4 };
  options: DeployOptions;
  flux?: FluxDefinition;
  gaps: Gap[];
  refusals?: DefinitionRefusal[];
  deferrals?: Deferral[];
  /** For the report, if the release is touched: what was assumed about it. */
  notes?: string[];
}

export interface NamedText {
  name: string;
  text: string;
}

export type LiveSource = { kind: "cluster"; name: string } | { kind: "given"; file: NamedText };
export type StoredSource =
  LiveSource | { kind: "ref"; ref: string } | { kind: "file"; path: string; branch?: string; repository?: string };

/** What a release is checked against. It comes from the base branch, so a pull request cannot change it. */
export interface ReleasePolicy {
  deployer: DeployerName;
  stored?: StoredSource;
  /** Set where the live objects lie elsewhere than the stored release. */
  live?: LiveSource;
  /** Where the deployer's record lies, if not in its usual place. */
  storageNamespace?: string;
  /** An older snapshot rules out success. */
  maxAgeDays?: number;
  /** Every merge deploys it, so every pull request reviews it. */
  always?: boolean;
  apply?: ApplyMethod;
  group?: string;
  env?: EnvContract;
}

/** One release, with every pattern filled in. */
export interface Release {
  id: ReleaseId;
  source: ReleaseSource;
  policy: ReleasePolicy;
  /** Every file and folder of the repository that it came from, those that could not be read included. */
  inputs: string[];
  /** For a configured release: the command that deploys it, among all that the commit has. */
  command?: { own: Release; all: Release[] };
}

export interface ReleaseParts {
  id: ReleaseId;
  source: Pick<ReleaseSource, "definition" | "chart"> & Partial<ReleaseSource>;
  policy?: Partial<ReleasePolicy>;
  /** Beside those that the source itself names. */
  inputs?: string[];
}

export function newRelease({ id, source: stated, policy, inputs = [] }: ReleaseParts): Release {
  const source: ReleaseSource = {
    values: [],
    set: [],
    supplied: [],
    postRenderers: [],
    target: { apiVersions: [] },
    options: PLAIN_UPGRADE,
    gaps: [],
    ...stated,
  };
  const named = [
    source.definition.file,
    chartFolderOf(source),
    ...source.values.map(pathInTree),
    ...manifestInputsOf(source),
    ...source.gaps.flatMap((gap) => gap.inputs),
    policy?.env?.schema,
  ];
  return {
    id,
    source,
    policy: { deployer: "helm", ...policy },
    inputs: [...new Set([...inputs, ...named.filter((path) => path !== undefined)])],
  };
}

/** The chart's folder, if it is read from the commit under review. */
export function chartFolderOf({ chart }: Pick<ReleaseSource, "chart">): string | undefined {
  return chart.kind === "folder" && !chart.at ? chart.path : undefined;
}

/** What its plain objects are made of, if that is read from the commit under review. */
export function manifestInputsOf({ manifests }: ReleaseSource): string[] {
  return manifests && !manifests.at ? manifests.inputs : [];
}

/** Each source of the release as a release of its own, in order. */
export function partsOf(release: Release): Release[] {
  const { otherSources, ...source } = release.source;
  return otherSources ? [...otherSources.before, { ...release, source }, ...otherSources.after] : [release];
}

export function manifestPathsOf(release: Release): string[] | undefined {
  const paths = partsOf(release).flatMap(({ source }) => source.manifests?.paths ?? []);
  return paths.length > 0 ? paths.map((path) => path || ".") : undefined;
}

export function chartRepositoriesOf({ source: { chart, manifests } }: Release): string[] {
  if (manifests?.recipe.kind === "kustomization") return manifests.recipe.references?.chartRepositories ?? [];
  return chart.kind === "remote" ? [chart.repository] : [];
}

export const hasChart = ({ source }: Release): boolean => source.chart.kind !== "none";

/** Its objects stand in a script. They are mostly set up once, by hand, and so not reviewed with every deploy. */
export const isInline = ({ source: { manifests } }: Release): boolean =>
  manifests?.recipe.kind === "files" && manifests.recipe.inline !== undefined;

/** It applies nothing but the definitions of other releases. */
export const isOnlyParent = (release: Release): boolean =>
  partsOf(release).every(({ source }) => source.manifests?.own?.isEmpty);

/** The file that a layer is written in, if that is part of the commit under review. */
export function pathInTree(layer: ValuesLayer): string | undefined {
  if (layer.kind === "file") return layer.at ? undefined : layer.path;
  return layer.kind === "inline" || layer.kind === "evaluated" ? layer.path : undefined;
}

/** The repository's values files, in order. */
export function valuesFilesOf({ values, otherSources }: ReleaseSource): string[] {
  const layersOf = (parts: Release[] = []): ValuesLayer[] => parts.flatMap(({ source }) => source.values);
  return [...layersOf(otherSources?.before), ...values, ...layersOf(otherSources?.after)].flatMap((layer) => {
    const isOwnFile = layer.kind === "evaluated" || (layer.kind === "file" && !layer.at?.repository);
    return isOwnFile ? layer.path : [];
  });
}

export function releaseKey({ id }: Pick<Release, "id">): string {
  return `${id.environment ?? ""}/${id.namespace}/${id.name}`;
}

/** Names a chart, whatever its version, or the manifests that stand in its place. */
export function chartKey({ source: { chart, manifests } }: Release): string {
  if (chart.kind === "none") return manifests?.paths.join(", ") ?? "";
  if (chart.kind === "remote") return `${chart.repository}/${chart.name}`;
  return chart.kind === "folder" ? chart.path : chart.name;
}

export function releaseTitle({ name, environment }: Omit<ReleaseId, "namespace">): string {
  return environment ? `${name} (${environment})` : name;
}

export function groupOfRelease({ id, policy }: Release): string | undefined {
  return policy.group ?? id.environment?.split(/[-_./]/)[0];
}

/** The name less the words of its environment, so that `web-eu` and `web-us` are one application. */
export function applicationOf({ name, environment = "" }: ReleaseId): string {
  const words = new Set(environment.split(/[-_./]/));
  return name
    .split("-")
    .filter((word) => !words.has(word))
    .join("-");
}

/** How a pull request changes which files stand for a release. */
export interface Redefinition {
  change: "dropped" | "moved" | "unreadable";
  /** What becomes of a dropped release's objects. */
  fate?: DeployOptions["onRemoval"];
  /** The configuration, where that is what changes. */
  file?: string;
}
