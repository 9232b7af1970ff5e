import type { KubeObject } from "../../kube/object.ts";
import type { PredictedRelease } from "../../pipeline/prepare.ts";
import { isAppliedOtherwise } from "../../pipeline/upgrades.ts";
import type { Assessment, Bump } from "../../report/bump.ts";
import { documentsOnlyIn } from "../bump/crds.ts";
import { assessObjects } from "./routine.ts";

/** What the two renders do not show. */
function unseenReasons({ release, base, head }: PredictedRelease): string[] {
  if (!base) return ["a release that base does not render"];
  const [old = [], next = []] = [base.charts, head.charts];
  const changesCrds = documentsOnlyIn(next, old).length + documentsOnlyIn(old, next).length > 0;
  const namesOf = (charts: typeof old): string => charts.map(({ metadata }) => metadata.name).join();
  return [
    changesCrds && "the chart's `crds/`",
    namesOf(old) !== namesOf(next) && "another chart",
    isAppliedOtherwise(base.release, head.release) && "the way in which it is deployed",
    release.source.definition.isGuessed && "a release that is only guessed",
  ].filter((reason) => typeof reason === "string");
}

export function assessRelease(
  predicted: PredictedRelease,
  [old, next]: [KubeObject[], KubeObject[]],
  bump: Bump | undefined,
): Assessment {
  const { risk, reasons: ofObjects } = assessObjects(old, next);
  const reasons = [...ofObjects, ...unseenReasons(predicted)];
  // Where no object changes, no note has anything to warn of.
  if (risk === "none" && reasons.length === 0) return { risk, reasons };
  if (bump?.notes.some(({ kind }) => kind !== "changelog")) reasons.push("the chart's notes");
  if (bump?.backwards.length) reasons.push("a chart that goes back");
  return { risk: reasons.length > 0 ? "review" : risk, reasons };
}
