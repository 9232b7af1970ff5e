import type { Release } from "../model/release.ts";
import { manifestPathsOf } from "../model/release.ts";
import type { ReleaseSummary } from "../report/report.ts";
import type { State } from "../sources/release-state.ts";
import { applyMethodOf } from "./upgrades.ts";

export function summaryOf(release: Release, state: State): ReleaseSummary {
  const { revision, latest } = state.stored ?? {};
  const isUnfinished = latest !== undefined && /^(failed|pending|uninstalling)/.test(latest.status);
  const unfinished = isUnfinished ? { revision: latest.revision, status: latest.status } : undefined;
  const stored = { source: state.source, revision, takenAt: state.takenAt, unfinished };
  const { name, namespace, environment } = release.id;
  return {
    name,
    namespace,
    environment,
    manifests: manifestPathsOf(release),
    stored,
    live: state.live !== undefined,
    apply: applyMethodOf(release, state),
  };
}
