import type { ValuesPath } from "../../../model/values-paths.ts";
import { startsWithPath } from "../../../model/values-paths.ts";
import type { TemplateText } from "./causes.ts";

/** What the chart's templates read on the two sides. */
export class ReadingChange {
  readonly #before: TemplateText;
  readonly #after: TemplateText;
  readonly #vanished: ValuesPath[];
  readonly #added: ValuesPath[];

  constructor(before: TemplateText, after: TemplateText) {
    const onlyIn = (one: TemplateText, other: TemplateText): ValuesPath[] => {
      const known = new Set(other.paths.map((read) => read.join(".")));
      return one.paths.filter((read) => !known.has(read.join(".")));
    };
    this.#before = before;
    this.#after = after;
    this.#vanished = onlyIn(before, after);
    this.#added = onlyIn(after, before);
  }

  /** It only spares renders, so it errs towards yes. A subchart sees a path without its first keys. */
  mayHaveLost(path: ValuesPath): boolean {
    const name = path.at(-1) ?? "";
    if (this.#after.timesNamed(name) < this.#before.timesNamed(name)) return true;
    const views = [0, 1, 2].map((depth) => path.slice(depth)).filter((view) => view.length > 0);
    return this.#vanished.some((read) =>
      views.some((view) => startsWithPath(view, read) || startsWithPath(read, view)),
    );
  }

  /** The newly read path that is most like the lost one. `subcharts` are the keys that may lead it. */
  newPlaceOf(path: ValuesPath, subcharts: string[] = []): string | undefined {
    const depth = subcharts.includes(path[0] ?? "") ? 1 : 0;
    const own = path.slice(depth);
    const likeness = (read: ValuesPath): number => read.filter((step) => own.includes(step)).length;
    // The chart may read a whole mapping, with the rest of the path inside it.
    const moved = this.#added.flatMap((read) => {
      const position = own.lastIndexOf(read.at(-1) ?? "");
      return position < 0 ? [] : [[...read, ...own.slice(position + 1)]];
    });
    const beside = this.#added.filter((read) => read.slice(0, -1).join() === own.slice(0, -1).join());
    const candidates = (moved.length > 0 ? moved : beside).filter((read) => read.join() !== own.join());
    const [best, second] = candidates.sort((a, b) => likeness(b) - likeness(a) || a.length - b.length);
    const isClear = best && (!second || likeness(second) < likeness(best) || second.length > best.length);
    return isClear ? [...path.slice(0, depth), ...best].join(".") : undefined;
  }
}
