import { Hidden } from "../../kube/hidden.ts";
import { isEmpty, isLeaf, type Maybe } from "../../kube/json.ts";
import { type ObjectRef, titleOf } from "../../kube/object.ts";
import { formatPath, type Path, stepName } from "../../kube/path.ts";
import { podOf } from "../../kube/workload.ts";
import { code } from "../../text/phrases.ts";
import type { RunningContainer } from "./scenario.ts";

export const named = (ref: Pick<ObjectRef, "kind" | "name">): string => code(titleOf(ref));

/** The container is named only where the pod has several. */
export function whereIn({ workload, container }: Pick<RunningContainer, "workload" | "container">): string {
  const isAlone = podOf(workload)?.containers.length === 1;
  return isAlone ? named(workload) : `container ${code(container.name)} of ${named(workload)}`;
}

/** A path without the pod template's prefix, which every reader knows. */
export function field(path: Path): string {
  return code(formatPath(path).replace(/^spec\.(jobTemplate\.spec\.)?template\.spec\.(?=\w+\[)/, ""));
}

/** A structural value; of any other only whether it is there. */
export function shown(value: Maybe): string {
  if (value === undefined || value === null) return "unset";
  if (isEmpty(value)) return "empty";
  return isLeaf(value) && !(value instanceof Hidden) ? code(String(value)) : "set";
}

/** The env name or data key that a path leads to or through. */
export function keyIn(path: Path): string | undefined {
  const index = path.findIndex(
    (step, position) => step === "env" || (position === 0 && /^(data|binaryData|stringData)$/.test(stepName(step))),
  );
  return index >= 0 && index + 1 < path.length ? stepName(path[index + 1]) : undefined;
}
