// What a commit says of the values that a release was deployed with.

import type { JsonMap, Maybe } from "../../../kube/json.ts";
import { at, fingerprint, isEmpty } from "../../../kube/json.ts";
import { deployerOf } from "../../../model/deployers/registry.ts";
import type { Release, SuppliedValue } from "../../../model/release.ts";
import { sketchOf } from "../../../model/sketch.ts";
import type { ValuesPath } from "../../../model/values-paths.ts";
import { startsWithPath } from "../../../model/values-paths.ts";
import type { ReleaseAt } from "../../../releases/catalog.ts";
import type { CatalogContext } from "../../../releases/catalog-context.ts";
import { ChartError, orChartError } from "../../../sources/errors.ts";
import type { UserValue } from "../../../sources/state.ts";
import { readLayers } from "../../../values/files.ts";
import { Layers } from "../../../values/layers.ts";
import { literalsOf } from "../../../values/literals.ts";

export const asSupplied = ({ path, sketch }: UserValue): SuppliedValue => ({ path, sketch });

/** The values that one commit gives a release, without the chart's defaults. */
export class CommittedValues {
  readonly #release: Release;
  readonly #layers: Layers | undefined;
  readonly #literals: JsonMap;
  readonly #givenPaths: ValuesPath[];
  /** Every layer was read, and each one's keys are known. */
  readonly isComplete: boolean;

  private constructor(
    release: Release,
    layers: Layers | undefined,
    isComplete: boolean,
    givenPaths: ValuesPath[] = [],
  ) {
    this.#givenPaths = givenPaths;
    this.#release = release;
    this.#layers = layers;
    // What the configuration sets may be a mere sample of what the deploy passes.
    const command = release.source.definition.file ? release : release.command?.own;
    this.#literals = literalsOf(command?.source.set ?? []);
    this.isComplete = isComplete;
  }

  static async read(
    { git, deploy, engine: { limits } }: CatalogContext,
    { tree, release }: ReleaseAt,
  ): Promise<CommittedValues> {
    const { source } = release;
    const read = await orChartError(readLayers({ tree, git, limits }, source));
    if (read instanceof ChartError) return new CommittedValues(release, undefined, false);
    const layers = Layers.read({ values: read.files, set: source.set }, limits);
    return new CommittedValues(release, layers, layers !== undefined && read.unknown.length === 0, deploy?.givenPaths);
  }

  /** `helm upgrade` reuses the last values when it is given none. A guessed deploy probably passes some. */
  get leavesValuesAsTheyAre(): boolean {
    const { set, supplied, options, definition } = this.#release.source;
    if (!deployerOf(this.#release).runsByHand || options.resetsValues || definition.isGuessed) return false;
    return this.isComplete && set.length + supplied.length === 0 && isEmpty(this.#layers?.merged);
  }

  #isSupplied(path: ValuesPath): boolean {
    return this.#release.source.supplied.some((it) => startsWithPath(path, it.path));
  }

  /** Whether the deploy gives the path any value. */
  covers(path: ValuesPath): boolean {
    return this.#isSupplied(path) || this.#layers?.isSet(path) || this.#layers?.overriding(-1, path) !== undefined;
  }

  /** Whether the deploy gives the path a value that no commit spells out. */
  #isUnseen(path: ValuesPath): boolean {
    if (this.#isSupplied(path) || this.#givenPaths.some((given) => startsWithPath(path, given))) return true;
    if (this.#layers?.isSet(path)) return at(this.#literals, ...path) === undefined;
    const standIns = this.#layers?.overriding(-1, path)?.standIns?.paths ?? [];
    return standIns.some((other) => startsWithPath(path, other));
  }

  valueAt(path: ValuesPath): Maybe {
    if (this.#isUnseen(path)) return undefined;
    return at(this.#layers?.isSet(path) ? this.#literals : this.#layers?.merged, ...path);
  }

  /** Whether the deploy gives the path this very value, as far as that can be told. */
  accountsFor({ path, sketch, fingerprint: stored, unlike }: UserValue): boolean {
    const own = this.valueAt(path);
    if (own === undefined) return this.#isUnseen(path);
    if (stored !== undefined) return stored === fingerprint(own);
    const isAlike = sketch === undefined || fingerprint(sketchOf(own)) === fingerprint(sketch);
    return isAlike && unlike !== fingerprint(own);
  }
}
