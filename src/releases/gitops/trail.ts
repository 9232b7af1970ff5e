// Carries a trail from a definition to what it applies.

import { at, mapAt } from "../../kube/json.ts";
import type { StatedGap } from "../../model/gap.ts";
import type { Definition } from "../../model/release.ts";
import { code } from "../../text/phrases.ts";
import type { Extraction, Stated, Trail } from "../extractor.ts";
import { digestOf, extraction } from "../extractor.ts";

export const MOST_GENERATIONS = 10;

export function trailFrom(root: string, environment?: string): Trail {
  return { lineage: [root], inputs: [], environment, ancestors: [], orphaning: [] };
}

export function isOfKind({ document }: Stated, group: string, ...kinds: string[]): boolean {
  return kinds.includes(String(document.kind)) && String(document.apiVersion).split("/")[0] === group;
}

export function objectKeyOf({ document }: Stated): string {
  const { namespace = "", name } = mapAt(document, "metadata");
  return `${document.kind}/${namespace}/${name}`;
}

export function statedTitle({ document }: Stated): string {
  return code(`${document.kind}/${at(document, "metadata", "name") ?? ""}`);
}

export const lineageOf = ({ path, trail }: Stated): string[] => [...new Set([...trail.lineage, path])];

/** The trail of what `parent` applies from `folder`. */
export function trailBelow(parent: Stated, folder: string, fate: { prunes: boolean; cascades: boolean }): Trail {
  const { trail } = parent;
  const key = objectKeyOf(parent);
  return {
    lineage: [...lineageOf(parent), folder],
    inputs: [parent.path, ...(trail.isRendered ? trail.inputs : [])],
    environment: trail.environment,
    ancestors: [...trail.ancestors, key],
    isReviewed: true,
    isPruned: fate.prunes,
    orphaning: fate.cascades ? trail.orphaning : [...trail.orphaning, key],
  };
}

/** A root that applies its own file is usual, and is met again as its own child. */
export const isOwnChild = (stated: Stated): boolean => stated.trail.ancestors.at(-1) === objectKeyOf(stated);

export function whyTooDeep(stated: Stated): string | undefined {
  const { ancestors } = stated.trail;
  if (ancestors.includes(objectKeyOf(stated))) return "it leads back to itself";
  return ancestors.length > MOST_GENERATIONS ? `it lies more than ${MOST_GENERATIONS} definitions deep` : undefined;
}

function applierOf({ ancestors, lineage }: Trail): string {
  const [kind, , name] = ancestors.at(-1)?.split("/") ?? [];
  if (!kind) return `whatever starts from ${code(lineage[0] || ".")}`;
  return `${kind.startsWith("Application") ? "Argo CD" : "Flux"}'s ${code(`${kind}/${name}`)}`;
}

export function unmodelledObject(stated: Stated, reason?: string): StatedGap {
  const { path, document, trail } = stated;
  return {
    key: `${trail.environment} ${trail.ancestors.at(-1)} ${objectKeyOf(stated)}`,
    digest: digestOf(document),
    reason: reason ?? `${applierOf(trail)} applies it, outside any release`,
    path,
    inputs: [path, ...trail.inputs],
    lineage: lineageOf(stated),
  };
}

/** A change to the definition is unread, and so is any in `inputs`. */
export function notFollowed(stated: Stated, why: string, inputs: string[] = []): Extraction {
  const reason = `${statedTitle(stated)} is not followed: ${why}`;
  return extraction({
    unfollowed: [{ path: stated.path, reason, inputs, lineage: lineageOf(stated) }],
    unmodelled: [unmodelledObject(stated, reason)],
  });
}

export function definitionFrom(stated: Stated, tool: string, namespace: string): Definition {
  const { path, document, trail } = stated;
  return {
    tool,
    file: path,
    lineage: lineageOf(stated),
    object: { kind: String(document.kind), name: String(at(document, "metadata", "name")), namespace },
    digest: digestOf(document),
    ancestors: trail.ancestors,
    orphaning: trail.orphaning,
    isUnpruned: trail.isPruned === false || undefined,
  };
}
