// Reviews the guesses beside the touched releases, and keeps those that are borne out.

import type { FilesRecipe } from "../../model/object-sources.ts";
import { chartKey, hasChart, releaseKey, releaseTitle } from "../../model/release.ts";
import type { Run } from "../../pipeline/run.ts";
import type { Account } from "../../releases/accounting/account.ts";
import { chartFetcher } from "../../releases/outside.ts";
import type { Pair } from "../../releases/pairing.ts";
import { asTemplate, withOnly } from "../../releases/unapplied.ts";
import type { Finding, NotChecked } from "../../report/report.ts";
import { withoutCredentials } from "../../sources/errors.ts";
import { code, listed } from "../../text/phrases.ts";
import type { Attempt } from "../attempts.ts";
import { attemptReviews } from "../attempts.ts";
import type { ReleaseReview, ReviewSetting } from "../release-review.ts";
import type { Guess } from "./guess.ts";

interface Attempted {
  attempts: Attempt[];
  account: Account;
  notChecked: NotChecked[];
  notes: string[];
}

const failuresIn = (review?: ReleaseReview): Finding[] =>
  (review?.judged ?? []).map(({ finding }) => finding).filter(({ atDeploy }) => atDeploy === "fails");

/** Nothing that is filled into a template would mend this. */
const isMisplacedField = ({ statement, path = "" }: Finding): boolean =>
  statement?.startsWith("unknown-field") === true && /(^|\.)[a-z][a-zA-Z]*$/.test(path);

/** Manifests that could not be applied as they stand are more likely filled in first, so the guess is wrong. */
function isBorneOut({ base }: Guess, { review }: Attempt): boolean {
  if (!review || review.problems.length > 0) return false;
  const failures = failuresIn(review);
  if (failures.length === 0) return review.summary.effects !== undefined;
  return failures.every(
    (failure) => failure.origin !== "existing" && (base !== undefined || isMisplacedField(failure)),
  );
}

/** A broken file says nothing of the manifests beside it. Undefined unless such files alone fail the guess. */
function withoutBrokenFiles(guess: Guess, { review }: Attempt, changed: string[]): Guess | undefined {
  const { base, head } = guess;
  const failures = failuresIn(review).filter(({ origin }) => origin === "existing");
  const broken = failures.map(({ file }) => file?.path);
  const [before, after] = [base, head].map((side) => side?.source.manifests?.recipe);
  if (!base || before?.kind !== "files" || after?.kind !== "files") return undefined;
  const isUntouched = (path = ""): boolean => after.files.includes(path) && !changed.includes(path);
  if (broken.length === 0 || !broken.every(isUntouched)) return undefined;
  const others = ({ files }: FilesRecipe): string[] => files.filter((path) => !broken.includes(path));
  return { ...guess, base: withOnly(others(before), base), head: withOnly(others(after), head) };
}

/** What to try next, where a guess is not borne out. */
function secondGuess(guess: Guess, attempt: Attempt, changed: string[]): Guess | undefined {
  if (isBorneOut(guess, attempt)) return undefined;
  const { base, head, hasPlaceholders } = guess;
  if (!hasPlaceholders) return withoutBrokenFiles(guess, attempt, changed);
  return { ...guess, base: base && asTemplate(base), head: asTemplate(head), hasPlaceholders: false };
}

/** A file stays unread while any guess that holds it is not borne out. */
function withGuessedRead(account: Account, borneOut: Guess[], others: Guess[]): Account {
  const showing = (guesses: Guess[], path: string): Guess[] => guesses.filter(({ settles }) => settles.includes(path));
  const isShown = (path: string): boolean => showing(borneOut, path).length > 0 && showing(others, path).length === 0;
  const files = account.files.map((file): Account["files"][number] => {
    if (!isShown(file.path)) return file;
    const titles = showing(borneOut, file.path).map(({ head }) => code(releaseTitle(head.id)));
    return { ...file, fate: "read", reason: `it goes into the render of ${listed(titles)}, which is guessed` };
  });
  const unread = account.unread.filter(({ path }) => !isShown(path));
  return { ...account, files, unread, doubted: [...account.doubted, ...borneOut.map(({ head }) => head)] };
}

function whyNotTried({ head }: Guess, { problem, waiting, review }: Attempt): NotChecked[] {
  const fault = problem ?? review?.problems[0] ?? failuresIn(review)[0];
  const reason = waiting?.reason ?? fault?.message ?? review?.unchecked.find((it) => it.rulesOutSuccess)?.reason;
  return reason
    ? [{ what: `what ${code(withoutCredentials(chartKey(head)) || ".")} would do if it were applied`, reason }]
    : [];
}

function notesOnManifests(borneOut: Guess[]): string[] {
  const files = borneOut.flatMap(({ settles }) => settles);
  if (files.length === 0) return [];
  const areFilled = borneOut.some(({ head }) => head.source.manifests?.recipe.fillings);
  const wayOn = areFilled
    ? "Such a review only warns, and takes their placeholders for values that the deploy supplies."
    : "Such a review only warns, until `manifests` in the configuration says how they are deployed.";
  return [`Nothing is seen to apply ${listed([...new Set(files)].map(code))}. ${wayOn}`];
}

function notesOnDocumented(borneOut: Guess[]): string[] {
  const files = [...new Set(borneOut.flatMap(({ head }) => head.source.definition.lineage))];
  if (files.length === 0) return [];
  const wayOn = "Such a review only warns, until `releases` in the configuration names the release.";
  return [`Helm is taken to be run as written in ${listed(files.map(code))}. ${wayOn}`];
}

/** The base branch names the chart repositories of its guesses too. */
function trustingGuesses(run: Run, setting: ReviewSetting, guesses: Guess[]): ReviewSetting {
  const onBase = guesses.flatMap(({ base }) => (base ? [[releaseKey(base), base] as const] : []));
  if (onBase.length === 0) return setting;
  const { policy } = setting;
  const releases = new Map([...policy.releases, ...onBase]);
  return { ...setting, fetchChart: chartFetcher(run, { ...policy, releases }) };
}

export async function attemptWithGuesses(
  run: Run,
  setting: ReviewSetting,
  touched: Pair[],
  guesses: Guess[],
  account: Account,
): Promise<Attempted> {
  // In one go, so that no Secret of one shows in the diff of another.
  const all = await attemptReviews(run, trustingGuesses(run, setting, guesses), [...touched, ...guesses]);
  const attemptOf = (guess: Guess): Attempt => all[touched.length + guesses.indexOf(guess)] ?? {};
  const changed = account.files.map(({ path }) => path);
  const next = guesses.map((guess) => secondGuess(guess, attemptOf(guess), changed) ?? guess);
  if (next.some((guess) => !guesses.includes(guess))) return attemptWithGuesses(run, setting, touched, next, account);
  const borneOut = guesses.filter((guess) => isBorneOut(guess, attemptOf(guess)));
  const others = guesses.filter((guess) => !borneOut.includes(guess));
  return {
    attempts: [...all.slice(0, touched.length), ...borneOut.map(attemptOf)],
    account: withGuessedRead(account, borneOut, others),
    notChecked: others.flatMap((guess) => whyNotTried(guess, attemptOf(guess))),
    notes: [
      ...notesOnManifests(borneOut.filter(({ head }) => !hasChart(head))),
      ...notesOnDocumented(borneOut.filter(({ head }) => hasChart(head))),
    ],
  };
}
