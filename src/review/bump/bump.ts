// Compares the charts that the two sides of a release are made from.

import type { Limits } from "../../config/operator.ts";
import type { KubeObject } from "../../kube/object.ts";
import type { MovedChart } from "../../model/moved-chart.ts";
import type { Bump, ChartNote } from "../../report/bump.ts";
import type { ReleaseSummary } from "../../report/report.ts";
import type { Chart } from "../../sources/chart/assemble.ts";
import { filesAt, movedCharts } from "../../sources/chart/moves.ts";
import type { Span } from "./crossing.ts";
import { isMajorStep } from "./crossing.ts";
import { newReadingBudget, notesOf } from "./notes.ts";

export interface ChartSides {
  base: Chart[];
  head: Chart[];
}

interface Move extends MovedChart {
  span: Span;
  /** Only the newer chart can speak of the versions between. */
  newerChart: Chart;
}

const MOST_QUOTED = 10;
const MOST_NOTES = 60;
const KINDS: ChartNote["kind"][] = ["upgrade", "unread", "changelog"];

/** A chart pairs with the next one of its name. Each comes before its dependencies. */
function movesOf({ base, head }: ChartSides, limits: Limits): Move[] {
  const unpaired = new Set(base);
  return head.flatMap((chart) => {
    const former = [...unpaired].find(({ metadata }) => metadata.name === chart.metadata.name);
    if (!former) return [];
    unpaired.delete(former);
    return movedCharts(former, chart, limits)
      .toReversed()
      .map((move) => {
        const { from, to, goesForward } = move;
        if (goesForward) return { ...move, span: { older: from, newer: to }, newerChart: chart };
        return { ...move, span: { older: to, newer: from }, newerChart: former };
      });
  });
}

/** The notes of a dependency that is switched off concern nobody. Only Helm's own output tells which those are. */
function isInUse({ home, isLibrary, newerChart }: Move, objects: KubeObject[]): boolean {
  const gives = (place: string): boolean => objects.some(({ source }) => source?.startsWith(`${place}/`));
  const user = isLibrary ? home.replace(/\/charts\/[^/]+$/, "") : home;
  return gives(user) || !gives(newerChart.metadata.name) || objects.some(({ source }) => source === undefined);
}

function distinct(moves: Move[]): Move[] {
  return [...new Map(moves.map((move) => [`${move.name} ${move.from} ${move.to}`, move])).values()];
}

function notesFor(moves: Move[], limits: Limits): ChartNote[] {
  const budget = newReadingBudget();
  return moves
    .flatMap(({ name, home, span, newerChart }) =>
      notesOf(filesAt(newerChart, home), span, limits, budget).map((note) => ({ chart: name, ...note })),
    )
    .sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind))
    .slice(0, MOST_NOTES)
    .map((note, index) => (index < MOST_QUOTED ? note : { ...note, lines: [] }));
}

/** `objects` are those of both sides. */
export function bumpOf(
  sides: ChartSides,
  objects: KubeObject[],
  limits: Limits,
): Pick<ReleaseSummary, "charts" | "bump"> {
  const all = movesOf(sides, limits);
  if (all.length === 0) return { charts: [] };
  const moves = distinct(all);
  const bump: Bump = {
    major: moves.filter(({ span }) => isMajorStep(span)).map(({ name }) => name),
    backwards: moves.filter(({ goesForward }) => !goesForward).map(({ name }) => name),
    notes: notesFor(distinct(all.filter((move) => isInUse(move, objects))), limits),
    defaults: [],
    crds: [],
  };
  return { charts: moves.map(({ name, from, to }) => ({ name, from, to })), bump };
}
