import { EMPTY, leafHolds, leavesOf } from "../kube/json.ts";
import type { Mount } from "../kube/mounts.ts";
import { mountAt, mountsOf, pathOfSame } from "../kube/mounts.ts";
import type { KubeObject } from "../kube/object.ts";
import { referencesOf } from "../kube/references.ts";
import type { Container } from "../kube/workload.ts";
import { containerOf, podOf } from "../kube/workload.ts";
import { code } from "../text/phrases.ts";
import type { Moment, Scenario } from "./model/scenario.ts";
import { updatedObjects } from "./model/scenario.ts";
import { whereIn } from "./model/wording.ts";
import type { Results, Rule, Severity } from "./rule.ts";

interface Remount {
  scenario: Scenario;
  before: KubeObject;
  after: KubeObject;
  container: Container;
  old: Mount;
  mounts: Mount[];
}

type Fate = { kind: string; effect: string; severity?: Severity } | undefined;

/** Whether the container's arguments, environment or config files name the path. */
function isToldOf(scenario: Scenario, moment: Moment, workload: KubeObject, name: string, path: string): boolean {
  const { command, args, env, workingDir } = containerOf(workload, name)?.spec ?? EMPTY;
  const configs = referencesOf(workload).flatMap(({ target, targetId }) =>
    target.kind === "ConfigMap" ? (scenario[moment].get(targetId)?.body.data ?? []) : [],
  );
  const namesPath = (text: string): boolean =>
    text
      .split(path)
      .slice(1)
      .some((rest) => !/^[\w.-]/.test(rest));
  return [command, args, env, workingDir, ...configs].some((part) =>
    [...leavesOf(part)].some((leaf) => leafHolds(leaf, namesPath)),
  );
}

function whenMoved({ scenario, before, after, container, old }: Remount, path: string): Fate {
  const isRetold = isToldOf(scenario, "after", after, container.name, path);
  if (isRetold && !isToldOf(scenario, "before", before, container.name, path)) return undefined;
  return { kind: "moved", effect: `finds ${code(old.path)} empty: its data moves to ${code(path)}` };
}

function fateOf(remount: Remount): Fate {
  const { before, container, old, mounts } = remount;
  const now = mountAt(mounts, old.path);
  const finds = `finds ${code(old.path)}`;
  if (now?.storage === old.storage && now?.folder === old.folder) return undefined;
  const earlier = containerOf(before, container.name);
  const wasThere = (path: string): boolean =>
    mountAt((earlier && mountsOf(before, earlier)) ?? [], path)?.storage === old.storage;
  const elsewhere = pathOfSame(mounts, old);
  if (elsewhere !== undefined && !wasThere(elsewhere)) return whenMoved(remount, elsewhere);
  const was = code(old.storage ?? "");
  if (now?.storage === old.storage) {
    return {
      kind: "folder",
      effect: `${finds} in another folder of the claim ${was}: ${code(now?.folder ?? "")}, not ${code(old.folder)}`,
    };
  }
  if (now?.storage) return { kind: "claim", effect: `${finds} on the claim ${code(now.storage)}, not on ${was}` };
  const keepsClaim = mounts.some(({ storage }) => storage === old.storage);
  const effect = `${finds} empty, and loses what it writes there: that folder is no longer on the claim ${was}`;
  return { kind: "unmounted", effect, severity: keepsClaim ? "warning" : "error" };
}

/** A container that is the only one to go, while one comes, is renamed. */
function successorOf(container: Container, before: Container[], after: Container[]): Container | undefined {
  const onlyIn = (list: Container[], other: Container[]): Container[] =>
    list.filter(({ name }) => !other.some((it) => it.name === name));
  const [gone, added] = [onlyIn(before, after), onlyIn(after, before)];
  return (
    after.find(({ name }) => name === container.name) ??
    (gone.length === 1 && added.length === 1 ? added[0] : undefined)
  );
}

const mainContainers = (workload: KubeObject): Container[] =>
  podOf(workload)?.containers.filter(({ isInit }) => !isInit) ?? [];

function* detachedIn(scenario: Scenario, before: KubeObject, after: KubeObject): Results {
  for (const earlier of mainContainers(before)) {
    const container = successorOf(earlier, mainContainers(before), mainContainers(after));
    const mounts = container && mountsOf(after, container);
    if (!container || !mounts) continue;
    for (const old of mountsOf(before, earlier)?.filter(({ storage, isReadOnly }) => storage && !isReadOnly) ?? []) {
      const fate = fateOf({ scenario, before, after, container, old, mounts });
      if (!fate) continue;
      yield {
        object: after,
        path: [...container.path, "volumeMounts", { mountPath: old.path }],
        key: old.path,
        severity: fate.severity ?? "error",
        statement: [fate.kind, fate.severity],
        message: `After its restart, ${whereIn({ workload: after, container })} ${fate.effect}.`,
        remedy: "Keep the mount as it is, or move the data first.",
        fingerprint: fate.effect,
      };
    }
  }
}

export const dataDetached: Rule = {
  name: "data-detached",
  finds:
    "A workload that comes up on other or empty storage: a claim's mount is removed, moved, given another `subPath`, or pointed at another volume. A move that the container's settings follow is passed over.",
  severity: "Error. Warning if the container keeps another mount of that claim.",
  example: "A database's data mount gains a `subPath`.",
  remedy: "Keep the mount as it is, or move the data first.",
  *check(scenario) {
    for (const { before, after } of updatedObjects(scenario)) {
      if (!/Job$/.test(after.kind)) yield* detachedIn(scenario, before, after);
    }
  },
};
