import type { Difference } from "../../kube/difference.ts";
import type { KubeObject } from "../../kube/object.ts";
import type { ValuesPath } from "../../model/values-paths.ts";
import { code, listed } from "../../text/phrases.ts";

/** How a value that git does not give came into the stored release. */
export type StrayOrigin = "rollback" | "earlier-commit" | "outside-git";

/** What follows if the next deploy does not pass some values of the stored release. */
export interface LostValues {
  paths: ValuesPath[];
  origin: StrayOrigin;
  /** The deploy command was read in full, and does not pass them. */
  isCertain: boolean;
  deleted: KubeObject[];
  created: KubeObject[];
  changed: (Difference & { object: KubeObject })[];
  /** The chart does not render without them. */
  stopsRender: boolean;
}

/** As `--set` spells it. */
export const spelledPath = (path: ValuesPath): string => path.map((key) => key.replaceAll(".", "\\.")).join(".");

export function valuesNamed(paths: ValuesPath[]): string {
  const names = paths.map((path) => code(path.join(".")));
  return `value${paths.length > 1 ? "s" : ""} ${listed(names, 12)}`;
}

/** Values that someone set by hand, or brought back by hand, and that the next deploy is sure to drop. */
export function lostHandEdit(lost: LostValues | undefined): LostValues | undefined {
  return lost?.isCertain && lost.origin !== "earlier-commit" ? lost : undefined;
}

export function sourceOfLost({ paths, origin }: LostValues): string {
  const values = `the ${valuesNamed(paths)}`;
  if (origin === "rollback") return `A rollback brought back ${values}, which git no longer gives.`;
  return `The release was deployed with ${values}, which neither git nor the deploy command gives in that way.`;
}
