// What Argo CD itself refuses of a sync, ahead of the API server.

import { textAt } from "../kube/json.ts";
import type { KubeObject } from "../kube/object.ts";
import { isBuiltIn, titleOf } from "../kube/object.ts";
import { forcesServerApply } from "../model/deployers/argocd.ts";
import type { Project } from "../model/deployers/argocd-project.ts";
import { forbiddenPart } from "../model/deployers/argocd-project.ts";
import { hasStandIn } from "../model/stand-in.ts";
import { code, count, listed } from "../text/phrases.ts";
import { definitionOfKind } from "./definitions.ts";
import type { Deployed } from "./deployed.ts";
import type { Refusal } from "./refusal.ts";

/** Undefined for a custom kind whose definition was not read. */
function isNamespaced(object: KubeObject, definitions: KubeObject[]): boolean | undefined {
  if (isBuiltIn(object)) return object.namespace !== "";
  const scope = textAt(definitionOfKind(object, definitions)?.body, "spec", "scope");
  return scope === undefined ? undefined : scope === "Namespaced";
}

function projectRefusal(project: Project, object: KubeObject, definitions: KubeObject[]): Refusal[] {
  const known = isNamespaced(object, definitions);
  const likely = known ?? !/^Cluster[A-Z]/.test(object.kind);
  const part = forbiddenPart(project, object, likely);
  if (!part || (part === "namespace" && hasStandIn(object.namespace))) return [];
  const kind = likely ? "is of a kind" : "is of a cluster-scoped kind";
  const what = part === "kind" ? kind : `lies in the namespace ${code(object.namespace)},`;
  const detail = `${what} which the project ${code(project.name)} does not permit`;
  const refusal: Refusal = { reason: "not-permitted", object, path: [], detail };
  if (project.mayBeExtended) return [{ ...refusal, doubt: "unread-project" }];
  const hangsOnScope = known === undefined && !forbiddenPart(project, object, !likely);
  return [hangsOnScope ? { ...refusal, doubt: "unread-definition" } : refusal];
}

/** `written` are the objects and the hooks that the sync applies. */
export function syncRefusals(deployed: Deployed, written: KubeObject[], definitions: KubeObject[]): Refusal[] {
  const { options, live, apply } = deployed;
  if (!options?.argocd) return [];
  const { project, refusesForcedServerApply } = options.argocd;
  const isForced = (object: KubeObject): boolean => forcesServerApply(object, options, apply, live?.get(object.id));
  const detail = "has `Force=true`, which Argo CD refuses in a server-side apply";
  const forced = refusesForcedServerApply ? written.filter(isForced) : [];
  return [
    ...(project ? written.flatMap((object) => projectRefusal(project, object, definitions)) : []),
    ...forced.map((object): Refusal => ({ reason: "forced-server-apply", object, path: [], detail })),
  ];
}

/** `leaving` is what the sync would prune. */
export function emptyRefusal(
  { options }: Deployed,
  proposed: readonly KubeObject[],
  leaving: KubeObject[],
): Refusal | undefined {
  if (!options?.argocd?.refusesEmpty || proposed.length > 0 || leaving.length === 0) return undefined;
  const isClaim = ({ kind }: KubeObject): number => Number(kind === "PersistentVolumeClaim");
  const titles = leaving.toSorted((a, b) => isClaim(b) - isClaim(a)).map((object) => code(titleOf(object)));
  const byHand = `A sync by hand that prunes deletes ${count(leaving.length, "object")}: ${listed(titles)}`;
  const detail = `would have no object left, and without ${code("allowEmpty")} Argo CD refuses to sync that. ${byHand}`;
  return { reason: "prunes-everything", path: [], detail };
}
