import { append, type JsonMap, newMap } from "../kube/json.ts";
import { apiOf, indexById, isBuiltIn, type KubeObject, type Objects } from "../kube/object.ts";
import type { Manager } from "../kube/ownership.ts";
import { dataOf } from "../kube/references.ts";
import { builtInKind, customShape, type Shape, UNKNOWN_KIND } from "../kube/shape.ts";
import type { Deployer } from "../model/deployers/deployer.ts";
import { DEPLOYERS } from "../model/deployers/registry.ts";
import type { ApplyMethod, DeployOptions } from "../model/options.ts";
import { PLAIN_UPGRADE } from "../model/options.ts";
import { code } from "../text/phrases.ts";
import { apiRefusals } from "./api-refusals.ts";
import { emptyRefusal, syncRefusals } from "./argocd-refusals.ts";
import type { LateDefinition } from "./definitions.ts";
import { definitionOfKind } from "./definitions.ts";
import type { Deployed } from "./deployed.ts";
import { hookRunIn, leftoverOf, leftoverRefusals } from "./hooks.ts";
import { twoWayMerge } from "./merge-patch.ts";
import { namespaceRefusals } from "./namespace-flag.ts";
import { takenNodePorts } from "./node-ports.ts";
import type { Refusal } from "./refusal.ts";
import { fieldsOf, repeatedKeys, serverApply } from "./server-apply.ts";
import { sizeRefusals } from "./sizes.ts";
import { threeWayMerge } from "./strategic-merge.ts";
import { checkTypes } from "./type-check.ts";
import type { Written } from "./update.ts";
import { created, updated } from "./update.ts";
import { validate } from "./validate.ts";

/** What an upgrade is given besides its ordinary objects. */
export interface Besides {
  hooks?: readonly KubeObject[];
  /** What only `crds/` defines, of the kinds that the render uses. */
  unapplied?: readonly LateDefinition[];
  /** There may be more objects than those proposed. */
  isPartial?: boolean;
}

export interface Prediction {
  before: Objects;
  /** As if the upgrade went through, whatever the refusals. An untouched object is the same object in both. */
  after: Objects;
  refusals: Refusal[];
  /** Fields that their kind lacks, which a client-side patch drops with no more than a warning. */
  dropped: Refusal[];
  /** The ids of the objects that are deleted and made anew. */
  recreated: ReadonlySet<string>;
}

interface Applied {
  object: KubeObject;
  refusals: Refusal[];
  isRecreated?: boolean;
}

/** Predicts upgrades from one deployed state. An object that two renders share is worked out once. */
export class Predictor {
  readonly #deployed: Deployed;
  readonly #deployer: Deployer;
  readonly #options: DeployOptions;
  readonly #before = new Map<string, KubeObject>();
  readonly #applied = new Map<KubeObject, Applied>();
  readonly #definitions: KubeObject[];
  readonly #customShapes = new Map<string, Shape>();

  /** `renders` spares work: an object that a render repeats word for word is built from that render. */
  constructor(deployed: Deployed, renders: readonly KubeObject[] = []) {
    this.#deployed = deployed;
    this.#deployer = DEPLOYERS[deployed.deployer];
    this.#options = deployed.options ?? PLAIN_UPGRADE;
    const { stored, live, unread } = deployed;
    // Helm applies a chart's own definitions ahead of the objects that use them.
    this.#definitions = [...renders.toReversed(), ...(live?.values() ?? []), ...stored.values()].filter(
      (object) => object.defines,
    );
    const repeated = new Map(renders.map((object) => [object.document, object]));
    for (const [id, object] of live ?? []) this.#before.set(id, object);
    for (const [id, object] of stored) {
      if (live && !unread?.(id)) continue;
      const twin = object.document && repeated.get(object.document);
      const installed = this.#apply(twin ?? object, undefined);
      this.#before.set(id, installed.object);
      // A key with no value is the exception: an install stores it empty, and a patch removes it.
      if (twin && !this.#deployer.merge.replaces?.(twin, this.#options) && !Object.values(dataOf(twin)).includes(null))
        this.#applied.set(twin, installed);
    }
  }

  predict(proposed: readonly KubeObject[], { hooks = [], unapplied = [], isPartial }: Besides = {}): Prediction {
    const { status } = this.#deployed;
    const after = new Map(this.#before);
    const refusals: Refusal[] = [];
    if (status?.startsWith("pending") && !this.#deployer.unlocksPending)
      refusals.push({ reason: "pending", path: [], detail: `is ${code(status)}` });
    const pruned = this.#leaving(proposed, hooks);
    const skipped = isPartial ? undefined : emptyRefusal(this.#deployed, proposed, pruned);
    if (skipped) refusals.push(skipped);
    const leaving = skipped ? [] : pruned.map(({ id }) => id);
    if (this.#deployer.merge.deletesFirst) for (const id of leaving) after.delete(id);
    const rendered = new Set<string>();
    const recreated = new Set<string>();
    for (const object of this.#deployer.merge.takesLastRepeat ? indexById(proposed).values() : proposed) {
      if (this.#isSkipped(object)) continue;
      // A second object of one name is applied on top of the first.
      const isRepeat = rendered.has(object.id);
      const applied = (isRepeat ? undefined : this.#applied.get(object)) ?? this.#apply(object, after.get(object.id));
      if (!isRepeat) this.#applied.set(object, applied);
      rendered.add(object.id);
      if (applied.isRecreated) recreated.add(object.id);
      after.set(object.id, applied.object);
      append(refusals, [...applied.refusals, ...takenNodePorts(applied.object, after.values())]);
      if (isRepeat) append(refusals, this.#repeatRefusals(object));
    }
    for (const id of leaving) after.delete(id);
    append(
      refusals,
      hooks.flatMap((hook) => this.#hookRefusals(hook)),
    );
    const written = [
      ...proposed.filter(({ id }) => rendered.has(id)),
      ...hooks.filter((hook) => hookRunIn(this.#deployed, hook)),
    ];
    append(refusals, [...apiRefusals(this.#deployed, written, unapplied), ...this.#schemaRefusals(written, after)]);
    append(refusals, syncRefusals(this.#deployed, written, this.#definitions));
    const isDropped = ({ reason, object }: Refusal): boolean =>
      reason === "unknown-field" && object !== undefined && this.#dropsUnknownFields(object);
    return {
      before: this.#before,
      after,
      recreated,
      refusals: refusals.filter((it) => !isDropped(it)),
      dropped: refusals.filter(isDropped),
    };
  }

  /** The object as a fresh install would leave it. */
  installed(object: KubeObject): KubeObject {
    return this.#apply(object, undefined).object;
  }

  #methodFor(object: KubeObject): ApplyMethod {
    return this.#deployer.merge.methodFor(object, this.#deployed.apply);
  }

  #dropsUnknownFields(object: KubeObject): boolean {
    const { refusesUnknownFields, dropsUnknownFields } = this.#deployer.merge;
    if (this.#methodFor(object) === "client") return !refusesUnknownFields?.(this.#options);
    return dropsUnknownFields?.(object) ?? false;
  }

  #isSkipped(object: KubeObject): boolean {
    const live = this.#deployed.live?.get(object.id);
    return this.#deployer.merge.skips?.(object, this.#before.has(object.id), live) ?? false;
  }

  /** The objects that the upgrade deletes. */
  #leaving(proposed: readonly KubeObject[], hooks: readonly KubeObject[]): KubeObject[] {
    const { keep, isSkipped } = this.#deployer;
    const rendered = indexById([...proposed, ...hooks.filter((hook) => isSkipped?.(hook))]);
    const dropped = [...this.#deployed.stored.keys()].filter((id) => !rendered.has(id));
    return dropped
      .flatMap((id) => this.#before.get(id) ?? [])
      .filter((it) => !keep.applies(it, this.#options, proposed));
  }

  #repeatRefusals(object: KubeObject): Refusal[] {
    const { refusesRepeats } = this.#deployer.merge;
    const isNew = !this.#before.has(object.id) && !this.#deployed.stored.has(object.id);
    const isByHelm3 = this.#methodFor(object) === "client" && this.#deployed.helm !== 4;
    const isRefused = refusesRepeats === "when-new" ? isNew && isByHelm3 : refusesRepeats === "always";
    return isRefused ? [{ reason: "rendered-twice", object, path: [], detail: "is rendered twice" }] : [];
  }

  #hookRefusals(hook: KubeObject): Refusal[] {
    const run = hookRunIn(this.#deployed, hook);
    if (!run) return [];
    const { object, refusals } = this.#apply(hook, undefined);
    const leftover = run.replacesLeftover ? undefined : leftoverOf(hook.id, this.#deployed, this.#before);
    if (!leftover) return refusals;
    if (!run.patchesLeftover) return [...refusals, ...leftoverRefusals(hook, object, leftover, this.#methodFor(hook))];
    const frozen = this.#apply(hook, leftover.object).refusals.filter(({ reason }) => reason === "immutable");
    return [...refusals, ...frozen.map((it) => ({ ...it, doubt: it.doubt ?? leftover.doubt }))];
  }

  *#schemaRefusals(written: KubeObject[], after: Objects): Generator<Refusal> {
    const { checkSchema } = this.#deployed;
    if (!checkSchema) return;
    const definitions = [...after.values()].filter(({ schemas }) => schemas);
    for (const object of written.filter((it) => !isBuiltIn(it))) {
      const schema = definitionOfKind(object, definitions)?.schemas?.get(apiOf(object));
      const bodies = {
        rendered: object.body,
        merged: (after.get(object.id) ?? object).body,
        current: this.#before.get(object.id)?.body,
      };
      for (const refusal of checkSchema(schema, bodies)) yield { ...refusal, object };
    }
  }

  #mergeShape(object: KubeObject): Shape {
    if (isBuiltIn(object)) return object.shape;
    const api = apiOf(object);
    const known = this.#customShapes.get(api);
    const schema = known ? undefined : this.#definitions.find(({ defines = {} }) => api in defines)?.defines?.[api];
    const shape = known ?? (schema ? customShape(schema) : UNKNOWN_KIND);
    this.#customShapes.set(api, shape);
    return shape;
  }

  #merge(proposed: KubeObject, config: JsonMap, current: KubeObject, shape: Shape): Written {
    const { merge } = this.#deployer;
    const apply = this.#methodFor(proposed);
    const last = this.#deployed.stored.get(proposed.id)?.body;
    if (apply !== "client") {
      const managers = (merge.ownsByManagedFields && current.managers) || [
        { name: "helm", operation: "Apply", fields: fieldsOf(last ?? newMap(), shape) },
      ];
      const asOwn = (manager: Manager): Manager =>
        merge.absorbs?.(manager, proposed, current) ? { ...manager, operation: "Apply", isDeployer: true } : manager;
      const merged = serverApply(current.body, config, shape, managers.map(asOwn));
      return apply === "server-force"
        ? { ...merged, refusals: merged.refusals.filter(({ reason }) => reason !== "conflict") }
        : merged;
    }
    // An adopted object is patched as if the release had always held the new render.
    const sides = { stored: last ?? config, proposed: config, live: current.body };
    // Helm's client knows neither APIService nor any custom kind.
    const isTwoWay = merge.twoWayForCustomKinds && (!isBuiltIn(proposed) || proposed.kind === "APIService");
    return isTwoWay
      ? { body: twoWayMerge(sides.stored, config, current.body), refusals: [] }
      : threeWayMerge(sides, shape);
  }

  #keepsCopyOf(object: KubeObject): boolean {
    const { keepsCopy, replaces } = this.#deployer.merge;
    return keepsCopy && this.#methodFor(object) === "client" && !replaces?.(object, this.#options);
  }

  #apply(proposed: KubeObject, current: KubeObject | undefined): Applied {
    const { release, live, stored } = this.#deployed;
    const apply = this.#methodFor(proposed);
    const shape = this.#mergeShape(proposed);
    const config = this.#deployer.mark(proposed.body, release, live?.get(proposed.id) ?? stored.get(proposed.id));
    const write = { proposed, config, shape };
    const written = current
      ? updated(write, current, this.#deployed, (body) => this.#merge(proposed, body, current, shape))
      : created(write, this.#deployed);
    const object: KubeObject = { ...proposed, body: written.body, managers: undefined, status: current?.status };
    // Our table has the fields of a kind's current version only.
    const isExact =
      !isBuiltIn(proposed) || builtInKind(proposed.apiVersion, proposed.kind)?.apiVersion === proposed.apiVersion;
    const faults = checkTypes(config, shape).filter(({ reason }) => isExact || reason === "wrong-type");
    const refusals = [
      ...faults,
      ...(apply === "client" ? [] : repeatedKeys(config, shape)),
      ...written.refusals,
      ...namespaceRefusals(proposed, this.#deployed),
      ...sizeRefusals(proposed, this.#keepsCopyOf(proposed)),
      ...(faults.some(({ reason }) => reason === "wrong-type") ? [] : validate(object)),
    ];
    const { recreates, recreatesIfInvalid } = this.#deployer.merge;
    const isInvalid = refusals.some(({ reason, doubt }) => reason === "invalid" && !doubt);
    const isDeleted = recreatesIfInvalid && isInvalid && current && recreates(proposed, this.#options, current);
    const isRecreated = written.isRecreated || isDeleted;
    return { object, refusals: refusals.map((refusal) => ({ ...refusal, object })), isRecreated };
  }
}
