// Says why a file is unread, and what would get it a review.

import { posix } from "node:path";
import type { Unread } from "../../model/unread.ts";
import type { Deployer } from "../../suspects/deployers.ts";
import type { Suspicion } from "../../suspects/net.ts";
import { code } from "../../text/phrases.ts";
import { isSampleName } from "../names.ts";

export type WayOn = Pick<Unread, "settleWith" | "advice">;

const quoted = (path: string): string => (/^[\w./-]+$/.test(path) ? path : JSON.stringify(path));
const line = (settleWith: string): WayOn => ({ settleWith });
const advice = (text: string): WayOn => ({ settleWith: "", advice: text });

export const asUnrelated = (path: string): WayOn => line(`unrelated: [${quoted(path)}]`);
export const asDefinition = (path: string): WayOn => line(`releases: [{ from: ${quoted(path)} }]`);

export function asRelease(chart: string, values: string[] = []): WayOn {
  const files = values.length > 0 ? `, values: [${values.map(quoted).join(", ")}]` : "";
  return line(`releases: [{ chart: ${quoted(chart || ".")}${files} }]`);
}

export const BY_RENDERING = advice(
  "Render both commits with that tool, and give the results to `chart-drift check --rendered BASE HEAD`.",
);
export const BY_DECRYPTING = advice("Have it read by someone who can decrypt it.");
export const BY_COMPARING = advice("Check that the release which is reviewed here is still the one that it deploys.");

export function notFollowedReason({ path, tool, onlyOperates }: Deployer): string {
  if (onlyOperates) return `${code(path)} changes or deletes objects with ${tool}, which is not followed`;
  if (tool === undefined) return `${code(path)} seems to deploy this, with a tool that is not followed`;
  return `${code(path)} deploys this with ${tool}, in a way that is not followed`;
}

function reasonOf({ sign, deployer, chart }: Suspicion): string {
  // Each folder has a kustomization, and none of them says who applies it.
  const saysNothing = deployer?.tool === "Kustomize" || (deployer?.onlyOperates && sign === "object");
  if (deployer && !saysNothing) return notFollowedReason(deployer);
  if (deployer || sign === "object")
    return "it goes into Kubernetes objects, and nothing that is followed applies this change";
  if (sign === "chart") return `no release deploys the chart ${code(chart || ".")}`;
  if (sign === "values")
    return `it looks like values for ${chart === undefined ? "a chart" : code(chart || ".")}, and no release reads it`;
  return sign === "place"
    ? "it looks like a part of a deploy, and no release reads it"
    : "it is too large to open, or git lacks it";
}

function mayWellBeUnrelated(path: string, { sign, deployer }: Suspicion): boolean {
  if (deployer) return deployer.isFaint === true;
  return sign === "place" || sign === "too-large" || isSampleName(posix.basename(path));
}

/** `describedCharts` are those whose releases the configuration gives. */
function wayOnFor(path: string, suspicion: Suspicion, describedCharts: string[]): WayOn {
  const { sign, chart } = suspicion;
  if (mayWellBeUnrelated(path, suspicion)) return asUnrelated(suspicion.deployer?.path ?? path);
  if (sign === "values") return chart === undefined ? line(`values: [${quoted(path)}]`) : asRelease(chart, [path]);
  if (chart === undefined) return BY_RENDERING;
  return describedCharts.includes(chart) ? BY_COMPARING : asRelease(chart);
}

export function unreadSuspect(path: string, suspicion: Suspicion, describedCharts: string[]): Unread {
  return { path, reason: reasonOf(suspicion), ...wayOnFor(path, suspicion, describedCharts) };
}

export function leftOut(path: string, releases: string, isDeleted: boolean): Unread {
  const reason = `it lies in the folder of ${releases}, which leaves it out`;
  const way = "Add it to what is applied, such as a kustomization's `resources`, or name it under `unrelated`.";
  return { path, reason, ...(isDeleted ? asUnrelated(path) : advice(way)) };
}
