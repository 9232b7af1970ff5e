import { type Difference, differences, objectDifferences, surelyDiffer } from "../../kube/difference.ts";
import { Hidden } from "../../kube/hidden.ts";
import { groupBy, isLeaf, type Maybe } from "../../kube/json.ts";
import { isNoise } from "../../kube/noise.ts";
import type { KubeObject, Objects } from "../../kube/object.ts";
import { formatPath, type Path, stepName, valueAt } from "../../kube/path.ts";
import { ANY } from "../../kube/shape.ts";
import type { Release } from "../../model/release.ts";
import { applicationOf, groupOfRelease, releaseKey, valuesFilesOf } from "../../model/release.ts";
import { code, listed } from "../../text/phrases.ts";
import type { Fleet, Variant } from "../model/change.ts";
import { field, keyIn, named } from "../model/wording.ts";
import type { Observation, Severity } from "../rule.ts";
import { appliesTo, breachOf, selectFields } from "./intent.ts";

type Found = Observation & { releaseKey: string };

const labelOf = ({ release: { id } }: Variant): string => id.environment ?? `${id.namespace}/${id.name}`;

/** The same for one object in every environment, even where its name holds the release's or the environment's. */
export function roleOf(object: KubeObject, release: Release): string {
  return `${object.kind}/${applicationOf({ ...release.id, name: object.name })}`;
}

const isPromotion = ({ path }: Difference): boolean => path.at(-1) === "image";

/** The changes to one release that its other environments might be expected to share. */
export function comparableChanges({
  base,
  head,
}: Pick<Variant, "base" | "head">): { object: KubeObject; path: Path }[] {
  return [...head].flatMap(([id, object]) => {
    const before = base.get(id);
    if (!before) return [];
    const changes = objectDifferences(before, object).filter(
      (it) => it.certain && !isNoise(it.path) && !isPromotion(it),
    );
    return changes.map(({ path }) => ({ object, path }));
  });
}

const equal = (a: Maybe, b: Maybe): boolean => !differences(a, b, ANY).some((it) => it.certain && !isPromotion(it));
const allEqual = (values: Maybe[]): boolean => values.every((value) => equal(values[0], value));

/** Hidden values appear as letters, which are equal where the values are. */
function tableOf(variants: Variant[], before: Maybe[], after: Maybe[]): string[][] {
  const seen: Maybe[] = [];
  const cell = (value: Maybe): string => {
    if (value === undefined) return "unset";
    if (isLeaf(value) && !(value instanceof Hidden)) return String(value);
    if (!seen.some((other) => equal(other, value))) seen.push(value);
    return `value ${String.fromCharCode(65 + (seen.findIndex((other) => equal(other, value)) % 26))}`;
  };
  const rows = variants.map((variant, index) => {
    const file = variant.changedFiles.at(-1) ?? valuesFilesOf(variant.release.source).at(-1) ?? "";
    return [labelOf(variant), cell(before[index]), cell(after[index]), file];
  });
  return [["Environment", "Before", "After", "Values file"], ...rows];
}

function reader(): (variant: Variant, side: "base" | "head", role: string, path: Path) => Maybe {
  const indexes = new Map<Objects, Map<string, KubeObject>>();
  return (variant, side, role, path) => {
    const objects = variant[side];
    const index =
      indexes.get(objects) ?? new Map([...objects.values()].map((object) => [roleOf(object, variant.release), object]));
    indexes.set(objects, index);
    const object = index.get(role);
    return path.length > 0 ? valueAt(object?.body, path) : object && "present";
  };
}

/** A field that agreed in a circle of environments, and no longer does. */
interface Parting {
  variant: Variant;
  object: KubeObject;
  path: Path;
  reached: Variant[];
  missed: Variant[];
  table: string[][];
}

function* partingsIn(circle: Variant[], reported: Set<string>): Generator<Parting> {
  const read = reader();
  for (const variant of circle) {
    for (const { object, path } of comparableChanges(variant)) {
      const role = roleOf(object, variant.release);
      const placeIn = (member: Variant): string => `${role} ${formatPath(path)} ${labelOf(member)}`;
      // An environment that lacks the object misses nothing.
      const members = circle.filter((member) => read(member, "base", role, []) && read(member, "head", role, []));
      const [before = [], after = []] = (["base", "head"] as const).map((side) =>
        members.map((member) => read(member, side, role, path)),
      );
      const reached = members.filter((_, index) => !equal(before[index], after[index]));
      const missed = members.filter((member) => !reached.includes(member));
      // A field that is new everywhere may well differ by environment, as a host name does.
      const isNewEverywhere = before[0] === undefined && missed.length === 0;
      if (reported.has(placeIn(variant)) || !allEqual(before) || allEqual(after) || isNewEverywhere) continue;
      for (const member of reached) reported.add(placeIn(member));
      yield { variant, object, path, reached, missed, table: tableOf(members, before, after) };
    }
  }
}

function describe(partings: [Parting, ...Parting[]], severity: Severity): Found {
  const [{ variant, object, path, table }, another] = partings;
  const labels = (members: Variant[]): string => listed(members.map((member) => code(labelOf(member))));
  const reached = partings.flatMap((parting) => parting.reached);
  const missed = partings.flatMap((parting) => parting.missed).filter((member) => !reached.includes(member));
  const subject = listed(
    partings.map((parting) => `${field(parting.path)} of ${named(parting.object)}`),
    3,
  );
  const effect = missed.length > 0 ? `reaches ${labels(reached)} and misses ${labels(missed)}` : "makes them differ";
  return {
    releaseKey: releaseKey(variant.release),
    object,
    path,
    key: keyIn(path) ?? (stepName(path.at(-1)) || undefined),
    severity,
    message: `${subject} agreed across environments. The change ${effect}.`,
    remedy: "Make the same change everywhere, unless the difference is meant.",
    needsNoFix: severity === "notice" || undefined,
    table: another ? undefined : table,
  };
}

/** A group moves together. Between groups, changing one first is ordinary work. */
export function* divergences(
  { variants }: Fleet,
  isCovered: (place: Pick<Found, "object" | "path">) => boolean,
): Generator<Found> {
  const reported = new Set<string>();
  const uncovered = (circle: Variant[]): Parting[] => [...partingsIn(circle, reported)].filter((it) => !isCovered(it));
  for (const group of groupBy(variants, ({ release }) => groupOfRelease(release) ?? "").values()) {
    for (const parting of uncovered(group)) yield describe([parting], "warning");
  }
  const [first, ...others] = uncovered(variants);
  if (first) yield describe([first, ...others], "notice");
}

export function* brokenSameness({ variants, intent }: Fleet): Generator<Found> {
  const read = reader();
  for (const rule of intent.filter(({ same }) => same)) {
    const members = variants.filter(({ release }) => appliesTo(rule, release));
    const reported = new Set<string>();
    for (const variant of members) {
      for (const place of selectFields(variant.head.values(), rule.object, rule.path)) {
        const role = roleOf(place.object, variant.release);
        const [before = [], after = []] = (["base", "head"] as const).map((side) =>
          members.map((member) => read(member, side, role, place.path)),
        );
        const kinds = (values: Maybe[]): number =>
          values.filter((value, index) => values.slice(0, index).every((other) => surelyDiffer(other, value))).length;
        const index = members.indexOf(variant);
        const identity = `${role} ${formatPath(place.path)}`;
        if (kinds(after) <= kinds(before) || !surelyDiffer(before[index], after[index]) || reported.has(identity))
          continue;
        reported.add(identity);
        const breach = breachOf(
          rule,
          place,
          `${field(place.path)} of ${named(place.object)} differs between environments`,
        );
        yield { ...breach, releaseKey: releaseKey(variant.release), table: tableOf(members, before, after) };
      }
    }
  }
}
