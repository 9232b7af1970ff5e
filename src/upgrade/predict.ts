import type { DeployerName } from "../config/repository.ts";
import { at, type JsonMap, newMap } from "../kube/json.ts";
import { annotation, apiOf, idOf, isBuiltIn, type KubeObject, type Objects } from "../kube/object.ts";
import { dataOf } from "../kube/references.ts";
import { builtInKind, customShape, type Shape, UNKNOWN_KIND } from "../kube/shape.ts";
import type { Deployer, ReleaseName } from "../model/deployers/deployer.ts";
import { belongsTo, RELEASE_NAME } from "../model/deployers/helm.ts";
import { DEPLOYERS } from "../model/deployers/registry.ts";
import type { ApplyMethod, DeployOptions } from "../model/options.ts";
import { PLAIN_UPGRADE } from "../model/options.ts";
import { code } from "../text/phrases.ts";
import { admit } from "./admit.ts";
import { immutableChanges } from "./immutable.ts";
import { twoWayMerge } from "./merge-patch.ts";
import type { Refusal } from "./refusal.ts";
import { type ClusterApis, unservedApi } from "./served-apis.ts";
import { fieldsOf, repeatedKeys, serverApply } from "./server-apply.ts";
import { threeWayMerge } from "./strategic-merge.ts";
import { checkTypes } from "./type-check.ts";
import { validate } from "./validate.ts";

/** Everything that an upgrade starts from. */
export interface Deployed extends ClusterApis {
  release: ReleaseName;
  deployer: DeployerName;
  options?: DeployOptions;
  apply: ApplyMethod;
  stored: Objects;
  /** Without it, the stored objects stand in, as the server would have defaulted them. */
  live?: Objects;
  /** Objects that `live` says nothing about. The stored object stands in for each. */
  unread?: (id: string) => boolean;
  /** The status of the latest revision. */
  status?: string;
}

export interface Prediction {
  before: Objects;
  /** As if the upgrade went through, whatever the refusals. An untouched object is the same object in both. */
  after: Objects;
  refusals: Refusal[];
  /** Fields that their kind lacks, which a client-side patch drops with no more than a warning. */
  dropped: Refusal[];
}

interface Applied {
  object: KubeObject;
  refusals: Refusal[];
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
      const created = this.#apply(twin ?? object, undefined);
      this.#before.set(id, created.object);
      // A key with no value is the exception: an install stores it empty, and a patch removes it.
      if (twin && !Object.values(dataOf(twin)).includes(null)) this.#applied.set(twin, created);
    }
  }

  predict(proposed: readonly KubeObject[]): Prediction {
    const { stored, status } = this.#deployed;
    const after = new Map(this.#before);
    const refusals: Refusal[] = [];
    if (status?.startsWith("pending")) refusals.push({ reason: "pending", path: [], detail: `is ${code(status)}` });
    const rendered = new Set<string>();
    for (const object of proposed) {
      // A second object of one name is applied on top of the first.
      const isRepeat = rendered.has(object.id);
      const applied = (isRepeat ? undefined : this.#applied.get(object)) ?? this.#apply(object, after.get(object.id));
      if (!isRepeat) this.#applied.set(object, applied);
      rendered.add(object.id);
      after.set(object.id, applied.object);
      refusals.push(...applied.refusals);
    }
    for (const id of stored.keys()) {
      const current = this.#before.get(id);
      if (current && !rendered.has(id) && !this.#deployer.keep.applies(current, this.#options)) after.delete(id);
    }
    const isDropped = ({ reason, object }: Refusal): boolean =>
      reason === "unknown-field" && object !== undefined && this.#methodFor(object) === "client";
    const all = [...refusals, ...this.#unservedApis(proposed)];
    return {
      before: this.#before,
      after,
      refusals: all.filter((it) => !isDropped(it)),
      dropped: all.filter(isDropped),
    };
  }

  /** The object as a fresh install would leave it. */
  installed(object: KubeObject): KubeObject {
    return this.#apply(object, undefined).object;
  }

  #methodFor(object: KubeObject): ApplyMethod {
    return this.#deployer.merge.methodFor(object, this.#deployed.apply);
  }

  *#unservedApis(proposed: readonly KubeObject[]): Generator<Refusal> {
    const { stored, live } = this.#deployed;
    const proven = new Set([...stored.values(), ...(live?.values() ?? [])].map(apiOf));
    const recorded = this.#deployer.state === "helm-record" ? stored.values() : [];
    // Helm needs every API before it applies anything.
    const isDefinedFirst = (object: KubeObject): boolean =>
      this.#deployer.crds === "applies" && proposed.some(({ defines }) => defines && apiOf(object) in defines);
    for (const [reason, objects] of [
      ["unserved-api", proposed],
      ["stored-api", recorded],
    ] as const) {
      for (const object of objects) {
        const { detail, assumed } = unservedApi(object, this.#deployed, proven) ?? {};
        if (!detail || isDefinedFirst(object)) continue;
        yield { reason, object, path: ["apiVersion"], detail, doubt: assumed ? "unknown-version" : undefined };
      }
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

  #merge(
    proposed: KubeObject,
    config: JsonMap,
    current: KubeObject,
    shape: Shape,
  ): { body: JsonMap; refusals: Refusal[] } {
    const { merge } = this.#deployer;
    const apply = this.#methodFor(proposed);
    const last = this.#deployed.stored.get(proposed.id)?.body;
    if (apply !== "client") {
      const managers = (merge.ownsByManagedFields && current.managers) || [
        { name: "helm", operation: "Apply", fields: fieldsOf(last ?? newMap(), shape) },
      ];
      const merged = serverApply(current.body, config, shape, managers);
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

  *#updateRefusals(proposed: KubeObject, current: KubeObject, body: JsonMap): Generator<Refusal> {
    const { stored, release, live } = this.#deployed;
    const { merge } = this.#deployer;
    const { ownership } = this.#options;
    const takesOwnership = ownership === "usual" ? merge.takesOwnership : ownership === "takes";
    const isAdopted = stored.get(proposed.id)?.apiVersion !== proposed.apiVersion;
    if (isAdopted && !takesOwnership && !belongsTo(current, release)) {
      const owner = annotation(current, RELEASE_NAME);
      const detail = `already exists and ${owner ? `belongs to the release ${code(owner)}` : "belongs to no release"}`;
      yield { reason: "not-owned", path: [], detail };
      return;
    }
    if (!isBuiltIn(proposed) || merge.recreates(proposed, this.#options)) return;
    const expandable = (name: string): boolean | undefined => {
      const storageClass = live?.get(
        idOf({ apiVersion: "storage.k8s.io/v1", kind: "StorageClass", namespace: "", name }),
      );
      return storageClass && storageClass.body.allowVolumeExpansion === true;
    };
    const mayBeGone = !live?.has(current.id) && at(current.body, "spec", "ttlSecondsAfterFinished") !== undefined;
    for (const refusal of immutableChanges(current, body, expandable)) {
      yield mayBeGone ? { ...refusal, doubt: "expired-job" } : refusal;
    }
  }

  #apply(proposed: KubeObject, current: KubeObject | undefined): Applied {
    const { release, live, stored } = this.#deployed;
    const apply = this.#methodFor(proposed);
    const shape = this.#mergeShape(proposed);
    const config = this.#deployer.mark(proposed.body, release, live?.get(proposed.id) ?? stored.get(proposed.id));
    const merged = current ? this.#merge(proposed, config, current, shape) : { body: config, refusals: [] };
    const body = admit(merged.body, shape, current?.body);
    const object: KubeObject = { ...proposed, body, managers: undefined, status: current?.status };
    // Our table has the fields of a kind's current version only.
    const isExact =
      !isBuiltIn(proposed) || builtInKind(proposed.apiVersion, proposed.kind)?.apiVersion === proposed.apiVersion;
    const faults = checkTypes(config, shape).filter(({ reason }) => isExact || reason === "wrong-type");
    const refusals = [
      ...faults,
      ...(apply === "client" ? [] : repeatedKeys(config, shape)),
      ...merged.refusals,
      ...(current ? this.#updateRefusals(proposed, current, body) : []),
      ...(faults.some(({ reason }) => reason === "wrong-type") ? [] : validate(object)),
    ];
    return { object, refusals: refusals.map((refusal) => ({ ...refusal, object })) };
  }
}
