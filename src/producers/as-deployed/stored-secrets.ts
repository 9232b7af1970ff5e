import { mayNameCredential } from "../../kube/credential.ts";
import { Hidden } from "../../kube/hidden.ts";
import type { JsonMap, Maybe } from "../../kube/json.ts";
import { at, EMPTY, mapAt, mapValues, newMap } from "../../kube/json.ts";
import { isChecksumAnnotation } from "../../kube/noise.ts";
import type { KubeObject, Objects } from "../../kube/object.ts";
import { indexById } from "../../kube/object.ts";
import { dataOf } from "../../kube/references.ts";
import type { Unchecked } from "../../model/unchecked.ts";
import { named } from "../../rules/model/wording.ts";
import type { State } from "../../sources/release-state.ts";
import { listed } from "../../text/phrases.ts";

// Whoever chooses the values of a render could test guesses at a stored Secret, by whether anything changes. So no
// stored value is compared: what the trusted render holds stands in for it.

const TEMPLATE_ANNOTATIONS = ["spec", "template", "metadata", "annotations"];
const isWorkload = ({ kind }: KubeObject): boolean => /^(Deployment|StatefulSet|DaemonSet)$/.test(kind);
const isSecretChecksum = (name: string): boolean => isChecksumAnnotation(name) && mayNameCredential(name);

function withStandInData(secret: KubeObject, trusted: KubeObject | undefined): KubeObject {
  const rendered = trusted ? dataOf(trusted) : EMPTY;
  const standIns = (data: Maybe): JsonMap =>
    mapValues(mapAt(data), (value, key) => {
      if (!(value instanceof Hidden) || value.secrecy !== "stored-secret" || !value.known) return value;
      const standIn = rendered[key];
      return standIn instanceof Hidden ? standIn : new Hidden(undefined, "stored-secret", { filled: true });
    });
  const body = mapValues(secret.body, (value, key) =>
    /^(data|stringData)$/.test(key) && value ? standIns(value) : value,
  );
  return { ...secret, body, document: undefined };
}

function withAt(node: JsonMap, [field, ...rest]: string[], value: JsonMap): JsonMap {
  return field === undefined ? value : newMap(node, { [field]: withAt(mapAt(node, field), rest, value) });
}

function withStandInChecksums(workload: KubeObject, trusted: KubeObject | undefined): KubeObject {
  const annotations = mapAt(workload.body, ...TEMPLATE_ANNOTATIONS);
  if (!Object.keys(annotations).some(isSecretChecksum)) return workload;
  const standIns = mapValues(annotations, (value, name) => {
    if (!isSecretChecksum(name)) return value;
    return at(trusted?.body, ...TEMPLATE_ANNOTATIONS, name) ?? new Hidden(undefined, "private", { filled: true });
  });
  return { ...workload, body: withAt(workload.body, TEMPLATE_ANNOTATIONS, standIns), document: undefined };
}

/** What the stand-ins keep from the line on what the deploy does. */
export function unseenRestarts(stored: KubeObject[]): Unchecked[] {
  const workloads = stored.filter(
    (it) => isWorkload(it) && Object.keys(mapAt(it.body, ...TEMPLATE_ANNOTATIONS)).some(isSecretChecksum),
  );
  if (workloads.length === 0) return [];
  const what = `whether a Secret that base has changed since the last deploy restarts ${listed(workloads.map(named))}`;
  return [{ what, reason: "a deployed Secret's values are never compared" }];
}

function withoutStoredSecrets(objects: KubeObject[], trusted: Objects): KubeObject[] {
  return objects.map((object) => {
    if (object.kind === "Secret") return withStandInData(object, trusted.get(object.id));
    return isWorkload(object) ? withStandInChecksums(object, trusted.get(object.id)) : object;
  });
}

/** `trusted` is base in a review, where head is anyone's text, and else the one render there is. */
export function withGuardedSecrets(state: State, trusted: KubeObject[]): State {
  const { source, stored, live } = state;
  if (source === "ref" || !stored) return state;
  const byId = indexById(trusted);
  const guarded = (objects: KubeObject[]): KubeObject[] => withoutStoredSecrets(objects, byId);
  // Live Secrets lose their values later on, once it is known who wrote each key.
  const guardedLive = (object: KubeObject): KubeObject[] => (object.kind === "Secret" ? [object] : guarded([object]));
  return {
    ...state,
    stored: { ...stored, objects: guarded(stored.objects), hooks: guarded(stored.hooks) },
    live: live && { ...live, objects: live.objects.flatMap(guardedLive) },
  };
}
