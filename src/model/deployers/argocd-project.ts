// What an AppProject lets one Application apply.

import type { ObjectRef } from "../../kube/object.ts";
import { groupOf } from "../../kube/shape.ts";
import { matchesGlob } from "./argocd-glob.ts";

export interface KindPattern {
  group: string;
  kind: string;
  name?: string;
}

export interface Permission<Pattern> {
  allowed: Pattern[];
  denied: Pattern[];
}

export interface Project {
  name: string;
  /** Each definition that the repository has of it. A patch is one too, so whatever any of them permits passes. */
  definitions: ProjectDefinition[];
  /** Something that was not read may add to it. */
  mayBeExtended: boolean;
}

export interface ProjectDefinition {
  clusterKinds: Permission<KindPattern>;
  namespacedKinds: Permission<KindPattern>;
  /** On the Application's cluster. */
  namespaces: Permission<string>;
}

function permits<Pattern>({ allowed, denied }: Permission<Pattern>, matches: (pattern: Pattern) => boolean): boolean {
  return allowed.some(matches) && !denied.some(matches);
}

export function matchesNegatable(pattern: string, text: string, separator?: "/"): boolean {
  if (pattern.startsWith("!")) return !matchesGlob(pattern.slice(1), text, separator);
  return pattern === "*" || matchesGlob(pattern, text, separator);
}

export function permitsNamespace({ definitions }: Project, namespace: string): boolean {
  return definitions.some(({ namespaces }) => permits(namespaces, (pattern) => matchesNegatable(pattern, namespace)));
}

/** What the project refuses of the object, if anything. */
export function forbiddenPart(
  project: Project,
  object: ObjectRef,
  isNamespaced: boolean,
): "kind" | "namespace" | undefined {
  const matches = ({ group, kind, name }: KindPattern): boolean =>
    matchesGlob(kind, object.kind) &&
    matchesGlob(group, groupOf(object.apiVersion)) &&
    (!name || matchesGlob(name, object.name));
  const lists = project.definitions.map((it) => (isNamespaced ? it.namespacedKinds : it.clusterKinds));
  if (!lists.some((list) => permits(list, matches))) return "kind";
  return isNamespaced && !permitsNamespace(project, object.namespace) ? "namespace" : undefined;
}
