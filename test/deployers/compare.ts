// Holds a report against what the controllers did. Objects are given as `Kind/name`.
import { isDeepStrictEqual } from "node:util";
import { isDefinition, isHelmRecord, pathOf, titleOf } from "../oracle/kinds.ts";

/** Labels and annotations in which a deployer keeps its books, or which only state the chart's version. */
const BOOKKEEPING =
  /last-applied-configuration$|\/tracking-id$|^meta\.helm\.sh\/|\.fluxcd\.io\/(name|namespace)$|^helm\.sh\/chart$/;
const REFUSING_RULES = ["definition-refused", "render-fails", "upgrade-fails"];
const EFFECTS = ["deleted", "recreated", "created", "changed"];

const isClaim = (title) => title.startsWith("PersistentVolumeClaim/");
const isHook = ({ metadata }) => Object.keys(metadata.annotations ?? {}).some((key) => key.endsWith("/hook"));
const without = (titles, others) => [...new Set(titles)].filter((title) => !others.includes(title));

function contentOf({ status, metadata: { labels, annotations }, ...fields }) {
  const stated = (entries) => Object.entries(entries ?? {}).filter(([key]) => !BOOKKEEPING.test(key));
  return { ...fields, labels: stated(labels), annotations: stated(annotations) };
}

function effectOn(old, next) {
  if (!next) return "deleted";
  if (!old) return "created";
  if (old.metadata.uid !== next.metadata.uid) return "recreated";
  return isDeepStrictEqual(contentOf(old), contentOf(next)) ? "unchanged" : "changed";
}

/** What the recorder itself applied is no deployer's doing. */
const isAppliedByHand = ({ metadata }) =>
  metadata.managedFields?.some(({ manager, operation }) => manager === "recorder" && operation === "Apply");

/** Hooks come and go by design, so only a claim among them counts. */
function uncompared({ before, after }) {
  // What only carries a HelmRelease's values is a part of that definition.
  const carriers = before.flatMap(({ spec }) => spec?.valuesFrom ?? []).map(({ kind, name }) => `${kind}/${name}`);
  const isLeftOut = (object) =>
    isDefinition(object) ||
    isHelmRecord(object) ||
    isAppliedByHand(object) ||
    (isHook(object) && !isClaim(titleOf(object)));
  return [...carriers, ...[...before, ...after].filter(isLeftOut).map(titleOf)];
}

const stemOf = (title) => /^((?:ConfigMap|Secret)\/.+)-[2456789bcdfghkmt]{10}$/.exec(title)?.[1];

/** A report gives a generated object whose name has another hash as one change. */
function withGeneratedAsChanged({ deleted, recreated, created, changed }, before) {
  const sharesStemWith = (titles) => (title) => stemOf(title) && titles.map(stemOf).includes(stemOf(title));
  const renamed = created.filter(sharesStemWith(before.map(titleOf)));
  return {
    deleted: without(deleted, deleted.filter(sharesStemWith(renamed))),
    recreated,
    created: without(created, renamed),
    changed: [...changed, ...renamed],
  };
}

export function whatHappened(recording) {
  const [before, after] = [recording.before, recording.after].map((all) => new Map(all.map((it) => [pathOf(it), it])));
  const effects = [...new Map([...before, ...after])].map(([path, object]) => ({
    title: titleOf(object),
    effect: effectOn(before.get(path), after.get(path)),
  }));
  const titlesOf = (wanted) => effects.filter(({ effect }) => effect === wanted).map(({ title }) => title);
  const titles = EFFECTS.map((effect) => [effect, without(titlesOf(effect), uncompared(recording))]);
  return withGeneratedAsChanged(Object.fromEntries(titles), recording.before);
}

function whatWasPredicted(recording, { releases, findings }) {
  const listed = (effect) =>
    without(
      releases.flatMap(({ effects }) => effects?.[effect] ?? []),
      uncompared(recording),
    ).filter((title) => !isDefinition({ kind: title.split("/")[0] }));
  const standing = findings.filter(({ origin }) => origin !== "resolved");
  const named = standing.filter(({ rule, object }) => rule === "pending-deletion" && object);
  const recreated = [...listed("recreated"), ...listed("deleted").filter((title) => listed("created").includes(title))];
  const isRefusal = ({ rule, severity }) => REFUSING_RULES.includes(rule) && severity === "error";
  return {
    fails: releases.some(({ effects }) => effects?.fails) || standing.some(isRefusal),
    isHeldBack: standing.some(({ rule }) => rule === "not-deployed"),
    warnedOf: named.map(({ object }) => `${object.kind}/${object.name}`),
    recreated,
    deleted: without(listed("deleted"), recreated),
    created: without(listed("created"), recreated),
    changed: without(listed("changed"), recreated),
  };
}

function effectMisses(happened, predicted) {
  return EFFECTS.flatMap((effect) => [
    ...without(happened[effect], predicted[effect]).map((title) => `${effect}, but not predicted: ${title}`),
    ...without(predicted[effect], happened[effect]).map((title) => `predicted, but not ${effect}: ${title}`),
  ]);
}

function outcomeMisses({ outcome, errors }, happened, predicted) {
  // Of a deploy that fails, a report lists nothing else.
  if (outcome !== "succeeds") {
    const isForeseen = predicted.fails || (outcome === "skipped" && predicted.isHeldBack);
    return isForeseen ? [] : [`${outcome}, but not predicted: ${errors.join("; ")}`];
  }
  // A change that is held back is still judged, as what will ship later.
  if (predicted.isHeldBack && Object.values(happened).flat().length === 0) return [];
  return predicted.fails ? ["predicted to fail, but succeeds"] : effectMisses(happened, predicted);
}

export const LOST_CLAIM = "claim lost unforeseen";

/** Empty where the report agrees with the recording. */
export function missesOf(recording, report) {
  const happened = whatHappened(recording);
  const predicted = whatWasPredicted(recording, report);
  const lost = without([...happened.deleted, ...happened.recreated].filter(isClaim), predicted.warnedOf);
  return [
    ...lost.map((title) => `${LOST_CLAIM}: ${title}`),
    ...report.errors.map(({ message }) => `not evaluated: ${message}`),
    ...outcomeMisses(recording, happened, predicted),
  ];
}
