// The AppProjects that the repository's plain files define, and what they refuse of an Application.

import * as z from "zod";
import { groupBy } from "../../kube/json.ts";
import { oncePer } from "../../kube/memo.ts";
import type { Permission, Project, ProjectDefinition } from "../../model/deployers/argocd-project.ts";
import { matchesNegatable, permitsNamespace } from "../../model/deployers/argocd-project.ts";
import type { DefinitionRefusal } from "../../model/obstacles.ts";
import { hasStandIn } from "../../model/stand-in.ts";
import { code } from "../../text/phrases.ts";
import type { ExtractionContext } from "../extractor.ts";
import { listOf, looseText, optionally } from "../gitops/fields.ts";
import { filesWithKind, readManifests } from "../gitops/folders.ts";
import { isOfKind, trailFrom } from "../gitops/trail.ts";
import { IN_CLUSTER } from "./clusters.ts";
import { refusalOf } from "./refusals.ts";
import type { StatedApplication } from "./schema.ts";
import { mayExtendProjects } from "./settings.ts";

const text = optionally(looseText).transform((stated) => stated ?? "");
const kindSchema = z.object({ group: text, kind: text, name: text });
const projectSchema = z.object({
  metadata: z.object({ name: looseText }),
  spec: z.object({
    sourceRepos: listOf(looseText),
    destinations: listOf(z.object({ name: text, server: text, namespace: text })),
    clusterResourceWhitelist: listOf(kindSchema),
    clusterResourceBlacklist: listOf(kindSchema),
    namespaceResourceWhitelist: optionally(z.array(kindSchema)),
    namespaceResourceBlacklist: listOf(kindSchema),
  }),
});

type ProjectSpec = z.output<typeof projectSchema>["spec"];
interface Cluster {
  name?: string;
  server?: string;
}

const EVERY_KIND = [{ group: "*", kind: "*" }];
const PLACEHOLDER = /\$\{|"[^"]*\{\{|<[\w:]/;

const projectsIn = oncePer(async (context: ExtractionContext) => {
  const { documents } = await readManifests(context, await filesWithKind(context, "AppProject"), trailFrom(""));
  const projects = documents
    .filter((stated) => isOfKind(stated, "argoproj.io", "AppProject"))
    .flatMap(({ document }) => projectSchema.safeParse(document).data ?? []);
  return groupBy(projects, ({ metadata }) => metadata.name);
});

/** An Application gives its cluster's name or its address, and the other is known only for Argo CD's own. */
function clusterOf({ spec: { destination } }: StatedApplication): Cluster {
  const { name, server } = destination ?? {};
  if (hasStandIn(`${name} ${server}`)) return {};
  if (name === IN_CLUSTER.name) return IN_CLUSTER;
  return { name: name || undefined, server: server?.replace(/\/+$/, "") || undefined };
}

function namespacesOn(cluster: Cluster, { destinations }: ProjectSpec): Permission<string> {
  const namespaces: Permission<string> = { allowed: [], denied: [] };
  for (const { namespace, ...patterns } of destinations) {
    const fields = (["name", "server"] as const).filter((field) => patterns[field] !== "");
    const verdicts = fields.map((field) => cluster[field] && matchesNegatable(patterns[field], cluster[field]));
    if (verdicts.every((verdict) => verdict === false)) {
      if (fields.some((field) => patterns[field].startsWith("!"))) namespaces.denied.push(namespace);
      continue;
    }
    namespaces.allowed.push(namespace);
    const isOfServer = patterns.server === "*" || verdicts[fields.indexOf("server")] === true;
    if (isOfServer && namespace.startsWith("!")) namespaces.denied.push(namespace.slice(1));
  }
  return namespaces;
}

function definitionFor(cluster: Cluster, spec: ProjectSpec): ProjectDefinition {
  return {
    clusterKinds: { allowed: spec.clusterResourceWhitelist, denied: spec.clusterResourceBlacklist },
    namespacedKinds: {
      allowed: spec.namespaceResourceWhitelist ?? EVERY_KIND,
      denied: spec.namespaceResourceBlacklist,
    },
    namespaces: namespacesOn(cluster, spec),
  };
}

/** Letter case, `.git` and the two spellings of an SSH address make no difference. */
function comparableAddress(address: string): string {
  const plain = address
    .trim()
    .toLowerCase()
    .replace(/\.git$/, "");
  return plain.replace(/^(!?[^/:]+@[^/:]+):/, "$1/").replace(/^(!?)ssh:\/\//, "$1");
}

function permitsSource({ sourceRepos }: ProjectSpec, repoURL: string): boolean {
  const matches = (pattern: string): boolean =>
    matchesNegatable(comparableAddress(pattern), comparableAddress(repoURL), "/");
  return sourceRepos.some(matches) && sourceRepos.filter((pattern) => pattern.startsWith("!")).every(matches);
}

function faultsUnder(project: Project, specs: ProjectSpec[], application: StatedApplication): string[] {
  const namespace = application.spec.destination?.namespace ?? "";
  const addresses = application.sources.map(({ repoURL }) => repoURL).filter((url) => !hasStandIn(url));
  const isSourceForbidden = addresses.some((url) => !specs.some((spec) => permitsSource(spec, url)));
  const isPlaceForbidden = !hasStandIn(namespace) && !permitsNamespace(project, namespace);
  return [
    ...(isSourceForbidden ? ["its source is not among the `sourceRepos`"] : []),
    ...(isPlaceForbidden ? ["its cluster and namespace are not among the `destinations`"] : []),
  ];
}

/** Projects may be made elsewhere too, so this is told only of a name that base does not use in the same way. */
export async function unknownProject(
  context: ExtractionContext,
  application: StatedApplication,
): Promise<DefinitionRefusal[]> {
  const name = application.spec.project || "default";
  const projects = await projectsIn(context);
  if (name === "default" || projects.size === 0 || projects.has(name) || !/^[a-z\d.-]+$/.test(name) || hasStandIn(name))
    return [];
  const texts = [...(await context.candidates())];
  if (texts.some(([path, content]) => path.includes("templates/") && content.includes("AppProject"))) return [];
  if (await mayExtendProjects(context)) return [];
  const why = `its project ${code(name)} is not among those of the repository, and must be made elsewhere`;
  return [{ ...refusalOf(application, why, false), assumes: `no project ${name}` }];
}

export async function projectOf(
  context: ExtractionContext,
  application: StatedApplication,
): Promise<{ project?: Project; refusals: DefinitionRefusal[] }> {
  const name = application.spec.project || "default";
  const specs = (await projectsIn(context)).get(name)?.map(({ spec }) => spec);
  if (!specs || specs.some((spec) => PLACEHOLDER.test(JSON.stringify(spec)))) return { refusals: [] };
  const mayBeExtended = await mayExtendProjects(context);
  const definitions = specs.map((spec) => definitionFor(clusterOf(application), spec));
  const project = { name, definitions, mayBeExtended };
  const unless = mayBeExtended ? ", unless a patch or a global project adds that" : "";
  const refusals = faultsUnder(project, specs, application).map((fault) => ({
    ...refusalOf(application, `${fault} of the project ${code(name)}${unless}`, !mayBeExtended),
    remedy: "Permit it in the AppProject, or name another project.",
  }));
  // Argo CD never comes to the objects of a refused Application.
  return { project: refusals.length === 0 ? project : undefined, refusals };
}
