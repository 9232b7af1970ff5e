// Produces the other releases of a destination when a review asks for them, each at most once.

import pMap from "p-map";
import { textAt } from "../../kube/json.ts";
import type { Release } from "../../model/release.ts";
import { isInline, isOnlyParent, manifestInputsOf, partsOf, releaseKey, releaseTitle } from "../../model/release.ts";
import type { Unchecked } from "../../model/unchecked.ts";
import type { Run } from "../../pipeline/run.ts";
import { RELEASES_AT_ONCE } from "../../pipeline/run.ts";
import { renderContext } from "../../pipeline/state.ts";
import { produceSides } from "../../producers/registry.ts";
import type { Pair } from "../../releases/pairing.ts";
import type { Neighbour } from "../../rules/model/neighbours.ts";
import { asInputFault, ChartError, describeChartError } from "../../sources/errors.ts";
import { searchFiles } from "../../sources/git/search.ts";
import type { State } from "../../sources/release-state.ts";
import { code, listed } from "../../text/phrases.ts";
import type { Comparison } from "../comparison.ts";
import { shareDestination } from "./destination.ts";
import { excerptOf } from "./excerpt.ts";
import type { Question } from "./questions.ts";

export interface Answer {
  neighbours: Neighbour[];
  unchecked: Unchecked[];
}

/** A neighbour's state is not read: only its files speak for it. */
const NO_STATE: State = { source: "base", caveats: [] };

const titles = (pairs: Pair[]): string => listed(pairs.map(({ head }) => code(releaseTitle(head.id))));
const notChecked = (pairs: Pair[], reason: string): Unchecked => ({
  what: `what ${titles(pairs)} ${pairs.length > 1 ? "need and hold" : "needs and holds"}`,
  reason,
});

export class NeighbourFinder {
  readonly #run: Run;
  readonly #comparison: Comparison;
  readonly #pairs: Pair[];
  /** They have a say in each other's reviews alone: a guess must not change what is said of a release. */
  readonly #guesses: Pair[];
  readonly #produced = new Map<Pair, Promise<Neighbour | Unchecked>>();

  constructor(run: Run, comparison: Comparison, pairs: Pair[], guesses: Pair[] = []) {
    this.#run = run;
    this.#comparison = comparison;
    this.#pairs = pairs.filter(({ head, isFormer }) => !isFormer && !isOnlyParent(head));
    this.#guesses = guesses;
  }

  async #produce(pair: Pair): Promise<Neighbour | Unchecked> {
    const { head: release, isTouched } = pair;
    const { head: catalog, fetchChart } = this.#comparison;
    const context = renderContext(NO_STATE, fetchChart);
    try {
      const request = { head: { release, tree: catalog.tree }, state: NO_STATE, context, isAudit: false };
      const { head, excuse } = await produceSides(this.#run, request);
      if (excuse) return notChecked([pair], excuse);
      if (head instanceof ChartError) return notChecked([pair], describeChartError(head));
      const { objects, hooks } = head.manifest({ role: "next" });
      return { release, isTouched, ...excerptOf(objects, hooks) };
    } catch (error) {
      return notChecked([pair], asInputFault(error).message);
    }
  }

  /** A chart is taken to stay in its release's namespace. Plain objects go elsewhere only if a file says so. */
  async #mayReach(part: Release, namespaces: string[]): Promise<boolean> {
    const { manifests, definition } = part.source;
    const forced = manifests?.recipe.kind === "kustomization" && textAt(manifests.recipe.overlay, "namespace");
    if (namespaces.includes("")) return true;
    if (forced) return namespaces.includes(forced);
    if (namespaces.includes(part.id.namespace)) return true;
    if (!manifests) return false;
    if (manifests.at || manifests.variables?.known.size) return true;
    const { tree } = this.#comparison.head;
    const files = [...manifestInputsOf(part.source), definition.file ?? ""].flatMap((path) => tree.file(path) ?? []);
    return (await searchFiles(tree, namespaces, files)).length > 0;
  }

  async #hasSay({ head, isTouched }: Pair, questions: Question[]): Promise<boolean> {
    const asked = questions.filter(({ isOnlyOfMove }) => isTouched || !isOnlyOfMove);
    const namespaces = [...new Set(asked.map(({ about }) => about.namespace))];
    if (namespaces.length === 0) return false;
    return (await Promise.all(partsOf(head).map((part) => this.#mayReach(part, namespaces)))).includes(true);
  }

  #beside(release: Release): Pair[] {
    const isItself = ({ head }: Pair): boolean => releaseKey(head) === releaseKey(release);
    const others = this.#guesses.some(isItself) ? [...this.#pairs, ...this.#guesses] : this.#pairs;
    // A script may give its objects more keys than it is seen to.
    const isSure = ({ head, isTouched }: Pair): boolean =>
      !isInline(head) || (isTouched && !head.source.definition.isGuessed);
    return others.filter((pair) => !isItself(pair) && isSure(pair) && shareDestination(release, pair.head));
  }

  hasTouchedAround(release: Release): boolean {
    return this.#beside(release).some(({ isTouched }) => isTouched);
  }

  async around(release: Release, questions: Question[]): Promise<Answer> {
    if (questions.length === 0) return { neighbours: [], unchecked: [] };
    const others = this.#beside(release);
    const hasSay = await pMap(others, (pair) => this.#hasSay(pair, questions), { concurrency: RELEASES_AT_ONCE });
    const nearness = ({ head, isTouched }: Pair): number =>
      2 * Number(isTouched) + Number(head.id.environment === release.id.environment);
    const wanted = others.filter((_, index) => hasSay[index]).sort((a, b) => nearness(b) - nearness(a));

    const { peerRenders } = this.#run.engine.limits;
    const produceOnce = (pair: Pair): Promise<Neighbour | Unchecked> => {
      const result = this.#produced.get(pair) ?? this.#produce(pair);
      this.#produced.set(pair, result);
      return result;
    };
    const results = await pMap(wanted.slice(0, peerRenders), produceOnce, { concurrency: RELEASES_AT_ONCE });
    const unchecked = results.filter((result) => "what" in result);
    const left = wanted.slice(peerRenders);
    if (left.length > 0) unchecked.push(notChecked(left, `only ${peerRenders} other releases are read (peerRenders)`));
    return { neighbours: results.filter((result) => "holds" in result), unchecked };
  }
}
