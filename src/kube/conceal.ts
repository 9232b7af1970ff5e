// The one boundary at which values are hidden. What is not on an allow-list here is never printed.
import { isUtf8 } from "node:buffer";
import { mayBeCredential, mayNameCredential } from "./credential.ts";
import { Hidden, type Scalar, type Secrecy } from "./hidden.ts";
import { isLeaf, isMap, type Json, type JsonMap, mapValues, textAt } from "./json.ts";
import type { Shape } from "./shape.ts";

/** Where an object was read: rendered from the repository, or taken from a release or a cluster. */
export type Provenance = "repository" | "deployed";

const list = (names: string): Set<string> => new Set(names.trim().split(/\s+/));

const STRUCTURAL_TEXT = list(`
  apiVersion kind name generateName namespace uid finalizers type key operator effect values image imagePullPolicy
  protocol appProtocol scheme port targetPort mountPath subPath devicePath mountPropagation medium prefix fieldPath
  resource containerName secretName claimName serviceName serviceAccount serviceAccountName storageClassName
  ingressClassName priorityClassName runtimeClassName schedulerName volumeName volumeMode accessModes phase
  restartPolicy dnsPolicy terminationMessagePath terminationMessagePolicy topologyKey whenUnsatisfiable ip
  podManagementPolicy whenDeleted whenScaled completionMode podReplacementPolicy concurrencyPolicy schedule timeZone
  maxSurge maxUnavailable minAvailable unhealthyPodEvictionPolicy clusterIP clusterIPs ipFamilies ipFamilyPolicy
  sessionAffinity externalTrafficPolicy internalTrafficPolicy loadBalancerClass pathType host hosts hostnames policyTypes cidr
  apiGroup apiGroups resources resourceNames verbs add drop provisioner reclaimPolicy volumeBindingMode driver
  persistentVolumeReclaimPolicy selectPolicy failurePolicy sideEffects matchPolicy scope operations apiVersions
  group plural fsGroupChangePolicy preemptionPolicy controller resourceName matchNames`);
const STRUCTURAL_MAPS = list("labels matchLabels selector nodeSelector");
const STRUCTURAL_ANNOTATIONS =
  /^(deprecated\.daemonset\.template\.generation|helm\.sh\/(hook|hook-delete-policy|resource-policy)|meta\.helm\.sh\/release-name(space)?|argocd\.argoproj\.io\/(hook|sync-options)|(\w+\.)?reloader\.stakater\.com\/\w+)$/;
/** Annotations in which tools keep a copy of the whole object. */
const OBJECT_COPY = /last-applied|original|applied$/;
/** Text of several lines, or JSON on one. */
export const isFileLike = (text: string): boolean => /\n\s*\S|^\s*[{[]\s*["{]/.test(text);
const BASE64 = /^[A-Za-z\d+/]*={0,2}$/;

function secretData(value: Scalar, encoded: boolean, secrecy: Secrecy): Hidden {
  if (!encoded || typeof value !== "string") return new Hidden(value, secrecy);
  const packed = value.replace(/[\r\n]/g, "");
  if (packed.length % 4 !== 0 || !BASE64.test(packed)) return new Hidden(value, secrecy, { malformed: true });
  // Decoded, so that it compares with `stringData` and with inline values.
  const bytes = Buffer.from(packed, "base64");
  return new Hidden(isUtf8(bytes) ? bytes.toString() : packed, secrecy);
}

interface FieldContext {
  shape: Shape;
  /** The nearest field or key name. */
  name: string;
  structural: boolean;
  /** Set where not even the diff may show what is below. */
  secrecy?: Secrecy;
}

const committed = (value: Scalar, name: string, secrecy: Secrecy | undefined): Hidden =>
  new Hidden(value, () => secrecyOfCommitted(value, name, secrecy));

function secrecyOfCommitted(value: Scalar, name: string, secrecy: Secrecy | undefined): Secrecy {
  if (secrecy && secrecy !== "inline-env") return secrecy;
  if (mayNameCredential(name)) return "private";
  if (!mayBeCredential(String(value))) return secrecy ?? "repository";
  return !secrecy && isFileLike(String(value)) ? "in-part" : "private";
}

export function conceal(body: JsonMap, shape: Shape, provenance: Provenance): JsonMap {
  const isSecret = body.kind === "Secret";
  const secret: Secrecy = provenance === "repository" ? "secret" : "stored-secret";

  function contextOf(key: string, node: JsonMap, parent: FieldContext): FieldContext {
    const place = { shape: parent.shape.field(key), name: key, structural: false, secrecy: parent.secrecy };
    const { form } = place.shape;
    const isText = (form === "list" ? place.shape.item.form : form) === "string" || form === "intOrString";
    if (parent.shape.declares(key)) {
      // `path` is free text in a probe or a volume, and structure in an Ingress rule or a projected key.
      const isPath = key === "path" && /^(HTTPIngressPath|KeyToPath)$/.test(parent.shape.name ?? "");
      place.structural = isText ? STRUCTURAL_TEXT.has(key) || isPath : form !== "any";
    } else if (parent.shape.form === "map") {
      const isAnnotation = parent.name === "annotations";
      place.structural = isAnnotation
        ? STRUCTURAL_ANNOTATIONS.test(key)
        : STRUCTURAL_MAPS.has(parent.name) || form === "quantity";
      if (isAnnotation && OBJECT_COPY.test(key)) place.secrecy = isSecret ? secret : "private";
    }
    // A custom resource may carry a whole Secret.
    if (node.kind === "Secret" && /^(data|stringData)$/.test(key)) place.secrecy = secret;
    // Nothing that was deployed is ever shown, whatever its name.
    if (provenance === "deployed") return place;
    // Env entries, also in a custom resource; and any name-value pair or branch that is named like a credential.
    const named = key === "value" ? (textAt(node, "name") ?? textAt(node, "key") ?? "") : key;
    const isOpen = place.secrecy === undefined || place.secrecy === "inline-env";
    if (isOpen && !place.structural && mayNameCredential(named)) place.secrecy = "private";
    else if (/env(s|vars|ironment)?$/i.test(key) && !isLeaf(node[key])) place.secrecy ??= "inline-env";
    return place;
  }

  function walk(node: Json, place: FieldContext): Json {
    if (Array.isArray(node)) {
      // In an argument list, a flag such as `--password` names the item after it.
      const nameOf = (index: number): string =>
        typeof node[index - 1] === "string" ? String(node[index - 1]) : place.name;
      const structural = place.structural && place.shape.form === "list";
      return node.map((item, index) =>
        walk(item, { ...place, structural, shape: place.shape.item, name: isLeaf(item) ? nameOf(index) : place.name }),
      );
    }
    if (isMap(node)) return mapValues(node, (value, key) => walk(value, contextOf(key, node, place)));
    if (node === null || node === "" || node instanceof Hidden) return node;
    if (place.structural && !/^(struct|map|list)$/.test(place.shape.form)) return node;
    if (provenance === "deployed") return new Hidden(node, place.secrecy ?? "private");
    return committed(node, place.name, place.secrecy);
  }

  const hideSecret = (node: Json, encoded: boolean): Json => {
    if (Array.isArray(node)) return node.map((item) => hideSecret(item, encoded));
    if (isMap(node)) return mapValues(node, (value) => hideSecret(value, encoded));
    return node === null || node === "" || node instanceof Hidden ? node : secretData(node, encoded, secret);
  };
  const root: FieldContext = { shape, name: "", structural: false };
  return mapValues(body, (value, key) =>
    isSecret && !/^(apiVersion|kind|metadata|type|immutable)$/.test(key)
      ? hideSecret(value, key === "data")
      : walk(value, contextOf(key, body, root)),
  );
}
