// What the team's policy adds to a review.

import { code } from "../text/phrases.ts";
import type { Block, Item } from "./blocks.ts";
import type { ReviewReport } from "./report.ts";
import type { LayoutOptions, Room } from "./sections.ts";
import { approverLines, limitedList } from "./sections.ts";

export function unreadBlockItems({ unreadBlock }: ReviewReport, { commands }: LayoutOptions): Item[] {
  if (!unreadBlock) return [];
  const { id, acknowledged } = unreadBlock;
  const text = "The policy says `unread: block`, and this change has files that were not read.";
  if (acknowledged)
    return [{ tone: "good", text, lines: [["Accepted by", `${code(acknowledged.by)}: ${code(acknowledged.reason)}`]] }];
  const accept = commands ? ` To accept them: ${code(`/drift ack ${id} REASON`)}` : "";
  const fix = `Have them reviewed, or name them under \`unrelated\` on the base branch.${accept}`;
  return [{ tone: "error", text, lines: [["Fix:", fix], ...approverLines(unreadBlock)] }];
}

export function policyChangeBlocks({ policyChanges = [] }: ReviewReport, room: Room): Block[] {
  if (policyChanges.length === 0) return [];
  const text = "This holds for every pull request after it, and not for this one:";
  const items = policyChanges.map((change) => ({ text: change }));
  return [{ type: "text", tone: "notice", label: "The policy changes", text }, limitedList(items, room)];
}
