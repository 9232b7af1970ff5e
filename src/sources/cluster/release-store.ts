import { gunzipSync } from "node:zlib";
import * as z from "zod";
import { type Limits, MIB } from "../../config/operator.ts";
import { mayNameCredential } from "../../kube/credential.ts";
import type { Json } from "../../kube/json.ts";
import { at, fingerprint, isEmpty, isMap, type JsonMap, leafHolds, leavesOf, textAt } from "../../kube/json.ts";
import type { ManifestReader } from "../../kube/manifest.ts";
import type { KubeObject } from "../../kube/object.ts";
import { dataOf } from "../../kube/references.ts";
import { coreRef } from "../../kube/workload.ts";
import type { ReleaseName } from "../../model/deployers/deployer.ts";
import { sketchOf } from "../../model/sketch.ts";
import { valueLeaves } from "../../model/values-paths.ts";
import { code } from "../../text/phrases.ts";
import { errorCode, InputError, TransientError } from "../errors.ts";
import type { UserValue } from "../state.ts";
import { readObjects, requireObjects, type StoredRelease } from "../state.ts";
import { Forbidden } from "./client.ts";
import type { Cluster } from "./cluster.ts";

const revisionSchema = z.object({
  kind: z.string(),
  metadata: z.object({ name: z.string(), labels: z.object({ version: z.coerce.number(), status: z.string() }) }),
});
const recordSchema = z.object({
  manifest: z.string().default(""),
  info: z.object({ last_deployed: z.string().optional(), description: z.string().optional() }).optional(),
  hooks: z.array(z.object({ path: z.string(), manifest: z.string() })).nullish(),
  config: z.custom<JsonMap>(isMap).nullish(),
  chart: z.object({ values: z.custom<JsonMap>(isMap).nullish() }).nullish(),
  apply_method: z.enum(["csa", "ssa"]).optional().catch(undefined),
});
type Revision = z.infer<typeof revisionSchema>;
type ReleaseRecord = z.infer<typeof recordSchema>;

/** How many revisions before the deployed one are asked whether they were given a value too. */
const EARLIER_REVISIONS = 3;

/** Newest first. Helm keeps releases in Secrets, or if told to, in ConfigMaps. */
async function history(cluster: Cluster, name: string, namespace: string): Promise<Revision[]> {
  let refusal: Forbidden | undefined;
  for (const kind of ["Secret", "ConfigMap"]) {
    const items = await cluster.listRaw("v1", kind, namespace, `owner=helm,name=${name}`).catch((error: unknown) => {
      if (!(error instanceof Forbidden)) throw error;
      refusal ??= error;
      return [];
    });
    const { data: revisions } = z.array(revisionSchema).safeParse(items);
    if (!revisions) throw new InputError(`a record of the release ${code(name)} lacks Helm's labels`);
    if (revisions.length > 0) return revisions.sort((a, b) => b.metadata.labels.version - a.metadata.labels.version);
  }
  if (refusal) throw refusal;
  return [];
}

async function readRecord(
  cluster: Cluster,
  { kind, metadata }: Revision,
  namespace: string,
  limits: Limits,
): Promise<ReleaseRecord> {
  const stored = textAt(await cluster.getRaw(coreRef(kind, metadata.name, namespace)), "data", "release");
  if (!stored) throw new TransientError(`the release record ${code(metadata.name)} is gone or empty`);
  const packed = Buffer.from(kind === "Secret" ? Buffer.from(stored, "base64").toString() : stored, "base64");
  try {
    return recordSchema.parse(
      JSON.parse(gunzipSync(packed, { maxOutputLength: Math.ceil(limits.releaseMiB * MIB) }).toString()),
    );
  } catch (error) {
    const isTooLarge = errorCode(error) === "ERR_BUFFER_TOO_LARGE";
    const why = isTooLarge ? `unpacks to more than the limit of ${limits.releaseMiB} MiB (releaseMiB)` : "is damaged";
    throw new InputError(`the release record ${code(metadata.name)} ${why}`);
  }
}

/** Whether a committed value equals one that a Secret holds is never told: that would let a writer guess at it. */
function userValuesOf(config: JsonMap, objects: KubeObject[]): UserValue[] {
  const secrets = objects.flatMap((object) => (object.kind === "Secret" ? Object.values(dataOf(object)) : []));
  const isInSecret = (value: Json): boolean =>
    [...leavesOf(value)].some((leaf) =>
      secrets.some((secret) => leafHolds(secret, (text) => text.includes(String(leaf)))),
    );
  return Array.from(valueLeaves(config), ([path, value]) => {
    const mayBeSecret = path.some(mayNameCredential) || isInSecret(value);
    return { path, sketch: sketchOf(value), fingerprint: mayBeSecret ? undefined : fingerprint(value) };
  });
}

const isRollback = ({ info }: ReleaseRecord): boolean => info?.description?.startsWith("Rollback to") ?? false;

/** The deploys that came before the current one, newest first. A rollback is given no values, and is left out. */
async function earlierDeploys(
  revisions: Revision[],
  current: Revision,
  read: (revision: Revision) => Promise<ReleaseRecord>,
): Promise<ReleaseRecord[]> {
  const superseded = revisions
    .slice(revisions.indexOf(current) + 1)
    .filter(({ metadata }) => metadata.labels.status === "superseded");
  try {
    const records = await Promise.all(superseded.slice(0, EARLIER_REVISIONS).map(read));
    return records.filter((record) => !isRollback(record));
  } catch (error) {
    // The upgrade needs none of them, so one that cannot be read only leaves a value without evidence.
    if (error instanceof InputError && !(error instanceof TransientError)) return [];
    throw error;
  }
}

/** Adds how the value has fared over the last deploys. Of a credential it tells only that there was one. */
function withCourse(value: UserValue, record: ReleaseRecord, earlier: ReleaseRecord[]): UserValue {
  const given = earlier.map(({ config }) => at(config, ...value.path));
  // A rollback only repeats one of the others.
  const deploys = earlier.length + (isRollback(record) ? 0 : 1);
  if (deploys < 2 || given.includes(undefined)) return value;
  if (value.fingerprint === undefined) return { ...value, recurs: true };
  const fingerprints = given.map(fingerprint);
  const isRenewed = deploys > 2 && new Set([value.fingerprint, ...fingerprints]).size === earlier.length + 1;
  return { ...value, recurs: true, isRenewed, earlier: fingerprints };
}

/** The revision that `helm upgrade` would start from; undefined if the cluster has no such release. */
export async function readStoredRelease(
  cluster: Cluster,
  { name, namespace, storageNamespace }: ReleaseName & { storageNamespace: string },
  reader: ManifestReader,
  limits: Limits,
): Promise<StoredRelease | undefined> {
  if (!/^[a-z\d][a-z\d.-]*$/.test(name)) throw new InputError(`${code(name)} is not a valid release name`);
  const revisions = await history(cluster, name, storageNamespace);
  const [latest] = revisions;
  if (!latest || latest.metadata.labels.status === "uninstalled") return undefined;
  const current = revisions.find(({ metadata }) => metadata.labels.status === "deployed") ?? latest;
  const read = (revision: Revision): Promise<ReleaseRecord> => readRecord(cluster, revision, storageNamespace, limits);
  const record = await read(current);
  const { apply_method, info } = current === latest ? record : await read(latest);
  const earlier = isEmpty(record.config) ? [] : await earlierDeploys(revisions, current, read);
  const what = `revision ${current.metadata.labels.version} of ${code(name)}`;
  const hookManifest = (record.hooks ?? []).map((hook) => `# Source: ${hook.path}\n${hook.manifest}\n`).join("---\n");
  const objects = requireObjects(readObjects(reader, record.manifest, namespace, what), what);
  const hooks = readObjects(reader, hookManifest, namespace, what);
  return {
    objects,
    hooks,
    revision: current.metadata.labels.version,
    latest: {
      revision: latest.metadata.labels.version,
      status: latest.metadata.labels.status,
      applyMethod: apply_method,
      startedAt: info?.last_deployed,
    },
    userValues: userValuesOf(record.config ?? {}, [...objects, ...hooks]).map((it) => withCourse(it, record, earlier)),
    defaults: record.chart ? userValuesOf(record.chart.values ?? {}, [...objects, ...hooks]) : undefined,
    deployedAt: record.info?.last_deployed,
    previousAt: earlier[0]?.info?.last_deployed,
    isRollback: isRollback(record),
  };
}
