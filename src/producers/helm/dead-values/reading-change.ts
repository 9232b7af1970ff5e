import { at, compare } from "../../../kube/json.ts";
import { oncePer } from "../../../kube/memo.ts";
import type { ValuesPath } from "../../../model/values-paths.ts";
import { startsWithPath } from "../../../model/values-paths.ts";
import type { DeclaredValues } from "../declared-values.ts";
import type { TemplateText } from "./template-text.ts";

type Declarations = Record<"before" | "after", DeclaredValues>;

const shareStem = (a = "", b = ""): boolean =>
  a.toLowerCase().includes(b.slice(0, 4).toLowerCase()) || b.toLowerCase().includes(a.slice(0, 4).toLowerCase());

/** The one that shares most keys with the path, or is the shortest of those. */
function likest(candidates: ValuesPath[], path: ValuesPath): ValuesPath | undefined {
  const likeness = (other: ValuesPath): number => other.filter((step) => path.includes(step)).length;
  const others = new Map(candidates.map((other) => [other.join(), other]));
  others.delete(path.join());
  const [best, second] = [...others.values()].sort((a, b) => likeness(b) - likeness(a) || a.length - b.length);
  const isClear = best && (!second || likeness(second) < likeness(best) || second.length > best.length);
  return isClear ? best : undefined;
}

/** The chart may read a whole mapping, with the rest of the path inside it. */
function movedTo(places: ValuesPath[], path: ValuesPath): ValuesPath[] {
  return places.flatMap((place) => {
    const position = path.lastIndexOf(place.at(-1) ?? "");
    return position < 0 ? [] : [[...place, ...path.slice(position + 1)]];
  });
}

const pathsOnlyIn = oncePer((one: TemplateText) =>
  oncePer((other: TemplateText): ValuesPath[] => {
    const known = new Set(other.paths.map((read) => read.join(".")));
    return one.paths.filter((read) => !known.has(read.join(".")));
  }),
);

/** What the chart declares, and what its templates read, on the two sides. */
export class ReadingChange {
  readonly #before: TemplateText;
  readonly #after: TemplateText;
  readonly #droppedActions: string;
  readonly #declared: Declarations | undefined;
  #newlyDeclared: ValuesPath[] | undefined;

  constructor(before: TemplateText, after: TemplateText, declared?: Declarations) {
    this.#before = before;
    this.#after = after;
    this.#droppedActions = before.actionsDroppedIn(after).join("\n");
    this.#declared = declared;
  }

  /** The old chart declares the path, or the mapping that takes it, and the new one does not. */
  isUndeclared(path: ValuesPath): boolean {
    const known = path.map((_, index) => path.slice(0, index + 1)).findLast((it) => this.#declared?.before.has(it));
    return known !== undefined && this.#declared?.after.has(known) === false;
  }

  /** Declarations and templates agree, which is enough where no render is left to confirm it. */
  isPlainlyLost(path: ValuesPath): boolean {
    return this.isUndeclared(path) && this.#before.reads(path) && !this.#after.reads(path);
  }

  /** A new key beside the lost one is its new name only if nothing tells them apart. */
  #mayBeRenamed(path: ValuesPath, other: ValuesPath): boolean {
    const old = at(this.#declared?.before.defaults, ...path);
    const next = at(this.#declared?.after.defaults, ...other);
    return (
      old === undefined || next === undefined || compare(old, next) === "same" || shareStem(path.at(-1), other.at(-1))
    );
  }

  #newlyDeclaredPlaceOf(path: ValuesPath): ValuesPath | undefined {
    if (!this.#declared) return undefined;
    const { before, after } = this.#declared;
    this.#newlyDeclared ??= after.onlyHere(before);
    // Names such as `enabled` stand everywhere, so the new place must have more in common than its last key.
    const isKin = (other: ValuesPath): boolean =>
      path.slice(0, -1).some((key) => other.includes(key)) || path.length === 1;
    const isDeclared = (other: ValuesPath): boolean => after.has(other) || !before.has(path);
    return likest(
      movedTo(this.#newlyDeclared, path).filter((other) => isKin(other) && isDeclared(other)),
      path,
    );
  }

  /** It only spares renders, so it errs towards yes. A subchart sees a path without its first keys. */
  mayHaveLost(path: ValuesPath): boolean {
    if (!path.some((key) => this.#droppedActions.includes(key))) return false;
    const name = path.at(-1) ?? "";
    if (this.#after.timesNamed(name) < this.#before.timesNamed(name)) return true;
    const views = [0, 1, 2].map((depth) => path.slice(depth)).filter((view) => view.length > 0);
    return pathsOnlyIn(this.#before)(this.#after).some((read) =>
      views.some((view) => startsWithPath(view, read) || startsWithPath(read, view)),
    );
  }

  /** The newly declared or read path that is most like the lost one. `subcharts` are the keys that may lead it. */
  newPlaceOf(path: ValuesPath, subcharts: string[] = []): string | undefined {
    const declared = this.#newlyDeclaredPlaceOf(path);
    if (declared) return declared.join(".");
    const lead = subcharts.includes(path[0] ?? "") ? path.slice(0, 1) : [];
    const own = path.slice(lead.length);
    const added = pathsOnlyIn(this.#after)(this.#before);
    const moved = movedTo(added, own);
    const beside = added.filter(
      (read) => read.slice(0, -1).join() === own.slice(0, -1).join() && this.#mayBeRenamed(path, [...lead, ...read]),
    );
    const best = likest(moved.length > 0 ? moved : beside, own);
    return best && [...lead, ...best].join(".");
  }
}
