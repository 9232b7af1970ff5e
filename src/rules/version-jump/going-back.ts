// An image that falls although its chart rises, which nobody who reads the pull request expects.

import { parseImage } from "../../kube/image.ts";
import { textAt } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { containerOf } from "../../kube/workload.ts";
import { code } from "../../text/phrases.ts";
import type { Change } from "../model/change.ts";
import { chartGoingForward } from "../model/input-changes.ts";
import { containersAfter } from "../model/scenario.ts";
import { whereIn } from "../model/wording.ts";
import type { Results } from "../rule.ts";
import { isBelow, versionIn } from "./versions.ts";

const FIRST_YEAR = 1990;

const imageIn = (workload: KubeObject | undefined, name: string): string =>
  textAt(containerOf(workload, name)?.spec, "image") ?? "";

/** Another registry may mirror it, but another maker counts versions in another way. */
const productOf = (repository: string): string =>
  repository
    .replace(/^[^/]*[.:][^/]*\//, "")
    .replace(/^library\//, "")
    .replace(/^bitnamilegacy\//, "bitnami/");

function goesBack(from: string, to: string): boolean {
  const [old, next] = [parseImage(from), parseImage(to)];
  const [was, now] = [versionIn(old.tag), versionIn(next.tag)];
  if (!was || !now || productOf(old.repository) !== productOf(next.repository)) return false;
  const [isDate, staysDate] = [was, now].map(([first = 0]) => first >= FIRST_YEAR);
  return isDate === staysDate && isBelow(now, was);
}

export function* imagesGoingBack({ head, inputs }: Change): Results {
  if (!head?.baseline || !inputs?.charts.length) return;
  for (const running of containersAfter(head)) {
    const { workload, container } = running;
    if (container.isInit || workload.kind === "Job") continue;
    const image = imageIn(workload, container.name);
    const deployed = imageIn(head.before.get(workload.id), container.name);
    const onBase = imageIn(head.baseline.after.get(workload.id), container.name);
    const chart = chartGoingForward(inputs, workload.source);
    if (!chart || image === onBase || !goesBack(deployed, image)) continue;
    const [from = "", to = ""] = [deployed, image].map((it) => parseImage(it).tag);
    const isAskedFor = inputs.overrides.some((value) => value.test((text) => namesTag(text, to)));
    if (isAskedFor) continue;
    yield {
      object: workload,
      path: [...container.path, "image"],
      variant: "back",
      severity: "warning",
      statement: ["back", from, to],
      message: `The image of ${whereIn(running)} goes back from ${code(from)} to ${code(to)}, while the chart ${code(chart.name)} goes forward from ${code(chart.from)} to ${code(chart.to)}.`,
      remedy:
        "Set the image's tag in the values, or stay on the old chart. An older version may not read a newer one's data.",
      fingerprint: image,
    };
  }
}

/** A template may add a prefix or a flavour to the value. */
function namesTag(value: string, tag: string): boolean {
  return value.includes(`:${tag}`) || versionIn(value.split("@")[0])?.join() === versionIn(tag)?.join();
}
