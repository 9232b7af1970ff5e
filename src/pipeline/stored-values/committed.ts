// What a commit says of the values that a release was deployed with.

import { at, fingerprint, isEmpty } from "../../kube/json.ts";
import { deployerOf } from "../../model/deployers/registry.ts";
import type { Release, SuppliedValue } from "../../model/release.ts";
import { sketchOf } from "../../model/sketch.ts";
import type { ValuesPath } from "../../model/values-paths.ts";
import { startsWithPath } from "../../model/values-paths.ts";
import type { ReleaseAt } from "../../releases/catalog.ts";
import { ChartError, orChartError } from "../../sources/errors.ts";
import type { UserValue } from "../../sources/state.ts";
import { readLayers } from "../../values/files.ts";
import { Layers } from "../../values/layers.ts";
import type { Run } from "../run.ts";

export const asSupplied = ({ path, sketch }: UserValue): SuppliedValue => ({ path, sketch });

/** The values that one commit gives a release, without the chart's defaults. */
export class CommittedValues {
  readonly #release: Release;
  readonly #layers: Layers | undefined;
  /** Every layer was read, and each one's keys are known. */
  readonly isComplete: boolean;

  private constructor(release: Release, layers: Layers | undefined, isComplete: boolean) {
    this.#release = release;
    this.#layers = layers;
    this.isComplete = isComplete;
  }

  static async read({ git, engine: { limits } }: Run, { tree, release }: ReleaseAt): Promise<CommittedValues> {
    const { source } = release;
    const read = await orChartError(readLayers({ tree, git, limits }, source));
    if (read instanceof ChartError) return new CommittedValues(release, undefined, false);
    const layers = Layers.read({ values: read.files, set: source.set }, limits);
    return new CommittedValues(release, layers, layers !== undefined && read.unknown.length === 0);
  }

  /** `helm upgrade` reuses the last values when it is given none. A guessed deploy probably passes some. */
  get leavesValuesAsTheyAre(): boolean {
    const { set, supplied, options, definition } = this.#release.source;
    if (!deployerOf(this.#release).runsByHand || options.resetsValues || definition.by === "convention") return false;
    return this.isComplete && set.length + supplied.length === 0 && isEmpty(this.#layers?.merged);
  }

  #passes(path: ValuesPath): boolean {
    return this.#layers?.isSet(path) || this.#release.source.supplied.some((it) => startsWithPath(path, it.path));
  }

  /** Whether the deploy gives the path any value. */
  covers(path: ValuesPath): boolean {
    return this.#passes(path) || this.#layers?.overriding(-1, path) !== undefined;
  }

  /** Whether the deploy gives the path this very value, as far as that can be told. */
  accountsFor({ path, sketch, fingerprint: stored, unlike }: UserValue): boolean {
    if (this.#passes(path)) return true;
    const file = this.#layers?.overriding(-1, path);
    if (!file) return false;
    if (file.standIns?.paths.some((other) => startsWithPath(path, other))) return true;
    if (stored !== undefined) return stored === this.fingerprintAt(path);
    const own = at(this.#layers?.merged, ...path);
    const isAlike = sketch === undefined || own === undefined || fingerprint(sketchOf(own)) === fingerprint(sketch);
    return isAlike && (unlike === undefined || unlike !== this.fingerprintAt(path));
  }

  fingerprintAt(path: ValuesPath): string | undefined {
    const value = at(this.#layers?.merged, ...path);
    return value === undefined ? undefined : fingerprint(value);
  }
}
