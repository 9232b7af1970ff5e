// The Pod Security Standards, as the API server's admission plugin enforces them.

import type { Scalar } from "./hidden.ts";
import type { JsonMap, Maybe } from "./json.ts";
import { at, compare, EMPTY, isEmpty, listAt, mapAt, mapsAt, mapValues, newMap, numberAt } from "./json.ts";
import type { Container, Pod } from "./workload.ts";

export type Level = "baseline" | "restricted";

const words = (text: string): string[] => text.trim().split(/\s+/);

export const BASELINE_CAPABILITIES =
  words(`AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP
  SETGID SETPCAP SETUID SYS_CHROOT`);
const SELINUX_TYPES = words("container_t container_init_t container_kvm_t container_engine_t");
const SAFE_SYSCTLS = words(`kernel.shm_rmid_forced net.ipv4.ip_local_port_range net.ipv4.ip_unprivileged_port_start
  net.ipv4.tcp_syncookies net.ipv4.ping_group_range net.ipv4.ip_local_reserved_ports net.ipv4.tcp_keepalive_time
  net.ipv4.tcp_fin_timeout net.ipv4.tcp_keepalive_intvl net.ipv4.tcp_keepalive_probes net.ipv4.tcp_rmem net.ipv4.tcp_wmem`);
const RESTRICTED_VOLUMES = words(
  "name configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret",
);

/** Set, and certainly none of these. */
const isOutside = (value: Maybe, allowed: Scalar[]): boolean =>
  !isEmpty(value) && allowed.every((choice) => compare(value, choice) === "different");

/** Unset, or certainly something else. */
const isNot = (value: Maybe, wanted: Scalar): boolean => compare(value ?? null, wanted) === "different";

interface Subject {
  /** The pod's spec, or one container's. */
  spec: JsonMap;
  context: JsonMap;
  /** For a container: its own settings over the pod's. */
  effective: JsonMap;
}

interface Check {
  /** The minor version of the standard that brought it. */
  since?: number;
  linuxOnly?: true;
  of: "pod" | "container" | "both";
  /** Completes "it …". */
  fault: string;
  fails(subject: Subject): boolean;
}

const addedBeyond = (context: JsonMap, allowed: string[]): boolean =>
  listAt(context, "capabilities", "add").some((name) => isOutside(name, allowed));

function probesAnotherHost(spec: JsonMap): boolean {
  const { startupProbe, livenessProbe, readinessProbe, lifecycle } = spec;
  const handlers = [startupProbe, livenessProbe, readinessProbe, at(lifecycle, "postStart"), at(lifecycle, "preStop")];
  return handlers.some((handler) => at(handler, "httpGet", "host") || at(handler, "tcpSocket", "host"));
}

const BASELINE: Check[] = [
  {
    of: "pod",
    fault: "shares a host namespace",
    fails: ({ spec }) => [spec.hostNetwork, spec.hostPID, spec.hostIPC].includes(true),
  },
  {
    of: "pod",
    fault: "has a `hostPath` volume",
    fails: ({ spec }) => mapsAt(spec, "volumes").some(({ hostPath }) => hostPath),
  },
  {
    of: "pod",
    fault: "sets an unsafe sysctl",
    fails: ({ context }) => mapsAt(context, "sysctls").some(({ name }) => isOutside(name, SAFE_SYSCTLS)),
  },
  { of: "container", fault: "is privileged", fails: ({ context }) => context.privileged === true },
  {
    of: "container",
    fault: "adds a forbidden capability",
    fails: ({ context }) => addedBeyond(context, BASELINE_CAPABILITIES),
  },
  {
    of: "container",
    fault: "has a `hostPort`",
    fails: ({ spec }) => mapsAt(spec, "ports").some((port) => numberAt(port, "hostPort")),
  },
  { of: "container", fault: "sets `procMount`", fails: ({ context }) => isOutside(context.procMount, ["Default"]) },
  { of: "container", since: 34, fault: "probes another host", fails: ({ spec }) => probesAnotherHost(spec) },
  {
    of: "both",
    fault: "is a host process",
    fails: ({ context }) => at(context, "windowsOptions", "hostProcess") === true,
  },
  {
    of: "both",
    fault: "has no seccomp confinement",
    fails: ({ context }) => at(context, "seccompProfile", "type") === "Unconfined",
  },
  {
    of: "both",
    fault: "has no AppArmor confinement",
    fails: ({ context }) => at(context, "appArmorProfile", "type") === "Unconfined",
  },
  {
    of: "both",
    fault: "sets forbidden `seLinuxOptions`",
    fails({ context }) {
      const { type, user, role } = mapAt(context, "seLinuxOptions");
      return isOutside(type, SELINUX_TYPES) || !isEmpty(user) || !isEmpty(role);
    },
  },
];

const RESTRICTED: Check[] = [
  {
    of: "pod",
    fault: "has a volume of a forbidden type",
    fails: ({ spec }) =>
      mapsAt(spec, "volumes").some((volume) => Object.keys(volume).some((key) => isOutside(key, RESTRICTED_VOLUMES))),
  },
  { of: "pod", fault: "turns `runAsNonRoot` off", fails: ({ context }) => context.runAsNonRoot === false },
  {
    of: "container",
    fault: "lacks `runAsNonRoot: true`",
    fails: ({ effective }) => isNot(effective.runAsNonRoot, true),
  },
  { of: "both", since: 23, fault: "runs as user 0", fails: ({ context }) => context.runAsUser === 0 },
  {
    of: "container",
    since: 8,
    linuxOnly: true,
    fault: "lacks `allowPrivilegeEscalation: false`",
    fails: ({ context }) => isNot(context.allowPrivilegeEscalation, false),
  },
  {
    of: "container",
    since: 19,
    linuxOnly: true,
    fault: "lacks a `seccompProfile`",
    fails: ({ effective }) => isEmpty(effective.seccompProfile),
  },
  {
    of: "container",
    since: 22,
    linuxOnly: true,
    fault: "does not drop `ALL` capabilities",
    fails: ({ context }) => listAt(context, "capabilities", "drop").every((name) => isNot(name, "ALL")),
  },
  {
    of: "container",
    since: 22,
    linuxOnly: true,
    fault: "adds a forbidden capability",
    fails: ({ context }) => addedBeyond(context, ["NET_BIND_SERVICE"]),
  },
];

const CHECKS: Record<Level, Check[]> = { baseline: BASELINE, restricted: [...BASELINE, ...RESTRICTED] };

export interface Violation {
  /** Undefined for the pod as a whole. */
  container?: string;
  fault: string;
}

/** A container's security settings over its pod's. */
export function effectiveContext(pod: Pod, { spec }: Container): JsonMap {
  const own = mapValues(mapAt(spec, "securityContext"), (value) => value ?? undefined);
  return newMap(mapAt(pod.spec, "securityContext"), own);
}

export function podSecurityViolations(pod: Pod, level: Level, minor: number): Violation[] {
  const isWindows = at(pod.spec, "os", "name") === "windows";
  const checks = CHECKS[level].filter(({ since = 0, linuxOnly }) => since <= minor && !(linuxOnly && isWindows));
  const faultsOf = (spec: JsonMap, effective: JsonMap, scope: Check["of"]): string[] => {
    const subject = { spec, context: mapAt(spec, "securityContext"), effective };
    const failed = checks.filter(({ of, fails }) => (of === scope || of === "both") && fails(subject));
    return [...new Set(failed.map(({ fault }) => fault))];
  };
  const ofContainers = pod.containers.flatMap((container) =>
    faultsOf(container.spec, effectiveContext(pod, container), "container").map((fault) => ({
      container: container.name,
      fault,
    })),
  );
  return [...faultsOf(pod.spec, EMPTY, "pod").map((fault) => ({ fault })), ...ofContainers];
}
