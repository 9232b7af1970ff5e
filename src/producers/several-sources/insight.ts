// Gathers what the producers of an Application's sources can tell.

import { valuesFilesOf } from "../../model/release.ts";
import type { InputChanges } from "../../rules/model/input-changes.ts";
import type { RenderFacts } from "../../rules/model/render-facts.ts";
import type { Output } from "../output.ts";
import type { BothFacts, Insight, OwnFindings } from "../producer.ts";

interface Part {
  head: Output;
  insight: Insight;
}

function joinedFacts(all: RenderFacts[]): RenderFacts {
  return {
    regenerated: all.flatMap(({ regenerated }) => regenerated),
    mangled: all.flatMap(({ mangled }) => mangled),
    randomNames: all.flatMap(({ randomNames }) => randomNames),
    refusals: all.flatMap(({ refusals }) => refusals),
    unapplied: all.flatMap(({ unapplied }) => unapplied),
  };
}

function joinedSides(all: BothFacts[]): BothFacts {
  return {
    base: joinedFacts(all.map(({ base }) => base)),
    head: joinedFacts(all.map(({ head }) => head)),
    unchecked: all.flatMap(({ unchecked }) => unchecked),
  };
}

function joinedInputs(all: InputChanges[]): InputChanges | undefined {
  if (all.length === 0) return undefined;
  return {
    charts: all.flatMap(({ charts }) => charts),
    changesTemplates: all.some(({ changesTemplates }) => changesTemplates),
    emptied: all.flatMap(({ emptied }) => emptied),
    removed: all.flatMap(({ removed }) => removed),
    dropped: all.flatMap(({ dropped }) => dropped),
    written: all.flatMap(({ written }) => written),
    overrides: all.flatMap(({ overrides }) => overrides),
    switchesOn: all.some(({ switchesOn }) => switchesOn),
  };
}

/** Two charts may share a values file, and a value that either reads is not dead. */
function joinedFindings(all: (OwnFindings & { files: string[] })[]): OwnFindings {
  const dead = all.flatMap(({ deadValues = [] }) => deadValues);
  return {
    deadValues: dead.filter(({ file, key }) =>
      all.every(({ files, deadValues = [] }) => !files.includes(file.path) || deadValues.some((it) => it.key === key)),
    ),
    lostSupplied: all.flatMap(({ lostSupplied = [] }) => lostSupplied),
    staleDependencies: all.flatMap(({ staleDependencies = [] }) => staleDependencies),
    inputs: joinedInputs(all.flatMap(({ inputs }) => inputs ?? [])),
    unchecked: all.flatMap(({ unchecked }) => unchecked),
  };
}

export function joinedInsight(parts: Part[]): Insight {
  return {
    caveats: (carried) => parts.flatMap(({ insight }) => insight.caveats?.(carried) ?? []),
    async facts(state, stored) {
      const all = await Promise.all(parts.map(({ insight }) => insight.facts?.(state, stored)));
      return joinedSides(all.filter((facts) => facts !== undefined));
    },
    async changedDefaults() {
      const all = await Promise.all(parts.map(({ insight }) => insight.changedDefaults?.() ?? []));
      return all.flat();
    },
    async findings(config, isFormer) {
      const findingsOf = async ({ head, insight }: Part): Promise<OwnFindings & { files: string[] }> => ({
        unchecked: [],
        ...(await insight.findings?.(config, isFormer)),
        files: valuesFilesOf(head.release.source),
      });
      return joinedFindings(await Promise.all(parts.map(findingsOf)));
    },
  };
}
