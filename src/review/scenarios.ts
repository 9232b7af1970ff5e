import type { Release } from "../config/release.ts";
import type { EnvContract, Intent } from "../config/repository.ts";
import { indexById, type KubeObject } from "../kube/object.ts";
import { isHelm } from "../kube/ownership.ts";
import type { Unchecked } from "../rules/rule.ts";
import type { Scenario } from "../rules/support/scenario.ts";
import type { StoredRelease } from "../sources/state.ts";
import { withoutSecretValues } from "../upgrade/live-secrets.ts";
import { type Deployed, Predictor } from "../upgrade/predict.ts";
import type { ApplyMethod } from "../upgrade/refusal.ts";
import type { State } from "./deployed.ts";
import type { Settled } from "./settle.ts";

/** The release's record tells how Helm applied it. Failing that, so do its live objects. */
export function applyMethodOf({ apply, helm }: Pick<Release, "apply" | "helm">, { stored, live }: State): ApplyMethod {
  if (apply || helm === 3) return apply ?? "client";
  if (stored?.latest) return stored.latest.applyMethod === "ssa" ? "server" : "client";
  const own = new Set(stored?.objects.map(({ id }) => id));
  const wasApplied = ({ id, managers }: KubeObject): boolean =>
    own.has(id) && (managers ?? []).some((it) => isHelm(it) && it.operation === "Apply");
  return live?.objects.some(wasApplied) ? "server" : "client";
}

/** Predicts the upgrade from one deployed state to any render. */
export class Upgrades {
  readonly deployed: Deployed;
  readonly #predictor: Predictor;
  readonly #release: Release;
  readonly #state: State;
  readonly #storedHooks: KubeObject[];

  constructor(release: Release, state: State, standIn: StoredRelease, renders: KubeObject[]) {
    const { objects, hooks, latest } = state.stored ?? standIn;
    const stored = indexById(objects);
    const live =
      state.live && indexById(state.live.objects.map((object) => withoutSecretValues(object, stored.get(object.id))));
    this.#release = release;
    this.#state = state;
    this.#storedHooks = hooks;
    this.deployed = {
      release,
      deployer: release.deployer,
      apply: applyMethodOf(release, state),
      stored,
      live,
      unread: (id) => !live?.has(id) && !this.#isAbsent(id),
      status: latest?.status,
      kubeVersion: state.facts?.kubeVersion ?? release.kubeVersion,
      // An old snapshot's list may lack what was installed since, and a first install brings its own definitions.
      served: state.source === "cluster" && state.facts ? new Set(state.facts.apis) : undefined,
    };
    this.#predictor = new Predictor(this.deployed, renders);
  }

  #isAbsent(id: string): boolean {
    const absent = this.#state.live?.absent;
    return absent === "all" ? !this.deployed.live?.has(id) : (absent?.has(id) ?? false);
  }

  to(
    { objects, hooks, uncertain }: Settled,
    policy: { intent: Intent[]; contract?: EnvContract },
    baseline?: Scenario,
  ): Scenario {
    const prediction = this.#predictor.predict(objects);
    const after = new Map(prediction.after);
    for (const [id, object] of prediction.before) if (uncertain.has(id) && !after.has(id)) after.set(id, object);
    return {
      ...prediction,
      ...policy,
      after,
      release: this.#release,
      deployed: this.deployed,
      rendered: indexById(objects),
      hooks,
      // `helm get manifest` leaves hooks out, so base's stand in for them.
      storedHooks:
        this.#state.source === "file" && this.#storedHooks.length === 0 ? (baseline?.hooks ?? []) : this.#storedHooks,
      uncertain,
      isAbsent: (id) => this.#isAbsent(id),
      installed: (object) => this.#predictor.installed(object),
      baseline,
    };
  }

  /** What the prediction had to do without. */
  *caveats(rendered: KubeObject[]): Generator<Unchecked> {
    const { live, stored, unread } = this.deployed;
    if (!live) {
      if (this.#state.stored)
        yield { what: "live objects", reason: "the stored manifest stands in for them, so edits by hand are not seen" };
      return;
    }
    if ([...stored.keys()].some((id) => live.has(id) && !live.get(id)?.managers)) {
      yield {
        what: "who wrote each field",
        reason: "the live objects lack managedFields; pass `--show-managed-fields` to kubectl",
      };
    }
    if (this.#state.source === "snapshot" && rendered.some(({ id }) => !stored.has(id) && unread?.(id))) {
      yield { what: "whether new objects exist already", reason: "the snapshot does not cover them" };
    }
  }
}
