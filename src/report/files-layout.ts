// What became of the changed files, and which releases are only guesses.

import { groupBy } from "../kube/json.ts";
import type { FileFate, Unread } from "../model/unread.ts";
import { code, listed } from "../text/phrases.ts";
import { type Block, fold, type Item } from "./blocks.ts";
import type { ReviewReport } from "./report.ts";
import { limitedList, type Room, scopeLabel, scopeOfSummary } from "./sections.ts";

function wayOn(files: Unread[]): Item["lines"] {
  const fullest = files.toSorted((a, b) => b.settleWith.length - a.settleWith.length)[0];
  if (fullest?.settleWith) return [["To settle it:", `add ${code(fullest.settleWith)} to the configuration.`]];
  return fullest?.advice ? [["To get a review:", fullest.advice]] : [];
}

/** One row for each reason. */
export function unreadItems({ unread }: ReviewReport): Item[] {
  return [...groupBy(unread, ({ reason }) => reason)].map(([reason, files]) => ({
    tone: "waiting",
    label: "Not read",
    text: `${listed(files.map(({ path }) => code(path)))}: ${reason}.`,
    lines: wayOn(files),
  }));
}

export function guessLine(report: ReviewReport): Block[] {
  const guessed = report.releases.filter((release) => release.guessed);
  if (guessed.length === 0) return [];
  const which = guessed.length < report.releases.length ? scopeLabel(guessed.map(scopeOfSummary), report) : undefined;
  const how = guessed.every(({ manifests }) => manifests)
    ? "to be applied with kubectl"
    : "from the repository's files";
  const subject = which && guessed.length > 1 ? `${which} are` : `${which ?? "This"} is`;
  const text = `${subject} guessed ${how}: nothing that was read deploys it this way.`;
  return [{ type: "text", text, small: true }];
}

const FATES: FileFate["fate"][] = ["unread", "read", "unrelated"];
const MOST_FILES_A_ROW = 50;

export function filesFold({ files }: ReviewReport, room: Room): Block[] {
  const items = FATES.flatMap((fate) => {
    const byReason = groupBy(
      files.filter((file) => file.fate === fate),
      ({ reason }) => reason,
    );
    return [...byReason].map(([reason, alike]): Item => {
      const paths = alike.map(({ path }) => code(path));
      return { label: fate, text: `${listed(paths, Math.min(room.rows + 1, MOST_FILES_A_ROW))}: ${reason}.` };
    });
  });
  return fold(`Changed files (${files.length})`, [limitedList(items, room)]);
}
