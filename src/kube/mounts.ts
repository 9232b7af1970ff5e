import { Hidden } from "./hidden.ts";
import { at, mapsAt, textAt } from "./json.ts";
import type { KubeObject } from "./object.ts";
import type { Container } from "./workload.ts";
import { podOf } from "./workload.ts";

/** Where a container's folder really lies. */
export interface Mount {
  /** In the container. */
  path: string;
  volume: string;
  /** Names storage that outlives the pod; undefined for any other volume. */
  storage?: string;
  /** Inside that storage, from its root. */
  folder: string;
  isReadOnly: boolean;
}

function tidy(...parts: string[]): string {
  const names = parts.flatMap((part) => part.split("/")).filter((name) => name !== "" && name !== ".");
  return `/${names.join("/")}`;
}

function storageOf(workload: KubeObject, name: string): string | undefined {
  const templates = mapsAt(workload.body, "spec", "volumeClaimTemplates");
  if (templates.some((claim) => textAt(claim, "metadata", "name") === name)) return `${name}-${workload.name}-N`;
  const volume = mapsAt(podOf(workload)?.spec, "volumes").find((it) => it.name === name);
  const claim = at(volume, "persistentVolumeClaim", "claimName");
  return claim === undefined ? undefined : String(claim);
}

/** Undefined where a name or a path is not known. */
export function mountsOf(workload: KubeObject, { spec }: Container): Mount[] | undefined {
  const mounts = mapsAt(spec, "volumeMounts");
  const claims = mapsAt(podOf(workload)?.spec, "volumes").map((it) => at(it, "persistentVolumeClaim", "claimName"));
  const stated = [...claims, ...mounts.flatMap(({ name, mountPath, subPath }) => [name, mountPath, subPath])];
  if (stated.some((value) => value instanceof Hidden)) return undefined;
  return mounts.map((mount) => ({
    path: tidy(textAt(mount, "mountPath") ?? ""),
    volume: textAt(mount, "name") ?? "",
    storage: storageOf(workload, textAt(mount, "name") ?? ""),
    folder: tidy(textAt(mount, "subPath") ?? (mount.subPathExpr ? "$(subPathExpr)" : "")),
    isReadOnly: mount.readOnly === true,
  }));
}

const liesIn = (path: string, folder: string): boolean =>
  path === folder || path.startsWith(folder === "/" ? "/" : `${folder}/`);

/** What lies at a path of the container: the innermost mount around it, narrowed to that path. */
export function mountAt(mounts: Mount[], path: string): Mount | undefined {
  const around = mounts.filter((mount) => liesIn(path, mount.path)).sort((a, b) => b.path.length - a.path.length)[0];
  return around && { ...around, path, folder: tidy(around.folder, path.slice(around.path.length)) };
}

/** Where the same folder of the same storage shows in a container. */
export function pathOfSame(mounts: Mount[], { storage, folder }: Mount): string | undefined {
  const holder = mounts.find((mount) => mount.storage === storage && liesIn(folder, mount.folder));
  return holder && tidy(holder.path, folder.slice(holder.folder.length));
}
