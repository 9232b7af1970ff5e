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
import type { Observation } from "../rule.ts";
import { appliesTo, breachOf, selectFields } from "./intent.ts";

type Found = Observation & { releaseKey: string };

const labelOf = ({ release: { id } }: Variant): string => id.environment ?? `${id.namespace}/${id.name}`;

/** The same for one object in every environment, even where its name holds the release's or the environment's. */
function roleOf(object: KubeObject, release: Release): string {
  return `${object.kind}/${applicationOf({ ...release.id, name: object.name })}`;
}

const isPromotion = ({ path }: Difference): boolean => path.at(-1) === "image";

/** The changes to one release that its other environments might be expected to share. An empty path is a whole object. */
export function comparableChanges({
  base,
  head,
}: Pick<Variant, "base" | "head">): { object: KubeObject; path: Path }[] {
  return [...new Map([...base, ...head])].flatMap(([id, object]) => {
    const [before, after] = [base.get(id), head.get(id)];
    if (!before || !after) return /^(Job|Pod)$/.test(object.kind) ? [] : [{ object, path: [] }];
    const changes = objectDifferences(before, after).filter(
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

export function* divergences({ variants }: Fleet): Generator<Found> {
  const read = reader();
  const groups = [...groupBy(variants, ({ release }) => groupOfRelease(release) ?? "").values()];
  const reported = new Set<string>();
  for (const variant of variants) {
    const circles = [...groups.filter((group) => group.includes(variant)), variants].filter(
      (circle) => circle.length > 1,
    );
    for (const { object, path } of comparableChanges(variant)) {
      const role = roleOf(object, variant.release);
      for (const circle of circles) {
        const [before = [], after = []] = (["base", "head"] as const).map((side) =>
          circle.map((member) => read(member, side, role, path)),
        );
        const changes = (_: Variant, index: number): boolean => !equal(before[index], after[index]);
        // A field that is new everywhere may well differ by environment, as a host name does.
        const isNewEverywhere = before[0] === undefined && circle.every(changes);
        if (!allEqual(before) || allEqual(after) || isNewEverywhere) continue;
        const place = `${role} ${formatPath(path)}`;
        const [reached, missed] = [circle.filter(changes), circle.filter((member, index) => !changes(member, index))];
        if (reported.has(`${place} ${labelOf(variant)}`)) break;
        for (const member of reached) reported.add(`${place} ${labelOf(member)}`);
        const names = (members: Variant[]): string => listed(members.map((member) => code(labelOf(member))));
        const subject = path.length > 0 ? `${field(path)} of ${named(object)}` : named(object);
        yield {
          releaseKey: releaseKey(variant.release),
          object,
          path,
          key: keyIn(path) ?? (stepName(path.at(-1)) || undefined),
          severity: "warning",
          message: `${subject} agreed across environments. The change ${missed.length > 0 ? `reaches ${names(reached)} and misses ${names(missed)}` : "makes them differ"}.`,
          remedy: "Make the same change everywhere, unless the difference is meant.",
          table: tableOf(circle, before, after),
        };
        break;
      }
    }
  }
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
