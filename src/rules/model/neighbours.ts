// The other releases of one destination, as they will be once the change is deployed.

import type { ObjectRef } from "../../kube/object.ts";
import { idOf, titleOf } from "../../kube/object.ts";
import type { Release } from "../../model/release.ts";
import { releaseTitle } from "../../model/release.ts";
import { code } from "../../text/phrases.ts";

/** An object that a release cannot do without, and does not hold. */
export interface Need {
  from: Pick<ObjectRef, "kind" | "name">;
  targetId: string;
  key?: string;
  /** Running pods do not see a change to it, and nothing of their own restarts them. */
  isReadOnce?: boolean;
}

/** All that is kept of a neighbour: names, and no value. */
export interface Neighbour {
  release: Release;
  isTouched: boolean;
  /** The ids of its objects, each with its keys if it is a ConfigMap or Secret. */
  holds: Map<string, string[]>;
  /** The ids of the Secrets that its custom resources, such as an ExternalSecret, may write. */
  mayWrite: Set<string>;
  needs: Need[];
}

export interface Neighbourhood {
  /** Unset where nothing in the change asked for them. */
  neighbours?: Neighbour[];
}

export function holderOf({ neighbours = [] }: Neighbourhood, id: string): Neighbour | undefined {
  return neighbours.find(({ holds }) => holds.has(id));
}

export function writerOf({ neighbours = [] }: Neighbourhood, id: string): Neighbour | undefined {
  return neighbours.find(({ mayWrite }) => mayWrite.has(id));
}

export const neighbourNamed = ({ release }: Neighbour): string => `the release ${code(releaseTitle(release.id))}`;

export const needNamed = ({ from }: Need, neighbour: Neighbour): string =>
  `${code(titleOf(from))} of ${neighbourNamed(neighbour)}`;

/** Names what in other releases requires the object, or that key of it. */
export function neighboursNeeding({ neighbours = [] }: Neighbourhood, target: ObjectRef, key?: string): string[] {
  const id = idOf(target);
  const users = neighbours.flatMap((neighbour) =>
    neighbour.needs
      .filter((need) => need.targetId === id && (key === undefined || need.key === key))
      .map((need) => needNamed(need, neighbour)),
  );
  return [...new Set(users)];
}
