// The short list of what a routine change may do. Whatever is not on it needs a review.

import type { Risk } from "../../config/risk.ts";
import { parseImage } from "../../kube/image.ts";
import type { Maybe } from "../../kube/json.ts";
import { at, scalarOf } from "../../kube/json.ts";
import { isVersionLabel } from "../../kube/noise.ts";
import type { KubeObject } from "../../kube/object.ts";
import { indexById, isBuiltIn, titleOf } from "../../kube/object.ts";
import { formatPath, stepName } from "../../kube/path.ts";
import { compareQuantities } from "../../kube/quantity.ts";
import { holdsKeys } from "../../kube/references.ts";
import { withNamedStandIns } from "../../model/stand-in.ts";
import type { Assessment } from "../../report/bump.ts";
import { code, listed } from "../../text/phrases.ts";
import type { Edit } from "./edits.ts";
import { editsOf } from "./edits.ts";
import { isRoutineImage } from "./images.ts";
import type { Term } from "./labels.ts";
import { isReadByController, isSelected, selectorTerms } from "./labels.ts";

const MOST_REASONS = 30;
const RESOURCES = /(^|\.)resources\.(requests|limits)\.(cpu|memory|ephemeral-storage)$/;
const REPLICAS = /^spec\.(replicas|minReplicas|maxReplicas)$/;
/** An operator gets the images that it runs as arguments or variables. */
const IMAGE_AS_SETTING = /^(--[\w.-]+=|)([\w.-]+(?::\d+)?\/[\w./-]+[:@][\w.:@-]+)$/;

const textOf = (value: Maybe): string => String(scalarOf(value) ?? "");

function isRoutineImageEdit({ path, before, after }: Edit, object: KubeObject): boolean {
  const [from, to] = [textOf(before), textOf(after)];
  if (!from || !to || holdsKeys(object)) return false;
  if (path.at(-1) === "image") return isRoutineImage(from, to);
  const [, flag, old] = IMAGE_AS_SETTING.exec(from) ?? [];
  const [, nextFlag, next] = IMAGE_AS_SETTING.exec(to) ?? [];
  return old !== undefined && next !== undefined && flag === nextFlag && isRoutineImage(old, next);
}

/** A custom resource may state its image's version once more. */
function repeatsImageTag(edit: Edit, sides: [KubeObject, KubeObject]): boolean {
  const [from, to] = sides.map(({ body }) => parseImage(textOf(at(body, "spec", "image"))).tag);
  return formatPath(edit.path) === "spec.version" && from === textOf(edit.before) && to === textOf(edit.after);
}

function riskOfMetadata(edit: Edit, object: KubeObject, terms: () => Term[]): Risk {
  if (edit.path.at(-2) === "labels" && isSelected(edit, object, terms())) return "review";
  if (isVersionLabel(stepName(edit.path.at(-1)))) return "none";
  return isReadByController(edit) ? "review" : "routine";
}

function riskOfEdit(edit: Edit, sides: [KubeObject, KubeObject], terms: () => Term[]): Risk {
  const { path, before, after } = edit;
  const [, object] = sides;
  const place = formatPath(path);
  const isMetadata = /^(labels|annotations)$/.test(stepName(path.at(-2))) && /metadata$/i.test(stepName(path.at(-3)));
  // A claim's template is immutable, labels and all.
  if (isMetadata && !path.includes("volumeClaimTemplates")) return riskOfMetadata(edit, object, terms);
  if (RESOURCES.test(place)) return compareQuantities(before, after) === 0 ? "none" : "routine";
  if (REPLICAS.test(place)) {
    const counts = [before ?? 1, after].map((count) => Number(scalarOf(count)));
    return counts.every((count) => count > 0) ? "routine" : "review";
  }
  if (isRoutineImageEdit(edit, object)) return "routine";
  return !isBuiltIn(object) && repeatsImageTag(edit, sides) ? "routine" : "review";
}

/** By the last field that has a name. Only a container's image is given with its values: it is never hidden. */
function nameOf({ path, before, after }: Edit): string {
  if (path.at(-1) === "image" && typeof before === "string" && typeof after === "string") {
    const [old, next] = [parseImage(before), parseImage(after)];
    const isRetagged = old.repository === next.repository && old.tag !== next.tag;
    return `image ${code(withNamedStandIns(isRetagged ? (next.tag ?? "latest") : after))}`;
  }
  const fields = path.filter((step) => typeof step === "string");
  return code(withNamedStandIns(fields.find((field) => /^env(From)?$/.test(field)) ?? fields.at(-1) ?? ""));
}

/** What changes in a workload or a route is read first, and a definition's schema last. */
function rankOf({ kind, schemas }: KubeObject): number {
  if (/^(Deployment|StatefulSet|DaemonSet|CronJob|Service|Ingress)$/.test(kind)) return 0;
  return schemas ? 2 : 1;
}

export function assessObjects(base: KubeObject[], head: KubeObject[]): Assessment {
  const [old, next] = [indexById(base), indexById(head)];
  let known: Term[] | undefined;
  const terms = (): Term[] => (known ??= selectorTerms([...base, ...head]));
  const reasons: string[] = [];
  let isRoutine = false;
  for (const object of [...new Map([...old, ...next]).values()].sort((a, b) => rankOf(a) - rankOf(b))) {
    const [before, after] = [old.get(object.id), next.get(object.id)];
    const title = (): string => code(withNamedStandIns(titleOf(object)));
    if (!before || !after) {
      reasons.push(`${title()} (${before ? "removed" : "new"})`);
      continue;
    }
    const edits = editsOf(before, after).map((edit) => ({ edit, risk: riskOfEdit(edit, [before, after], terms) }));
    const names = edits.flatMap(({ edit, risk }) => (risk === "review" ? nameOf(edit) : []));
    if (names.length > 0) reasons.push(`${title()} (${object.schemas ? "definition" : listed(names, 3)})`);
    isRoutine ||= edits.some(({ risk }) => risk === "routine");
  }
  if (reasons.length === 0) return { risk: isRoutine ? "routine" : "none", reasons };
  const more = reasons.length - MOST_REASONS;
  return { risk: "review", reasons: more > 1 ? [...reasons.slice(0, MOST_REASONS), "other objects"] : reasons };
}
