// All that a render takes from a stored manifest is its kinds. So Helm starts on a guess at them, while the manifest is
// parsed. A wrong guess costs time and nothing else.

import { setTimeout as pause } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { documentsIn } from "../kube/manifest.ts";
import type { RenderContext } from "../render/plan.ts";
import type { Rendering } from "../render/render.ts";
import type { BothSides, Renders } from "./both-sides.ts";
import { renderBothSides } from "./both-sides.ts";
import type { Run } from "./run.ts";
import type { State } from "./state.ts";
import { renderContext } from "./state.ts";

const UNPARSED: State = { source: "file", caveats: [] };
const API_VERSION = /^apiVersion: +["']?([\w./-]+)/m;
const KIND = /^kind: +["']?(\w+)/m;
const HOOK = /^ {2,8}["']?helm\.sh\/hook["']?:/m;
/** A side that is remembered is there at once, and the other needs this thread to reach Helm. */
const MILLISECONDS_TO_REACH_HELM = 20;

/** Each `apiVersion/Kind`, by the look of the text. Undefined where that does not tell. */
function likelyApis(manifest: string): string[] | undefined {
  const apis = new Set<string>();
  for (const document of documentsIn(manifest)) {
    const apiVersion = API_VERSION.exec(document)?.[1];
    const kind = KIND.exec(document)?.[1];
    if (kind?.endsWith("List")) return undefined;
    const isHook = document.includes("helm.sh/hook") && HOOK.test(document);
    if (apiVersion && kind && !isHook) apis.add(`${apiVersion}/${kind}`);
  }
  return apis.size > 0 ? [...apis] : undefined;
}

type Request = BothSides & Pick<RenderContext, "fetchChart" | "formerValues">;

export class EarlyRenders {
  readonly #run: Run;
  readonly #request: Request;
  readonly #first: Promise<Rendering>;
  #onRendered: ((rendering: Rendering) => void) | undefined;
  #guess: { context: RenderContext; renders: Promise<Renders>; ended: Promise<unknown> } | undefined;

  constructor(run: Run, request: Request) {
    this.#run = run;
    this.#request = request;
    this.#first = new Promise((resolve) => {
      this.#onRendered = resolve;
    });
  }

  begin(manifest: string): void {
    const apis = likelyApis(manifest);
    if (!apis) return;
    const { fetchChart, formerValues } = this.#request;
    const context = { ...renderContext(UNPARSED, fetchChart), formerValues, apis };
    const renders = renderBothSides(this.#run, this.#request, UNPARSED, context, this.#onRendered);
    this.#guess = { context, renders, ended: Promise.allSettled([renders]) };
  }

  /** Both renders, for the state as it has turned out. */
  async finish(state: State, context: RenderContext): Promise<Renders> {
    const guess = this.#guess;
    if (guess && isDeepStrictEqual(guess.context, context)) return guess.renders;
    await guess?.ended;
    return renderBothSides(this.#run, this.#request, state, context, this.#onRendered);
  }

  /** The side that Helm has finished, if it is still busy with the other. */
  firstOf(rendering: Promise<unknown>): Promise<Rendering | undefined> {
    const first = pause(MILLISECONDS_TO_REACH_HELM, undefined, { ref: false }).then(() => this.#first);
    return Promise.race([rendering.then(() => undefined), first]);
  }
}
