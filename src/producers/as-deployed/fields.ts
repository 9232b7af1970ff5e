// What depends on a stand-in stays as it is deployed, unless the change derives it in another way.

import { Hidden } from "../../kube/hidden.ts";
import type { Json, JsonMap, Maybe } from "../../kube/json.ts";
import { at, compare, isLeaf, isMap, leafHolds, listAt, mapAt, mapValues, newMap } from "../../kube/json.ts";
import {
  aroundStandIns,
  beforeStandIn,
  hasReplacement,
  hasStandIn,
  standInsIn,
  withNamedStandIns,
} from "../../model/stand-in.ts";
import { namesakeIn } from "./twins.ts";

/** One place in an object, as each render and the stored release have it. */
export interface Views {
  own: Maybe;
  /** From the render with other stand-ins. */
  variant: Maybe;
  base: Maybe;
  baseVariant: Maybe;
  stored: Maybe;
}

export interface Sight {
  /** The stored release has this object. */
  isDeployed: boolean;
  /** Values that we cannot see may decide anything here, so only what the change alters is taken from the render. */
  isBlind: boolean;
}

function descend(views: Views, pick: (node: Maybe) => Maybe): Views {
  const { own, variant, base, baseVariant, stored } = views;
  return {
    own: pick(own),
    variant: pick(variant),
    base: pick(base),
    baseVariant: pick(baseVariant),
    stored: pick(stored),
  };
}

const differ = (a: Maybe, b: Maybe): boolean => compare(a, b) === "different";

/** Whether a stand-in decides which keys or how many items there are. */
function hasOtherOutline({ own, variant }: Views): boolean {
  const outline = (node: Maybe): string =>
    isLeaf(node)
      ? "leaf"
      : Object.keys(node ?? {})
          .sort()
          .join();
  return outline(own) !== outline(variant);
}

function resolveMap(own: JsonMap, views: Views, sight: Sight): JsonMap {
  const unseen = mapValues(mapAt(views.stored), (value, key) =>
    sight.isBlind && !(key in own) && at(views.base, key) === undefined ? value : undefined,
  );
  return newMap(
    unseen,
    mapValues(own, (_, key) =>
      resolveField(
        descend(views, (node) => at(node, key)),
        sight,
      ),
    ),
  );
}

function resolveList(own: Json[], views: Views, sight: Sight): Json[] {
  const items = own.flatMap((item, index) => {
    const hasSteadyName = namesakeIn(listAt(views.variant), item) !== undefined;
    const counterpart = (node: Maybe): Maybe => {
      if (hasSteadyName) return node === own ? item : namesakeIn(listAt(node), item);
      return listAt(node).length === own.length ? listAt(node)[index] : undefined;
    };
    const itemViews = descend(views, counterpart);
    const canPair = hasSteadyName || itemViews.stored !== undefined;
    const value = resolveField(itemViews, canPair ? sight : { isDeployed: false, isBlind: false });
    return value === undefined ? [] : [value];
  });
  const isUnseen = (item: Json): boolean =>
    at(item, "name") !== undefined && ![own, listAt(views.base), items].some((list) => namesakeIn(list, item));
  return sight.isBlind ? [...items, ...listAt(views.stored).filter(isUnseen)] : items;
}

/** A structural value, such as an image, whose committed part is not the deployed one's. */
function awaitsDeploy({ own, stored }: Views): boolean {
  return typeof own === "string" && typeof stored === "string" && !stored.startsWith(beforeStandIn(own));
}

/** Whether the change makes something else of the very same supplied values. */
function isDerivedAnew({ own, base, baseVariant }: Views): boolean {
  const usedIn = (text: string): string => [...new Set(standInsIn(text))].sort().join();
  const haveSameStandIns = leafHolds(own, (next) => leafHolds(base, (old) => usedIn(next) === usedIn(old)));
  return haveSameStandIns && differ(base, baseVariant);
}

/** Whether the committed text around the supplied values is new, so that none of them could give the old text. */
function hasNewText({ own, base }: Views): boolean {
  const lacksSome = (old: string, next: string): boolean =>
    hasStandIn(next) && aroundStandIns(next).some((piece) => !old.includes(piece));
  return leafHolds(own, (next) => leafHolds(base, (old) => !hasStandIn(old) && lacksSome(old, next)));
}

function resolveLeaf(views: Views): Json {
  const { own, base, stored } = views;
  const isChanged = differ(own, base);
  if (!isChanged && stored !== undefined && !awaitsDeploy(views)) return stored;
  const isSurelyOther = !isChanged || isDerivedAnew(views) || hasNewText(views) || leafHolds(own, hasReplacement);
  const unlike = isSurelyOther && isLeaf(stored) ? stored : undefined;
  const isResupplied = !isSurelyOther && base !== undefined;
  const outline = typeof own === "string" && hasStandIn(own) ? withNamedStandIns(own) : undefined;
  return new Hidden(undefined, "private", { filled: true, unlike, outline, isSupplied: true, isResupplied });
}

export function resolveField(views: Views, outer: Sight): Maybe {
  const { own, variant, base, stored } = views;
  const isDependent = differ(own, variant);
  if (!isDependent && !outer.isBlind) return own;
  const isBlind = outer.isDeployed && (outer.isBlind || hasOtherOutline(views));
  if (isBlind && !differ(own, base)) return stored;
  const sight = { ...outer, isBlind };
  if (isMap(own)) return resolveMap(own, views, sight);
  if (Array.isArray(own)) return resolveList(own, views, sight);
  return isDependent && own !== null ? resolveLeaf(views) : own;
}
