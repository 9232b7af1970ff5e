import * as z from "zod";
import { matchesAny } from "../../config/glob.ts";
import type { ClusterAccess, Limits } from "../../config/operator.ts";
import { isMap, type Json, type JsonMap, mapAt } from "../../kube/json.ts";
import { apiOf, idOf, type KubeObject, type ObjectRef, titleOf, toObject } from "../../kube/object.ts";
import { groupOf } from "../../kube/shape.ts";
import { code } from "../../text/phrases.ts";
import { InputError } from "../errors.ts";
import type { ClusterFacts } from "../state.ts";
import { ApiClient, Forbidden, GroupFault, isOutOfReach } from "./client.ts";

const versionSchema = z.object({ gitVersion: z.string() });
const groupsSchema = z.object({
  groups: z.array(z.object({ versions: z.array(z.object({ groupVersion: z.string() })) })),
});
const resourcesSchema = z.object({
  resources: z.array(z.object({ name: z.string(), kind: z.string(), namespaced: z.boolean() })),
});
const listSchema = z.object({ items: z.array(z.custom<JsonMap>(isMap)).nullable() });

interface Resource {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
}

function expect<Schema extends z.ZodType>(schema: Schema, answer: Json | undefined): z.output<Schema> {
  const { data, success } = schema.safeParse(answer);
  if (!success) throw new InputError("the cluster does not answer like a Kubernetes API server");
  return data;
}

const DISCOVERY_SECONDS = 3;

const prefixOf = (apiVersion: string): string => (apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`);

/** One cluster, read within what the operator granted. */
export class Cluster {
  readonly access: ClusterAccess;
  readonly facts: ClusterFacts;
  readonly #client: ApiClient;
  readonly #resources: Map<string, Resource>;
  /** API versions whose discovery failed: nothing is known of their kinds. */
  readonly #silent: Map<string, unknown>;
  readonly #lists = new Map<string, Promise<KubeObject[]>>();

  readonly #shared = new Map<string, Promise<KubeObject | undefined>>();
  #allServices: Promise<KubeObject[]> | undefined;

  private constructor(
    client: ApiClient,
    access: ClusterAccess,
    kubeVersion: string,
    resources: Resource[],
    silent: Map<string, unknown>,
  ) {
    this.#client = client;
    this.access = access;
    this.#resources = new Map(resources.map((resource) => [`${resource.apiVersion}/${resource.kind}`, resource]));
    this.#silent = silent;
    this.facts = { kubeVersion, apis: [...this.#resources.keys()].sort() };
  }

  static async open(access: ClusterAccess, limits: Limits): Promise<Cluster> {
    const client = await ApiClient.connect(access, limits);
    const { gitVersion } = expect(versionSchema, await client.get("/version", "its version"));
    const { groups } = expect(groupsSchema, await client.get("/apis", "its list of APIs"));
    const silent = new Map<string, unknown>();
    const discover = async (apiVersion: string): Promise<Resource[]> => {
      const [path, what] = [prefixOf(apiVersion), `the API ${code(apiVersion)}`];
      const glance = (): Promise<Json | undefined> => client.glance(path, what, DISCOVERY_SECONDS);
      const answer = apiVersion === "v1" ? await client.get(path, what) : await glance().catch(glance);
      return expect(resourcesSchema, answer).resources.flatMap(({ name, kind, namespaced }) =>
        name.includes("/") ? [] : { apiVersion, kind, plural: name, namespaced },
      );
    };
    const versions = groups.flatMap((group) => group.versions.map(({ groupVersion }) => groupVersion));
    const resources = await Promise.all([
      discover("v1"),
      ...versions.map((apiVersion) =>
        discover(apiVersion).catch((error: unknown) => {
          // As in Helm, an API that is down stops only the releases that use it.
          if (!(error instanceof InputError)) throw error;
          silent.set(apiVersion, error instanceof Forbidden ? error : new GroupFault(error.message));
          return [];
        }),
      ),
    ]);
    return new Cluster(client, access, gitVersion, resources.flat(), silent);
  }

  /** In the version asked for, or else in any that is served. */
  resourceOf(ref: Pick<ObjectRef, "apiVersion" | "kind">): Resource | undefined {
    const group = groupOf(ref.apiVersion);
    if (this.#silent.has(ref.apiVersion)) throw this.#silent.get(ref.apiVersion);
    const isSameKind = (it: Resource): boolean => it.kind === ref.kind && groupOf(it.apiVersion) === group;
    const exact = this.#resources.get(apiOf({ namespace: "", name: "", ...ref }));
    const resource = exact ?? [...this.#resources.values()].find(isSameKind);
    const silent = resource ? undefined : [...this.#silent].find(([apiVersion]) => groupOf(apiVersion) === group);
    if (silent) throw silent[1];
    return resource;
  }

  grants(namespace: string): boolean {
    return /^[a-z\d-]+$/.test(namespace) && matchesAny(this.access.namespaces, namespace);
  }

  /** For what a review can do without. */
  async ifAllowed<Result>(kind: string, read: () => Promise<Result>): Promise<Result | "unknown"> {
    if (matchesAny(this.access.excludeKinds, kind)) return "unknown";
    return read().catch((error: unknown) => {
      if (isOutOfReach(error)) return "unknown";
      throw error;
    });
  }

  #path({ apiVersion, plural, namespaced, kind }: Resource, namespace: string, what: string, name = ""): string {
    // As in RBAC, a namespace's own object goes with the namespace.
    const isOwnNamespace = kind === "Namespace" && this.grants(name);
    const isGranted = namespaced ? this.grants(namespace) : this.access.clusterScoped || isOwnNamespace;
    if (!isGranted) {
      const scope = namespaced ? `the namespace ${code(namespace)}` : "cluster-scoped objects";
      throw new Forbidden(`reading ${what} is forbidden: the operator has not granted this repository ${scope}`);
    }
    return `${prefixOf(apiVersion)}${namespaced ? `/namespaces/${namespace}` : ""}/${plural}`;
  }

  /** Not concealed. Undefined where the object, or its whole kind, does not exist. */
  async getRaw(ref: ObjectRef): Promise<Json | undefined> {
    const resource = this.resourceOf(ref);
    if (!resource || /^\.{0,2}$|[/%]/.test(ref.name)) return undefined;
    const what = code(titleOf(ref));
    return this.#client.get(
      `${this.#path(resource, ref.namespace, what, ref.name)}/${encodeURIComponent(ref.name)}`,
      what,
    );
  }

  async get(ref: ObjectRef): Promise<KubeObject | undefined> {
    const raw = await this.getRaw(ref);
    // A custom kind may have no namespace although the chart gives it one.
    return raw === undefined
      ? undefined
      : { ...toObject(raw, ref.namespace, "deployed"), id: idOf(ref), namespace: ref.namespace };
  }

  /** For what many releases refer to: they share the answer. */
  shared(ref: ObjectRef): Promise<KubeObject | undefined> {
    const object = this.#shared.get(idOf(ref)) ?? this.get(ref);
    this.#shared.set(idOf(ref), object);
    return object;
  }

  async listRaw(apiVersion: string, kind: string, namespace: string, labelSelector?: string): Promise<JsonMap[]> {
    const resource = this.resourceOf({ apiVersion, kind });
    if (!resource) return [];
    const what = `${resource.plural} in ${code(namespace)}`;
    const query = labelSelector ? `?${new URLSearchParams({ labelSelector })}` : "";
    const { items } = expect(
      listSchema,
      await this.#client.get(this.#path(resource, namespace, what) + query, what, Boolean(labelSelector)),
    );
    return (items ?? []).map((item) => ({ ...mapAt(item), apiVersion: resource.apiVersion, kind }));
  }

  /** Releases that share a namespace share the answer. */
  list(apiVersion: string, kind: string, namespace: string): Promise<KubeObject[]> {
    const key = `${apiVersion}/${kind}/${namespace}`;
    const objects =
      this.#lists.get(key) ??
      this.listRaw(apiVersion, kind, namespace).then((items) =>
        items.map((item) => toObject(item, namespace, "deployed")),
      );
    this.#lists.set(key, objects);
    return objects;
  }

  /** The Services of every namespace. It needs a grant of them all. */
  async allServices(): Promise<KubeObject[]> {
    if (!this.access.namespaces.includes("*")) throw new Forbidden("not every namespace is granted");
    this.#allServices ??= this.#client.get("/api/v1/services", "all Services").then((answer) => {
      const items = expect(listSchema, answer).items ?? [];
      return items.map((item) => toObject({ ...item, apiVersion: "v1", kind: "Service" }, "", "deployed"));
    });
    return this.#allServices;
  }

  close(): void {
    this.#client.close();
  }
}
