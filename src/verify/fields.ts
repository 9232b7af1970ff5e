// Holds one live object against its predicted fields.

import type { SavedObject } from "../gate/prediction-file.ts";
import { withDataStated } from "../gate/saved-fields.ts";
import { defaultIn, digestOf, hiddenIn, MORE_ENTRIES } from "../gate/saved-values.ts";
import type { Child } from "../kube/children.ts";
import { childrenOf } from "../kube/children.ts";
import { Hidden } from "../kube/hidden.ts";
import type { Json, Maybe } from "../kube/json.ts";
import { compare, isEmpty, isLeaf, isMap, listAt } from "../kube/json.ts";
import type { KubeObject } from "../kube/object.ts";
import { ownersOf } from "../kube/ownership.ts";
import type { Path } from "../kube/path.ts";
import { formatPath } from "../kube/path.ts";
import { compareQuantities } from "../kube/quantity.ts";
import type { Shape } from "../kube/shape.ts";
import { LAST_APPLIED } from "../model/deployers/kubectl.ts";
import { isMark } from "../model/deployers/marks.ts";
import { isOwnWriter } from "../model/deployers/writers.ts";
import { writerKind } from "../model/field-managers.ts";
import type { Release } from "../model/release.ts";
import { isIgnored } from "../rules/model/ignored.ts";

export interface FieldDifference {
  path: string;
  predicted: Json;
  found: Json;
}

export interface Subject {
  release: Release;
  saved: SavedObject;
  live: KubeObject;
  /** What the deployer last applied, where that is recorded. */
  applied?: KubeObject;
  salt: string;
}

interface Place {
  path: Path;
  shape: Shape;
  found: Maybe;
  applied: Maybe;
}

const HEADER = /^(apiVersion|kind|metadata\.name)$/;

function shown(value: Maybe): Json {
  if (value === undefined || value === null) return null;
  if (value instanceof Hidden || hiddenIn(value)) return "(hidden)";
  return isLeaf(value) ? value : "(set)";
}

function placeOf({ step, shape, within }: Child, parent: Place): Place {
  const path = step === undefined ? parent.path : [...parent.path, step];
  return { path, shape, found: within(parent.found), applied: within(parent.applied) };
}

export class FieldComparison {
  readonly differences: FieldDifference[] = [];
  /** How many values are only known to be there. */
  untold = 0;
  readonly #subject: Subject;

  constructor(subject: Subject) {
    const { saved, live, applied } = subject;
    this.#subject = subject;
    const root = { path: [], shape: live.shape, found: live.body, applied: applied && withDataStated(applied) };
    this.#compare(saved.fields, root);
  }

  #writers(path: Path): string[] {
    const { live, release } = this.#subject;
    return ownersOf(live.managers, path).map((it) => (isOwnWriter(release, it) ? "deployer" : writerKind(it.name, {})));
  }

  #isOfController(path: Path): boolean {
    const writers = this.#writers(path);
    return writers.length > 0 && writers.every((kind) => kind === "controller");
  }

  #isAsPredicted(predicted: Json, found: Maybe, shape: Shape): boolean {
    const hidden = hiddenIn(predicted);
    if (hidden === true) return found !== undefined;
    if (hidden) return isLeaf(found) && digestOf(found, this.#subject.salt) === hidden;
    if (predicted === "" && found === undefined) return true;
    return (
      compare(predicted, found) === "same" || (shape.form === "quantity" && compareQuantities(predicted, found) === 0)
    );
  }

  #compareLeaf(predicted: Json, { path, shape, found, applied }: Place): void {
    const hidden = hiddenIn(predicted);
    if (hidden === true) this.untold++;
    if (this.#isAsPredicted(predicted, found, shape)) return;
    // A controller, such as an autoscaler, may take over a field that was deployed as predicted.
    const isTakenOver = this.#isOfController(path);
    if (isTakenOver && (applied === undefined || this.#isAsPredicted(predicted, applied, shape))) return;
    // What stands in the place of a given value was most likely given too.
    const seen = hidden && found !== undefined ? "(hidden)" : shown(found);
    this.differences.push({ path: formatPath(path), predicted: shown(predicted), found: seen });
  }

  #compareAddition(place: Place): void {
    const { path, shape, found, applied } = place;
    const { release, live, saved } = this.#subject;
    const [name, last] = [formatPath(path), path.at(-1)];
    if (isEmpty(found) || HEADER.test(name) || isMark(path) || last === LAST_APPLIED || isIgnored(release, live, path))
      return;
    if (isMap(found) && typeof last === "string") {
      for (const child of childrenOf(found, shape)) this.#compareAddition(placeOf(child, place));
      return;
    }
    const isOfController = this.#isOfController(path);
    const isApplied = !isEmpty(applied) && !isOfController;
    const isLeft = !isOfController && saved.removes?.some((gone) => `${name}.`.startsWith(`${gone}.`));
    if (isApplied || isLeft || this.#writers(path).includes("person"))
      this.differences.push({ path: name, predicted: null, found: shown(found) });
  }

  /** Admission may add to a list without keys, such as the tolerations. Then what was applied is what counts. */
  #compareInOrder(predicted: Json[], place: Place): void {
    const [found, applied] = [listAt(place.found), listAt(place.applied)];
    const isAddedTo = found.length > predicted.length && applied.length === predicted.length;
    const items = isAddedTo && !this.#writers(place.path).includes("person") ? applied : found;
    if (items.length !== predicted.length) {
      const size = ({ length }: Json[]): string => `(a list of ${length})`;
      this.differences.push({ path: formatPath(place.path), predicted: size(predicted), found: size(found) });
      return;
    }
    for (const child of childrenOf(predicted, place.shape))
      this.#compare(child.value, placeOf(child, { ...place, found: items }));
  }

  #compare(predicted: Maybe, place: Place): void {
    if (predicted === undefined || predicted === null) return;
    const byDefault = defaultIn(predicted);
    if (byDefault !== undefined) {
      if (!this.#isAsPredicted(byDefault, place.found, place.shape)) this.#compareAddition(place);
      return;
    }
    const isMissingItem = place.found === undefined && typeof place.path.at(-1) === "object";
    if (isLeaf(predicted) || hiddenIn(predicted) || isMissingItem) {
      this.#compareLeaf(predicted, place);
      return;
    }
    if (Array.isArray(predicted) && !place.shape.detail.keys) {
      this.#compareInOrder(predicted, place);
      return;
    }
    const children = childrenOf(predicted, place.shape);
    const told = children.filter(({ value }) => value !== MORE_ENTRIES);
    for (const child of told) this.#compare(child.value, placeOf(child, place));
    if (told.length < children.length) {
      this.untold++;
      return;
    }
    for (const child of childrenOf(place.found, place.shape)) {
      if (child.within(predicted) === undefined) this.#compareAddition(placeOf(child, place));
    }
  }
}
