import { isDeepStrictEqual } from "node:util";
import { indexById, type KubeObject } from "../kube/object.ts";
import { isHelm } from "../kube/ownership.ts";
import { deployerKeyOf, deployerOf } from "../model/deployers/registry.ts";
import { isOwnWriter } from "../model/deployers/writers.ts";
import type { ApplyMethod } from "../model/options.ts";
import type { Release } from "../model/release.ts";
import { hasChart } from "../model/release.ts";
import type { Unchecked } from "../model/unchecked.ts";
import type { Manifest } from "../producers/output.ts";
import { NO_RENDER_FACTS } from "../rules/model/render-facts.ts";
import type { Scenario } from "../rules/model/scenario.ts";
import type { State } from "../sources/release-state.ts";
import type { StoredRelease } from "../sources/state.ts";
import type { Deployed, SchemaCheck } from "../upgrade/deployed.ts";
import { withoutSecretValues } from "../upgrade/live-secrets.ts";
import { Predictor } from "../upgrade/predict.ts";
import { schemaCheckFor } from "../upgrade/schema-check.ts";
import { isServerSideAssumed, withAppliedCrds } from "./flux-upgrades.ts";

/** The release's record tells how Helm applied it. Failing that, so do its live objects. */
function wasAppliedServerSide(release: Release, { stored, live }: State): boolean {
  if (stored?.latest) return stored.latest.applyMethod === "ssa";
  const own = new Set(stored?.objects.map(({ id }) => id));
  const managers = live?.objects.flatMap((object) => (own.has(object.id) && object.managers) || []) ?? [];
  const appliers = managers.filter(({ operation }) => operation === "Apply");
  return appliers.some((manager) => (hasChart(release) ? isHelm(manager) : isOwnWriter(release, manager)));
}

/** `deployed` are the stored objects, or what stands in for them. */
export function applyMethodOf(release: Release, state: State, deployed = state.stored?.objects ?? []): ApplyMethod {
  const { options, target } = release.source;
  if (release.policy.apply) return release.policy.apply;
  if (target.helm === 3) return "client";
  const isServerSide = wasAppliedServerSide(release, state) || isServerSideAssumed(release, state, deployed);
  const recorded = isServerSide ? "server" : "client";
  const method = options.apply === "recorded" ? recorded : options.apply;
  return method === "server" && deployerOf(release).merge.forcesConflicts ? "server-force" : method;
}

/** `apply` comes from the base branch. Only a switch to `server` goes over it, since that lets less through. */
export function withSwitchedApply(base: Release, head: Release): Release {
  const isSwitched = head.source.options.apply === "server" && base.source.options.apply !== "server";
  return isSwitched && head.policy.apply ? { ...head, policy: { ...head.policy, apply: "server" } } : head;
}

export function isAppliedOtherwise(base: Release, head: Release): boolean {
  const wayOf = ({ source, policy }: Release): unknown => [source.options, source.target.helm, policy.apply];
  return !isDeepStrictEqual(wayOf(base), wayOf(head));
}

function withOwnWriter(object: KubeObject, release: Release): KubeObject {
  if (!deployerOf(release).writer || !object.managers) return object;
  const managers = object.managers.map((manager) =>
    isOwnWriter(release, manager) ? { ...manager, isDeployer: true } : manager,
  );
  return { ...object, managers };
}

/** What the configuration asks of the result. */
export type Demands = Pick<Scenario, "intent" | "contract">;

export interface UpgradeStart {
  release: Release;
  state: State;
  /** Stands in where `state` has no stored release. */
  standIn?: StoredRelease;
  /** Every object that will be proposed. */
  renders: KubeObject[];
  /** `helm get manifest` leaves hooks out, so base's stand in for them. */
  baseHooks?: KubeObject[];
  checkSchema?: SchemaCheck;
  /** Only for a user's own files: a pull request could test guesses at them. */
  comparesLiveSecrets?: boolean;
}

/** Predicts the upgrade from one deployed state to any render. */
export class Upgrades {
  readonly deployed: Deployed;
  readonly #predictor: Predictor;
  readonly #release: Release;
  readonly #state: State;
  /** Loads what the prediction needs for these objects. */
  static async start(start: UpgradeStart, hooks: KubeObject[]): Promise<Upgrades> {
    const checkSchema = await schemaCheckFor([...start.renders, ...hooks, ...(start.state.live?.objects ?? [])]);
    return new Upgrades({ ...start, checkSchema });
  }

  constructor(start: UpgradeStart) {
    const { release, state, standIn, renders, baseHooks = [], checkSchema, comparesLiveSecrets } = start;
    const { objects = [], hooks = [], latest } = state.stored ?? standIn ?? {};
    const stored = indexById(objects);
    const readable = (object: KubeObject): KubeObject =>
      comparesLiveSecrets ? object : withoutSecretValues(object, stored.get(object.id));
    const live = state.live && indexById(state.live.objects.map((object) => readable(withOwnWriter(object, release))));
    this.#release = release;
    this.#state = state;

    this.deployed = {
      release: release.id,
      deployer: deployerKeyOf(release),
      options: release.source.options,
      apply: applyMethodOf(release, state, objects),
      helm: release.source.target.helm ?? (latest?.applyMethod && 4),
      stored,
      storedHooks: state.source === "file" && hooks.length === 0 ? baseHooks : hooks,
      checkSchema,
      live,
      unread: (id) => !live?.has(id) && !this.#isAbsent(id),
      status: latest?.status,
      kubeVersion: state.facts?.kubeVersion ?? release.source.target.kubeVersion,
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
    { objects, hooks, uncertain, isPartial }: Manifest,
    demands: Demands & Pick<Scenario, "lost">,
    baseline?: Scenario,
    facts = NO_RENDER_FACTS,
  ): Scenario {
    const prediction = this.#predictor.predict(objects, { hooks, unapplied: facts.unapplied, isPartial });
    const after = new Map(prediction.after);
    for (const [id, object] of prediction.before) if (uncertain.has(id) && !after.has(id)) after.set(id, object);
    const scenario: Scenario = {
      ...prediction,
      ...demands,
      after,
      refusals: [...facts.refusals, ...prediction.refusals],
      regenerated: facts.regenerated,
      mangled: facts.mangled,
      randomNames: facts.randomNames,
      release: this.#release,
      deployed: this.deployed,
      rendered: indexById(objects),
      hooks,
      listed: this.#state.live?.listed ?? new Set(),
      uncertain,
      isAbsent: (id) => this.#isAbsent(id),
      installed: (object) => this.#predictor.installed(object),
      baseline,
    };
    return withAppliedCrds(scenario, facts.changedCrds ?? []);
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
