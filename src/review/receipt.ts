import { createHash } from "node:crypto";
import type { JsonMap } from "../kube/json.ts";
import { fingerprint, isMap, type Json, mapValues, textAt } from "../kube/json.ts";
import { maskFor } from "../kube/mask.ts";
import { oncePer } from "../kube/memo.ts";
import { isChecksumAnnotation } from "../kube/noise.ts";
import { type KubeObject, titleOf } from "../kube/object.ts";
import { dataOf, referencesOf } from "../kube/references.ts";
import { podOf } from "../kube/workload.ts";
import { withNamedStandIns } from "../model/stand-in.ts";
import type { Receipt } from "../report/report.ts";

const sha256 = (text: string): string => createHash("sha256").update(text).digest("hex");
const sorted = (names: (string | undefined)[]): string[] =>
  [...new Set(names.filter((name) => name !== undefined))].sort();

/** A checksum annotation is often the hash of a Secret. */
function withoutChecksums(node: Json, name = ""): Json {
  if (!isMap(node)) return node;
  return mapValues(node, (value, key) =>
    name === "annotations" && isChecksumAnnotation(key) ? undefined : withoutChecksums(value, key),
  );
}

/** Most objects are the same from one push to the next. What is masked in them depends on the render's Secrets. */
const knownHashes = oncePer((_body: JsonMap) => new Map<string, string>());

/** The part of a receipt that comes from the render. Only what reviewers may see is hashed. */
export function renderReceipt(objects: KubeObject[]): Omit<Receipt, "chart" | "valuesFiles" | "helm"> {
  const mask = maskFor("reviewers", objects);
  const secretData = objects.filter(({ kind }) => kind === "Secret").map(dataOf);
  const secrets = sha256(sorted(secretData.map(fingerprint)).join());
  const hashOf = ({ body }: KubeObject): string => {
    const hash = knownHashes(body).get(secrets) ?? sha256(JSON.stringify(mask(withoutChecksums(body))));
    knownHashes(body).set(secrets, hash);
    return hash;
  };
  const hashes = new Map(objects.map((object) => [object.id, hashOf(object)]));
  const references = objects.flatMap(referencesOf);
  const workloads = objects.filter(podOf);
  const containers = workloads.flatMap((workload) => podOf(workload)?.containers ?? []);
  const fingerprintOf = (workload: KubeObject): string => {
    const configMaps = referencesOf(workload).filter(({ target }) => target.kind === "ConfigMap");
    return sha256(
      [workload.id, ...sorted(configMaps.map(({ targetId }) => targetId))].map((id) => hashes.get(id) ?? id).join(),
    ).slice(0, 16);
  };
  const namesOf = (kind: string): string[] =>
    sorted(
      [...objects, ...references.map(({ target }) => target)].map((ref) => (ref.kind === kind ? ref.name : undefined)),
    );
  return {
    renderHash: sha256([...hashes].sort().join("\n")),
    images: sorted(containers.map(({ spec }) => textAt(spec, "image"))).map(withNamedStandIns),
    serviceAccounts: namesOf("ServiceAccount"),
    secrets: namesOf("Secret"),
    workloads: Object.fromEntries(workloads.map((workload) => [titleOf(workload), fingerprintOf(workload)])),
  };
}
