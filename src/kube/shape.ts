import table from "./kinds.generated.json" with { type: "json" };

/** A field as the generated table stores it: the name of a type, or details. */
export type FieldEntry = string | FieldDetail;
export interface FieldDetail {
  type?: string;
  fields?: Record<string, FieldEntry>;
  open?: boolean;
  list?: FieldEntry;
  map?: FieldEntry;
  keys?: string[];
  set?: boolean;
  atomic?: boolean;
  patch?: string;
  mergeKey?: string;
  default?: string | number | boolean;
  oneOf?: string[];
}

const TYPES = new Map(Object.entries<FieldEntry>(table.types));
const KINDS = new Map(Object.entries(table.kinds));

export const KNOWN_KUBE_VERSION: string = table.version;

/** What Kubernetes knows about one place in an object: its type, and how it merges. */
export class Shape {
  /** `struct`, `map`, `list`, `any`, or a scalar type. */
  readonly form: string;
  /** A struct's name without its group and version, such as `Probe`. */
  readonly name: string | undefined;
  readonly detail: FieldDetail;
  readonly #children = new Map<string, Shape>();

  constructor(entry: FieldEntry) {
    const own = typeof entry === "string" ? { type: entry } : entry;
    const named = TYPES.get(own.type ?? "");
    this.detail = typeof named === "object" ? { ...named, ...own } : own;
    this.name = named ? own.type?.split(".").at(-1) : undefined;
    const { fields, list, map, type } = this.detail;
    this.form = (fields && "struct") ?? (list && "list") ?? (map && "map") ?? type ?? "any";
  }

  declares(name: string): boolean {
    return this.detail.fields !== undefined && Object.hasOwn(this.detail.fields, name);
  }

  field(name: string): Shape {
    const entry = this.declares(name) ? this.detail.fields?.[name] : undefined;
    return entry ? this.#child(name, entry) : this.item;
  }

  /** The shape of a list's items or a map's values. */
  get item(): Shape {
    const entry = this.detail.list ?? this.detail.map;
    return entry ? this.#child("", entry) : ANY;
  }

  #child(name: string, entry: FieldEntry): Shape {
    let child = this.#children.get(name);
    if (!child) {
      child = new Shape(entry);
      this.#children.set(name, child);
    }
    return child;
  }
}

export const ANY: Shape = new Shape("any");

interface BuiltIn {
  apiVersion: string;
  shape: Shape;
  namespaced: boolean;
}

const BY_VERSION = new Map<string, BuiltIn>();
const BY_GROUP = new Map<string, BuiltIn>();
for (const [key, { type, namespaced }] of KINDS) {
  const apiVersion = key.slice(0, key.lastIndexOf("/"));
  const kind = { apiVersion, shape: new Shape(type), namespaced };
  BY_VERSION.set(key, kind);
  BY_GROUP.set(`${groupOf(apiVersion)}${key.slice(apiVersion.length)}`, kind);
}

export function groupOf(apiVersion: string): string {
  return apiVersion.includes("/") ? apiVersion.slice(0, apiVersion.indexOf("/")) : "";
}

/** A version that the table lacks reads as the kind's newest. `extensions` is the old home of several kinds. */
export function builtInKind(apiVersion: string, kind: string): BuiltIn | undefined {
  const groups = groupOf(apiVersion) === "extensions" ? ["apps", "networking.k8s.io"] : [groupOf(apiVersion)];
  return (
    BY_VERSION.get(`${apiVersion}/${kind}`) ?? groups.map((group) => BY_GROUP.get(`${group}/${kind}`)).find(Boolean)
  );
}

export function builtInKindsOf(apiVersion: string): string[] {
  return [...BY_VERSION].flatMap(([key, kind]) =>
    kind.apiVersion === apiVersion ? key.slice(apiVersion.length + 1) : [],
  );
}

export function customShape(entry: FieldEntry = "any"): Shape {
  const detail = typeof entry === "string" || !entry.fields ? { open: true, fields: {} } : entry;
  const fields = { ...detail.fields, apiVersion: "string", kind: "string", metadata: "meta.v1.ObjectMeta" };
  return new Shape({ ...detail, fields });
}

export const UNKNOWN_KIND: Shape = customShape();

const ROLLOUT = customShape({
  open: true,
  fields: { spec: { type: "apps.v1.DeploymentSpec", open: true } },
});

const having = (fields: Record<string, FieldEntry>): FieldDetail => ({ open: true, fields });
const TARGET = { apiVersion: "string", group: "string", kind: "string", name: "string", namespace: "string" };
const BACKEND = having({ ...TARGET, port: "integer" });
const ROUTE_RULES = { list: having({ backendRefs: { list: BACKEND } }) };
const ROUTE = customShape(having({ spec: having({ hostnames: { list: "string" }, rules: ROUTE_RULES }) }));

function monitorOf(endpoints: string): Shape {
  const spec = having({
    selector: "meta.v1.LabelSelector",
    namespaceSelector: having({ any: "boolean", matchNames: { list: "string" } }),
    [endpoints]: { list: having({ port: "string" }) },
  });
  return customShape(having({ spec }));
}

/** Custom kinds, by group and kind, with the fields by which they run pods or name other objects. */
const WELL_KNOWN = new Map<string, Shape>([
  ["argoproj.io/Rollout", ROLLOUT],
  ["keda.sh/ScaledObject", customShape(having({ spec: having({ scaleTargetRef: having(TARGET) }) }))],
  ["autoscaling.k8s.io/VerticalPodAutoscaler", customShape(having({ spec: having({ targetRef: having(TARGET) }) }))],
  ["monitoring.coreos.com/ServiceMonitor", monitorOf("endpoints")],
  ["monitoring.coreos.com/PodMonitor", monitorOf("podMetricsEndpoints")],
  ...["HTTP", "GRPC", "TLS", "TCP", "UDP"].map((name) => [`gateway.networking.k8s.io/${name}Route`, ROUTE] as const),
]);

/** The shape by which an object is read and shown. */
export function shapeOf(apiVersion: string, kind: string): Shape {
  return builtInKind(apiVersion, kind)?.shape ?? WELL_KNOWN.get(`${groupOf(apiVersion)}/${kind}`) ?? UNKNOWN_KIND;
}
