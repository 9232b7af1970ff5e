// Several commands, or several ways through one script, often deploy one release.

import { append, groupBy } from "../../kube/json.ts";
import type { Assignment } from "../../model/assignment.ts";
import { assignedPaths, keysOfPath } from "../../model/assignment.ts";
import type { StatedGap } from "../../model/gap.ts";
import type { Release } from "../../model/release.ts";
import { chartKey, releaseKey, valuesFilesOf } from "../../model/release.ts";
import { hasStandIn } from "../../model/stand-in.ts";
import { code } from "../../text/phrases.ts";
import type { Extraction } from "../extractor.ts";
import { digestOf, extraction } from "../extractor.ts";
import type { HelmCall, Labels } from "./call.ts";

/** A release, as one way through a script deploys it. */
export interface Variant {
  release: Release;
  call: HelmCall;
  /** For each path whose value only the deploy knows, how the script comes by it. */
  origins: Record<string, string>;
}

type Variants = [Variant, ...Variant[]];

/** Only a variable with such a name is known to hold a name, which may be shown. */
const NAMES_A_PLACE =
  /(^|[_.-])(env|environment|stage|cluster|region|context|target|tenant|site|zone|job)([_.-]name)?$|(^|\.)name$/i;
const PLAIN_NAME = /^[a-z][\w.-]{0,62}$/i;

const identityOf = ({ release }: Variant): string =>
  JSON.stringify([releaseKey(release), chartKey(release), valuesFilesOf(release.source)]);

const destinationOf = ({ release }: Variant): string => release.source.definition.destination ?? "";

/** All that is committed, beside its values files. */
function literalsOf({ release: { source } }: Variant): string {
  const set = source.set.flatMap(({ flag, text }) => (hasStandIn(text) ? [] : `${flag} ${text}`));
  const inline = source.values.flatMap((layer) => ("text" in layer ? layer.text : []));
  return JSON.stringify([source.chart.kind === "remote" && source.chart.version, set.sort(), inline]);
}

/** The first of them. What only some of them are passed is supplied. */
function merged(variants: Variants): Release {
  const [{ release: first }] = variants;
  if (variants.length === 1) return first;
  const all = variants.map(({ release }) => release.source);
  const isEverywhere = ({ flag, text }: Assignment): boolean =>
    !hasStandIn(text) || all.every(({ set }) => set.some((it) => it.flag === flag && it.text === text));
  const varying = all.flatMap(({ set }) => set.filter((it) => !isEverywhere(it))).flatMap(assignedPaths);
  const paths = [...all.flatMap(({ supplied }) => supplied.map(({ path }) => path)), ...varying.map(keysOfPath)];
  const digests = [...new Set(all.map(({ definition }) => definition.digest ?? ""))].sort();
  const uninstallsFirst = all.every(({ options }) => options.uninstallsFirst) || undefined;
  return {
    ...first,
    source: {
      ...first.source,
      definition: { ...first.source.definition, digest: digests.length > 1 ? digestOf(digests) : digests[0] },
      set: first.source.set.filter(isEverywhere),
      supplied: [...new Map(paths.map((path) => [path.join("."), { path }])).values()],
      options: { ...first.source.options, uninstallsFirst },
    },
    inputs: [...new Set(variants.flatMap(({ release }) => release.inputs))],
  };
}

/** What it may be called by, best first. */
function namesOf({ call: { labels, world, lineage } }: Variant): Labels {
  const variables = Object.entries(world.variables).map(([name, [value = ""]]) => [name, value] as const);
  const assumed = Object.entries(world.assumed).map(([name, value]) => [name.replace(/^\d$/, "$&.target"), value]);
  const named = [...Object.entries(labels), ...assumed, ...variables].filter(
    ([name = "", value = ""]) => NAMES_A_PLACE.test(name) && PLAIN_NAME.test(value),
  );
  return { ...Object.fromEntries(named), file: lineage[0] ?? "" };
}

/** A word for each that no other one has. */
function qualifiers(variants: Variant[]): (string | undefined)[] {
  if (variants.length === 1) return [];
  const names = variants.map(namesOf);
  for (const key of new Set(names.flatMap(Object.keys))) {
    const words = names.map((it) => it[key]);
    if (new Set(words).size === variants.length) return words;
  }
  return variants.map((_, index) => `variant-${index + 1}`);
}

function qualified(release: Release, words: (string | undefined)[]): Release {
  const environment = [...new Set([release.id.environment, ...words])].filter(Boolean).join("/") || undefined;
  return { ...release, id: { ...release.id, environment } };
}

function beside(variants: Variants, what: string, digest: string, reason: string): StatedGap {
  const [first] = variants;
  const { lineage } = first.call;
  return {
    key: `${identityOf(first)} ${destinationOf(first)} ${what}`,
    digest,
    reason,
    path: lineage.at(-1) ?? "",
    inputs: [...new Set(variants.flatMap(({ call }) => [...call.lineage, ...call.inputs]))],
    lineage,
    countsOnlyIfAltered: true,
  };
}

/** The changes that no render shows: a stand-in stays the same, and a new variant has no base to compare with. */
function unseenInRenders(variants: Variants, ways: number): StatedGap[] {
  const name = code(variants[0].release.id.name);
  const origins = groupBy(
    variants.flatMap((variant) => Object.entries(variant.origins)),
    ([path]) => path,
  );
  const ofValues = [...origins].map(([path, entries]) => {
    const digest = digestOf([...new Set(entries.map(([, origin]) => origin))].sort());
    return beside(variants, path, digest, `it alters a value of ${name} that is known only when the script runs`);
  });
  return [...ofValues, beside(variants, "", String(ways), `it changes in how many ways ${name} is deployed`)];
}

/** Variants that go to one cluster with the same committed values are one release. */
export function releasesOfVariants(variants: Variant[]): Extraction {
  const found = extraction();
  for (const namesakes of groupBy(variants, identityOf).values()) {
    const byDestination = groupBy(namesakes, destinationOf);
    for (const [destination, together] of byDestination) {
      const ways = [...groupBy(together, literalsOf).values()];
      const words = qualifiers(ways.map(([first]) => first));
      const cluster = byDestination.size > 1 ? destination : undefined;
      for (const [index, way] of ways.entries()) found.releases.push(qualified(merged(way), [cluster, words[index]]));
      append(found.unmodelled, unseenInRenders(together, ways.length));
    }
  }
  return found;
}
