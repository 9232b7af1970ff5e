import { groupBy } from "../kube/json.ts";
import { code, listed, sentences } from "../text/phrases.ts";
import type { Block, Item } from "./blocks.ts";
import { fold } from "./blocks.ts";
import { describeEffects } from "./effects-layout.ts";
import type { AlsoShips, ReviewReport } from "./report.ts";
import type { Room } from "./sections.ts";
import { limitedList, scopeLabel, scopeOfSummary } from "./sections.ts";

const MOST_COMMITS_SHOWN = 6;

function textOf({ commits, effects }: AlsoShips): string {
  const deleted = effects.deleted.length > 0 && `What goes: ${listed(effects.deleted.map(code))}.`;
  const named = commits.map(({ commit, subject }) => `${code(commit.slice(0, 7))} ${code(subject)}`);
  const source =
    named.length > 0
      ? `From ${listed(named, MOST_COMMITS_SHOWN)}.`
      : "The recent history does not tell from which commits.";
  return sentences(describeEffects(effects), deleted, source);
}

export function alsoShipsFold(report: ReviewReport, room: Room): Block[] {
  const lagging = report.releases.flatMap((release) =>
    release.alsoShips ? { text: textOf(release.alsoShips), scope: scopeOfSummary(release) } : [],
  );
  const items = [...groupBy(lagging, ({ text }) => text)].map(([text, alike]): Item => {
    const scopes = alike.map(({ scope }) => scope);
    return { label: scopeLabel(scopes, report), text };
  });
  return fold("Also ships: merged, and not yet deployed", [limitedList(items, room)]);
}
