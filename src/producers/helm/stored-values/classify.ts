// Sorts the values of the stored release by whether the next deploy passes them again. Git wins: a stored value that
// it does not account for is supplied only on evidence.

import type { Release, SuppliedValue } from "../../../model/release.ts";
import type { ReleaseAt } from "../../../releases/catalog.ts";
import type { CatalogContext } from "../../../releases/catalog-context.ts";
import type { StrayOrigin } from "../../../rules/model/lost-values.ts";
import type { StoredRelease, UserValue } from "../../../sources/state.ts";
import { asSupplied, CommittedValues } from "./committed.ts";
import type { History } from "./history.ts";
import { searchHistory } from "./history.ts";

/** A stored value that git does not give, and that nothing shows the next deploy to pass. */
export interface Stray {
  value: UserValue;
  origin: StrayOrigin;
  /** An earlier commit gave it, so it most likely came from there. */
  isLikelyLost: boolean;
}

export interface StoredValues {
  /** The deploy command was read in full, so it alone says what is supplied. */
  isCommandKnown: boolean;
  /** Those that the deploy is shown to pass, though no file says so. */
  supplied: SuppliedValue[];
  strays: Stray[];
  /** Every one that the commit does not give. A deploy that reuses values keeps them. */
  unaccounted: UserValue[];
}

const NO_STORED_VALUES: StoredValues = { isCommandKnown: false, supplied: [], strays: [], unaccounted: [] };

function hasCommand({ source: { definition, gaps }, command }: Release): boolean {
  const isDefined = definition.file !== undefined && !definition.isGuessed;
  return (isDefined || command !== undefined) && gaps.length === 0;
}

function strayOf(value: UserValue, { isRollback }: StoredRelease, history: History): Stray {
  const wasCommitted = history.former.has(value);
  const origin = wasCommitted ? "earlier-commit" : "outside-git";
  // Where its text is not known, git may have held a placeholder that every deploy overrides.
  const mayBeOverride = value.recurs === true && value.fingerprint === undefined;
  return { value, origin: isRollback ? "rollback" : origin, isLikelyLost: wasCommitted && !mayBeOverride };
}

/** The value as each earlier revision had it. */
const earlierForms = ({ path, earlier = [] }: UserValue): UserValue[] =>
  earlier.map((fingerprint) => ({ path, fingerprint }));

/** The evidence for an unknown command: the value came with each revision, and git held it in none of them. */
function isPassedEachTime(
  value: UserValue,
  earlier: UserValue[],
  committed: CommittedValues,
  history: History,
): boolean {
  if (!value.recurs || !history.isDeepEnough || history.former.has(value)) return false;
  // A file that sets the path makes it recur anyway.
  if (earlier.length === 0) return value.isRenewed === true || !committed.covers(value.path);
  return !earlier.some((form) => committed.accountsFor(form) || history.pending.has(form) || history.former.has(form));
}

export async function classifyStoredValues(
  run: CatalogContext,
  side: ReleaseAt,
  stored: StoredRelease | undefined,
): Promise<StoredValues> {
  if (!stored?.userValues) return NO_STORED_VALUES;
  const committed = await CommittedValues.read(run, side);
  const isCommandKnown = (run.deploy?.isWholeCommand || hasCommand(side.release)) && committed.isComplete;
  const unaccounted = stored.userValues.filter((value) => !committed.accountsFor(value));
  if (unaccounted.length === 0) return { ...NO_STORED_VALUES, isCommandKnown };

  const earlier = new Map(unaccounted.map((value) => [value, isCommandKnown ? [] : earlierForms(value)]));
  const history = await searchHistory(run, side, stored, [...unaccounted, ...[...earlier.values()].flat()]);
  // A clone without history cannot tell a merged change from an override, and the first is far more common.
  const isPending = (value: UserValue): boolean =>
    history.pending.has(value) || (isCommandKnown && !history.isDeepEnough && committed.covers(value.path));
  const open = unaccounted.filter((value) => !isPending(value));
  // A deploy that has just one value to give either passes it again, or gives none, and then Helm reuses it.
  const isOnlyValue = stored.userValues.length === 1 && committed.leavesValuesAsTheyAre;
  const isShown = (value: UserValue): boolean =>
    isOnlyValue || isPassedEachTime(value, earlier.get(value) ?? [], committed, history);
  const supplied = isCommandKnown ? [] : open.filter(isShown);
  const strays = open.filter((value) => !supplied.includes(value)).map((value) => strayOf(value, stored, history));
  return { isCommandKnown, supplied: supplied.map(asSupplied), strays, unaccounted };
}
