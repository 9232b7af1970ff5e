// The part of a predicted object that the deploy answers for, in a form that is safe to keep.

import { childrenOf } from "../kube/children.ts";
import type { Scalar } from "../kube/hidden.ts";
import { Hidden } from "../kube/hidden.ts";
import type { Json, JsonMap, Maybe } from "../kube/json.ts";
import { compare, isLeaf, leafHolds, leavesOf, mapAt, newMap } from "../kube/json.ts";
import type { SecretFinder } from "../kube/mask.ts";
import { isChecksumAnnotation } from "../kube/noise.ts";
import type { KubeObject } from "../kube/object.ts";
import { ownersOf } from "../kube/ownership.ts";
import type { Path, Step } from "../kube/path.ts";
import { stepName } from "../kube/path.ts";
import type { Shape } from "../kube/shape.ts";
import { LAST_APPLIED } from "../model/deployers/kubectl.ts";
import { isOwnWriter } from "../model/deployers/writers.ts";
import { writerKind } from "../model/field-managers.ts";
import type { Release } from "../model/release.ts";
import { hasStandIn } from "../model/stand-in.ts";
import { isIgnored } from "../rules/model/ignored.ts";
import type { GivenValues } from "./given.ts";
import { asDefault, asDigest, MORE_ENTRIES, UNTOLD } from "./saved-values.ts";

export interface Secrecy {
  given: GivenValues;
  secrets: SecretFinder;
  salt: string;
}

/** One object, as each step of the prediction has it. */
export interface Versions {
  before?: KubeObject;
  after: KubeObject;
  /** What the deployer is taken to apply. */
  proposed: KubeObject;
  /** The same with the server's defaults. */
  installed: KubeObject;
  /** As rendered with each of two stand-ins. */
  renders: [KubeObject | undefined, KubeObject | undefined];
}

interface Place {
  path: Path;
  shape: Shape;
  proposed: Maybe;
  installed: Maybe;
  renders: Maybe[];
}

export function savedLeaf(value: Scalar | Hidden, path: Path, { given, secrets, salt }: Secrecy): Json {
  if (leafHolds(value, hasStandIn)) return UNTOLD;
  const isGiven = given.isDerived(value) || leafHolds(value, (text) => given.isIn(text));
  if (!(value instanceof Hidden)) return isGiven ? asDigest(value, salt) : value;
  const isCommitted = value.known && (value.secrecy === "repository" || value.secrecy === "inline-env");
  const isChecksum = path.at(-2) === "annotations" && isChecksumAnnotation(stepName(path.at(-1)));
  const isSecret = value.test((text) => secrets.isIn(text));
  return isCommitted && !isGiven && !isChecksum && !isSecret ? asDigest(value, salt) : UNTOLD;
}

export function savedFields(release: Release, versions: Versions, secrecy: Secrecy): JsonMap {
  const { before, after, proposed, installed, renders } = versions;
  const isHandEdit = (path: Path): boolean =>
    ownersOf(before?.managers, path).some((it) => writerKind(it.name, {}) === "person" && !isOwnWriter(release, it));
  const isUntold = (step: Step): boolean =>
    [...leavesOf(step)].some((key) => leafHolds(key, (text) => hasStandIn(text) || secrecy.given.isIn(text)));

  function leaf(value: Scalar | Hidden, place: Place): Json {
    if (compare(place.renders[0], place.renders[1]) !== "same") return UNTOLD;
    // Where nothing changes, the prediction may hold the cluster's copy of the value.
    const isAsProposed = isLeaf(place.proposed) && compare(place.proposed, value) === "same";
    return savedLeaf(isAsProposed && isLeaf(place.proposed) ? place.proposed : value, place.path, secrecy);
  }

  function walk(node: Json, place: Place): Json {
    const isDefault = place.proposed === undefined && !isHandEdit(place.path);
    if (isLeaf(node)) return isDefault ? asDefault(leaf(node, place)) : leaf(node, place);
    if (node === null || (isDefault && Array.isArray(node))) return null;
    const entries: [string, Json][] = [];
    for (const { step, value, shape, within } of childrenOf(node, place.shape)) {
      const path = step === undefined ? place.path : [...place.path, step];
      const stated = within(place.proposed) ?? undefined;
      const filled = within(place.installed);
      const renders = place.renders.map(within);
      const isOurs = step === undefined || stated !== undefined || filled !== undefined || isHandEdit(path);
      // An item is found again only by its whole key, whoever wrote that.
      const isUnstatedKey = stated === undefined && isKeyOf(place.path.at(-1), step);
      if (!(isOurs || isUnstatedKey) || step === LAST_APPLIED) continue;
      const isFieldName = typeof step === "string" && place.shape.declares(step);
      if (step !== undefined && !isFieldName && isUntold(step)) entries.push([MORE_ENTRIES, MORE_ENTRIES]);
      else if (isUnstatedKey) entries.push([step, value]);
      else if (isIgnored(release, before ?? after, path)) entries.push([stepName(step), ignored(step)]);
      else entries.push([stepName(step), walk(value, { path, shape, proposed: stated, installed: filled, renders })]);
    }
    return Array.isArray(node) ? entries.map(([, value]) => value) : newMap(Object.fromEntries(entries));
  }

  const { apiVersion, kind, ...body } = withDataStated(after);
  const { name, ...metadata } = mapAt(body, "metadata");
  const root = {
    path: [],
    shape: after.shape,
    proposed: withDataStated(proposed),
    installed: installed.body,
    renders: renders.map((it) => it?.body),
  };
  return mapAt(walk(newMap(body, { metadata }), root));
}

const isKeyOf = (item: Step | undefined, field: Step | undefined): field is string =>
  typeof item === "object" && typeof field === "string" && field in item;

/** A field that the deployer is told to leave alone may be anything, or missing. */
const ignored = (step: Step | undefined): Json => (typeof step === "object" ? MORE_ENTRIES : null);

/** The server stores a Secret's `stringData` as `data`. */
export function withDataStated({ kind, body }: KubeObject): JsonMap {
  if (kind !== "Secret") return body;
  const { stringData, ...rest } = body;
  return newMap(rest, { data: newMap(mapAt(body, "data"), mapAt(stringData)) });
}
