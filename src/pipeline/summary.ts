import type { Release } from "../model/release.ts";
import type { ReleaseSummary } from "../report/report.ts";
import type { State } from "./state.ts";
import { applyMethodOf } from "./upgrades.ts";

export function summaryOf(release: Release, state: State): ReleaseSummary {
  const stored = { source: state.source, revision: state.stored?.revision, takenAt: state.takenAt };
  const { name, namespace, environment } = release.id;
  return { name, namespace, environment, stored, live: state.live !== undefined, apply: applyMethodOf(release, state) };
}
