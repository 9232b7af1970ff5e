import { matchesAny, matchesName } from "../../config/glob.ts";
import type { Intent } from "../../config/repository.ts";
import { Hidden } from "../../kube/hidden.ts";
import { compare, fingerprint, leafHolds, type Maybe } from "../../kube/json.ts";
import { type KubeObject, titleOf } from "../../kube/object.ts";
import { type Path, parsePath, select } from "../../kube/path.ts";
import { compareQuantities, parseQuantity } from "../../kube/quantity.ts";
import type { Release } from "../../model/release.ts";
import { groupOfRelease } from "../../model/release.ts";
import { code } from "../../text/phrases.ts";
import type { Scenario } from "../model/scenario.ts";
import { ownObjects } from "../model/scenario.ts";
import { field, keyIn, named, shown } from "../model/wording.ts";
import type { Observation, Results } from "../rule.ts";

export function appliesTo(intent: Intent, release: Release): boolean {
  const { releases, environments } = intent;
  return (
    matchesAny(releases, release.id.name) &&
    (!environments || matchesAny(environments, release.id.environment, groupOfRelease(release)))
  );
}

export interface Selected {
  object: KubeObject;
  path: Path;
  value: Maybe;
}

export function selectFields(objects: Iterable<KubeObject>, pattern: string, path = ""): Selected[] {
  return [...objects]
    .filter((object) => matchesName(pattern, titleOf(object)))
    .flatMap((object) =>
      Array.from(select(object.body, object.shape, parsePath(path) ?? []), (found) => ({ object, ...found })),
    );
}

export function breachOf(intent: Intent, place: Partial<Selected>, what: string): Observation {
  const { object, path } = place;
  return {
    object,
    path,
    key: path && keyIn(path),
    variant: JSON.stringify(intent),
    severity: "error",
    statement: [intent.reason],
    message: `${what}, against the intent ${code(intent.reason)}.`,
    remedy: "Keep to the intent, or change it in a pull request of its own.",
  };
}

interface Demand {
  /** Completes "it should be …". */
  text: string;
  isMinimum?: boolean;
}

/** What the value should be, if it is not. */
function demandOn(value: Maybe, { present, equals, atLeast, atMost }: Intent): Demand | undefined {
  if (present !== undefined && present !== (value !== undefined)) return { text: present ? "set" : "unset" };
  if (
    equals !== undefined &&
    !leafHolds(value, (text) => text === String(equals) || compareQuantities(text, equals) === 0)
  ) {
    return { text: value instanceof Hidden || value === undefined ? "the intended value" : code(String(equals)) };
  }
  if (atLeast !== undefined && !leafHolds(value, (text) => (compareQuantities(text, atLeast) ?? -1) >= 0)) {
    return { text: `at least ${code(atLeast)}`, isMinimum: true };
  }
  if (atMost !== undefined && !leafHolds(value, (text) => (compareQuantities(text, atMost) ?? 1) <= 0)) {
    return { text: `at most ${code(atMost)}` };
  }
  return undefined;
}

export function* brokenIntents(scenario: Scenario): Results {
  for (const intent of scenario.intent.filter((it) => appliesTo(it, scenario.release))) {
    const selected = selectFields(ownObjects(scenario), intent.object, intent.path);
    if (intent.present && selected.length === 0)
      yield breachOf(intent, {}, `The release has no ${code(intent.object)}`);
    if (intent.present === undefined && selected.length === 0)
      yield { what: `the intent ${code(intent.reason)}`, reason: `no object matches ${code(intent.object)}` };
    for (const place of selected) {
      const { object, path, value } = place;
      const subject = path.length > 0 ? `${field(path)} of ${named(object)}` : named(object);
      const demand = demandOn(value, intent);
      if (!demand) continue;
      if (value instanceof Hidden && !value.known)
        yield { what: `the intent for ${subject}`, reason: "its value is not known" };
      else {
        const amount = parseQuantity(value);
        const worse =
          amount && intent.equals === undefined
            ? { measure: Number(amount.nanos) * (demand.isMinimum ? -1 : 1) }
            : { fingerprint: path.length > 0 ? fingerprint(value) : "" };
        yield { ...breachOf(intent, place, `${subject} is ${shown(value)} and should be ${demand.text}`), ...worse };
      }
    }
  }
}

/** Two fields that must change together, where the pull request changes one. */
export function* untiedFields(head: Scenario, base: Scenario): Results {
  for (const intent of head.intent.filter((it) => appliesTo(it, head.release))) {
    if (!intent.changesWith) continue;
    const ends = [intent, { object: intent.object, ...intent.changesWith }];
    const changed = ends.filter(({ object, path }) => {
      const [before, after] = [base, head].map((side) => selectFields(ownObjects(side), object, path));
      return (
        before?.length !== 0 &&
        compare(
          before?.map(({ value }) => value ?? null),
          after?.map(({ value }) => value ?? null),
        ) === "different"
      );
    });
    const [moved] = changed;
    const still = ends.find((end) => !changed.includes(end));
    if (!moved || !still) continue;
    const [place = {}] = selectFields(ownObjects(head), moved.object, moved.path);
    yield breachOf(intent, place, `${code(moved.path ?? "")} changes and ${code(still.path ?? "")} does not`);
  }
}
