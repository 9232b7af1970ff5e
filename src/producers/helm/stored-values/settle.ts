// Decides which stray values the review takes to be passed again, and says what hangs on that.

import { compare } from "../../../kube/json.ts";
import type { Release, SuppliedValue } from "../../../model/release.ts";
import type { Unchecked } from "../../../model/unchecked.ts";
import type { ReleaseAt } from "../../../releases/catalog.ts";
import type { CatalogContext } from "../../../releases/catalog-context.ts";
import type { Rendering } from "../../../render/render.ts";
import type { ChartError } from "../../../sources/errors.ts";
import type { State } from "../../../sources/release-state.ts";
import { withGuardedSecrets } from "../../as-deployed/stored-secrets.ts";
import { doubtAbout, unknownLoss, unmetDemand, unseenDeletion } from "./caveats.ts";
import type { StoredValues, Stray } from "./classify.ts";
import { asSupplied, CommittedValues } from "./committed.ts";
import type { Weighed } from "./weigh.ts";
import { weighStrays } from "./weigh.ts";

interface Question {
  sides: { base?: ReleaseAt; head: ReleaseAt };
  state: State;
  values: StoredValues;
}

interface Rendered {
  base?: Rendering | ChartError;
  head: Rendering | ChartError;
}

type Kept = Record<"base" | "head", SuppliedValue[]>;

const valuesOf = (strays: Stray[]): SuppliedValue[] => strays.map(({ value }) => asSupplied(value));

/** The strays to which the pull request gives a value on purpose. */
async function restatedBy(run: CatalogContext, { sides, values }: Question): Promise<Stray[]> {
  if (!sides.base) return [];
  const [base, head] = await Promise.all([
    CommittedValues.read(run, sides.base),
    CommittedValues.read(run, sides.head),
  ]);
  return values.strays.filter(({ value: { path } }) => {
    return head.covers(path) && (!base.covers(path) || compare(base.valueAt(path), head.valueAt(path)) !== "same");
  });
}

function caveatsOf(release: Release, { isCommandKnown, strays }: StoredValues, weighed: Weighed): Unchecked[] {
  const { demanded, lost, isUntried } = weighed;
  const pathsOf = (some: Stray[]): string[][] => some.map(({ value }) => value.path);
  if (isUntried) return [unknownLoss(release, pathsOf(strays))];
  if (!isCommandKnown) return lost.head ? [doubtAbout(release, lost.head)] : [];
  const unmet = demanded.length > 0 ? [unmetDemand(release, pathsOf(demanded))] : [];
  return lost.head ? [...unmet, ...unseenDeletion(lost.head)] : unmet;
}

export async function settleStrays<Renders extends Rendered>(
  run: CatalogContext,
  question: Question,
  render: (kept: Kept) => Promise<Renders>,
): Promise<Renders & { lost?: Weighed["lost"]; caveats?: Unchecked[] }> {
  const { sides, state, values } = question;
  const { strays, isCommandKnown } = values;
  const { stored } = withGuardedSecrets(state, []);
  if (!stored || strays.length === 0) return render({ base: [], head: [] });

  const { release } = sides.head;
  const restated = await restatedBy(run, question);
  // A known command leaves a restated value to git, so on head nothing hangs on the stored one.
  const onHead = (kept: Stray[]): Stray[] => kept.filter((stray) => !(isCommandKnown && restated.includes(stray)));
  const renderKeeping = (kept: Stray[]): Promise<Renders> =>
    render({ base: valuesOf(kept), head: valuesOf(onHead(kept)) });
  const weighed = await weighStrays({ strays, isCommandKnown, release, stored, renderKeeping });

  // An unknown command is taken to pass what only it can have passed, so that no finding rests on the doubt.
  const isLikelyPassed = (stray: Stray): boolean => !isCommandKnown && !stray.isLikelyLost && !restated.includes(stray);
  const renders = await renderKeeping(strays.filter((it) => isLikelyPassed(it) || weighed.demanded.includes(it)));
  const caveats = caveatsOf(release, values, { ...weighed, demanded: onHead(weighed.demanded) });
  return { ...renders, lost: weighed.lost, caveats };
}
