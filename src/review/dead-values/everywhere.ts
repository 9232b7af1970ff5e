import type { DeadValue } from "../../rules/model/change.ts";
import type { ReleaseReview } from "../release-review.ts";

const placeOfValue = ({ file, key }: DeadValue): string => `${file.path} ${key}`;

/** A value that matters in any release that reads its file is not dead. */
export function keepDeadEverywhere(reviews: ReleaseReview[]): void {
  const verdicts = reviews.flatMap(({ change, predicted }) => {
    if (!predicted?.base) return [];
    const files = new Set(predicted.head.request.values.map(({ path }) => path));
    return { files, dead: new Set(change.deadValues?.map(placeOfValue)) };
  });
  const isDeadEverywhere = (value: DeadValue): boolean =>
    verdicts.every(({ files, dead }) => !files.has(value.file.path) || dead.has(placeOfValue(value)));
  for (const { change } of reviews) change.deadValues = change.deadValues?.filter(isDeadEverywhere);
}
