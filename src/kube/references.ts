import { at, type JsonMap, type Maybe, mapAt, mapsAt, newMap, numberAt, scalarOf, textAt } from "./json.ts";
import { idOf, type KubeObject, type ObjectRef, titleOf } from "./object.ts";
import type { Path } from "./path.ts";
import { coreRef, podOf } from "./workload.ts";

export interface Reference {
  from: KubeObject;
  path: Path;
  target: ObjectRef;
  targetId: string;
  /** The data key, or a Service's port, where only one is meant. */
  key?: string;
  /** False where a missing target is passed over. */
  required: boolean;
  via: "env" | "volume" | "other";
  volume?: string;
}

type Details = Partial<Pick<Reference, "key" | "required" | "via" | "volume">>;
type Add = (kind: string, name: Maybe, path: Path, details?: Details, elsewhere?: Partial<ObjectRef>) => void;

function podReferences(object: KubeObject, add: Add): void {
  const pod = podOf(object);
  if (!pod) return;
  const root = [...pod.templatePath, "spec"];
  const addSource = (kind: string, source: Maybe, path: Path, details: Details): void => {
    const name = at(source, "name") ?? at(source, "secretName");
    const required = at(source, "optional") !== true;
    const keys = [textAt(source, "key"), ...mapsAt(source, "items").map((item) => textAt(item, "key"))].filter(Boolean);
    for (const key of keys.length > 0 ? keys : [undefined]) add(kind, name, path, { ...details, key, required });
  };
  const addEither = (holder: Maybe, suffix: string, path: Path, details: Details): void => {
    addSource("ConfigMap", at(holder, `configMap${suffix}`), path, details);
    addSource("Secret", at(holder, `secret${suffix}`), path, details);
  };
  for (const { spec, path } of pod.containers) {
    for (const source of mapsAt(spec, "envFrom")) addEither(source, "Ref", [...path, "envFrom"], { via: "env" });
    for (const { name = "", valueFrom } of mapsAt(spec, "env")) {
      if (valueFrom) addEither(valueFrom, "KeyRef", [...path, "env", { name }], { via: "env" });
    }
  }
  const claimTemplates = mapsAt(object.body, "spec", "volumeClaimTemplates").map((claim) =>
    textAt(claim, "metadata", "name"),
  );
  for (const volume of mapsAt(pod.spec, "volumes")) {
    const name = textAt(volume, "name") ?? "";
    // A StatefulSet puts its own claim in place of a volume of that name.
    if (claimTemplates.includes(name)) continue;
    const path = [...root, "volumes", { name }];
    for (const holder of [volume, ...mapsAt(volume, "projected", "sources")]) {
      addEither(holder, "", path, { via: "volume", volume: name });
    }
    add("PersistentVolumeClaim", at(volume, "persistentVolumeClaim", "claimName"), path);
  }
  for (const { name } of mapsAt(pod.spec, "imagePullSecrets")) {
    add("Secret", name, [...root, "imagePullSecrets"], { required: false });
  }
  add("ServiceAccount", pod.spec.serviceAccountName, [...root, "serviceAccountName"]);
}

function ingressReferences(body: JsonMap, add: Add): void {
  const paths = mapsAt(body, "spec", "rules").flatMap((rule) => mapsAt(rule, "http", "paths"));
  for (const backend of [at(body, "spec", "defaultBackend"), ...paths.map((path) => path.backend)]) {
    const port = at(backend, "service", "port", "name") ?? at(backend, "service", "port", "number");
    add("Service", at(backend, "service", "name"), ["spec", "rules"], { key: port ? String(port) : undefined });
  }
  for (const { secretName } of mapsAt(body, "spec", "tls"))
    add("Secret", secretName, ["spec", "tls"], { required: false });
}

function routeReferences({ body, namespace }: KubeObject, add: Add): void {
  for (const backend of mapsAt(body, "spec", "rules").flatMap((rule) => mapsAt(rule, "backendRefs"))) {
    if (backend.group || (backend.kind ?? "Service") !== "Service" || scalarOf(backend.weight) === 0) continue;
    const key = numberAt(backend, "port")?.toString();
    add("Service", backend.name, ["spec", "rules"], { key }, { namespace: textAt(backend, "namespace") ?? namespace });
  }
}

function scaleTarget({ kind, body }: KubeObject, add: Add): void {
  const path = ["spec", kind === "VerticalPodAutoscaler" ? "targetRef" : "scaleTargetRef"];
  const target = at(body, ...path);
  const targetKind = textAt(target, "kind") ?? "Deployment";
  const apiVersion = API_VERSIONS[targetKind] ?? textAt(target, "apiVersion") ?? "apps/v1";
  add(targetKind, at(target, "name"), path, {}, { apiVersion });
}

export const isAutoscaler = ({ kind }: ObjectRef): boolean => /^(\w+PodAutoscaler|ScaledObject)$/.test(kind);

export const isRoute = ({ kind, apiVersion }: ObjectRef): boolean =>
  kind === "Ingress" || (kind.endsWith("Route") && apiVersion.startsWith("gateway.networking.k8s.io/"));

const API_VERSIONS: Record<string, string> = {
  Role: "rbac.authorization.k8s.io/v1",
  ClusterRole: "rbac.authorization.k8s.io/v1",
  Deployment: "apps/v1",
  StatefulSet: "apps/v1",
};
const remembered = new WeakMap<KubeObject, Reference[]>();

/** The objects that this one names. */
export function referencesOf(from: KubeObject): Reference[] {
  const known = remembered.get(from);
  if (known) return known;
  const found: Reference[] = [];
  const add: Add = (kind, name, path, details, elsewhere) => {
    if (typeof name !== "string" || name === "") return;
    const ref = coreRef(kind, name, kind === "ClusterRole" ? "" : from.namespace);
    const target = { ...ref, apiVersion: API_VERSIONS[kind] ?? ref.apiVersion, ...elsewhere };
    found.push({ from, path, target, targetId: idOf(target), required: true, via: "other", ...details });
  };
  podReferences(from, add);
  if (from.kind === "Ingress") ingressReferences(from.body, add);
  else if (isRoute(from)) routeReferences(from, add);
  if (isAutoscaler(from)) scaleTarget(from, add);
  if (from.kind === "StatefulSet") add("Service", at(from.body, "spec", "serviceName"), ["spec", "serviceName"]);
  add(textAt(from.body, "roleRef", "kind") ?? "", at(from.body, "roleRef", "name"), ["roleRef"]);
  remembered.set(from, found);
  return found;
}

const IN_EVERY_NAMESPACE = ["ServiceAccount/default", "ConfigMap/kube-root-ca.crt"];

/** Whether something fails without the target. A binding's Role and a StatefulSet's Service may come later. */
export function mustExist({ from, target, required, key }: Reference): boolean {
  if (!required || IN_EVERY_NAMESPACE.includes(titleOf(target)) || /^(Cluster)?Role$/.test(target.kind)) return false;
  // With that port, AWS's controller takes the backend from an annotation.
  return target.kind !== "Service" || (isRoute(from) && key !== "use-annotation");
}

export const holdsKeys = (ref: ObjectRef): boolean => ref.apiVersion === "v1" && /^(ConfigMap|Secret)$/.test(ref.kind);

/** The keys of a ConfigMap or Secret, whichever field they were written in. */
export function dataOf(object: KubeObject): JsonMap {
  return newMap(...["binaryData", "data", "stringData"].map((field) => mapAt(object.body, field)));
}
