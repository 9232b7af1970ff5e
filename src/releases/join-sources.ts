// An Application with several sources is one release. Each source is followed by itself, and they are joined at the end.

import { groupBy } from "../kube/json.ts";
import type { Release } from "../model/release.ts";
import { hasChart } from "../model/release.ts";

const positionOf = ({ source }: Release): number => source.position?.index ?? 0;

function applicationKey({ source: { definition } }: Release): string {
  return JSON.stringify([definition.lineage, definition.ancestors, definition.digest]);
}

/** The first chart gives the release its name. */
function joined(found: [Release, ...Release[]]): Release {
  const byPosition = new Map(found.toReversed().map((release) => [positionOf(release), release]));
  const parts = [...byPosition.values()]
    .sort((a, b) => positionOf(a) - positionOf(b))
    .map((release) => ({ ...release, source: { ...release.source, position: undefined } }));
  const index = Math.max(parts.findIndex(hasChart), 0);
  const lead = parts[index] ?? found[0];
  const sources = parts.map(({ source }) => source);
  return {
    ...lead,
    inputs: [...new Set(parts.flatMap(({ inputs }) => inputs))],
    source: {
      ...lead.source,
      otherSources: {
        before: parts.slice(0, index),
        after: parts.slice(index + 1),
        unfollowed: (found[0].source.position?.among ?? parts.length) - parts.length,
      },
      gaps: sources.flatMap(({ gaps }) => gaps),
      refusals: sources.flatMap(({ refusals = [] }) => refusals),
      deferrals: sources.flatMap(({ deferrals = [] }) => deferrals),
    },
  };
}

export function withSourcesJoined(releases: Release[]): Release[] {
  const applications = groupBy(
    releases.filter(({ source }) => source.position),
    applicationKey,
  );
  return releases.flatMap((release) => {
    const parts = release.source.position && applications.get(applicationKey(release));
    if (!parts) return release;
    return parts[0] === release ? joined(parts) : [];
  });
}
