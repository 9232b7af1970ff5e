// What a change to the configuration changes for the pull requests after it. It quotes no value of a release.

import { describeApprovers } from "../config/approvers.ts";
import type { AcknowledgeEntry, IgnoreEntry, RepositoryConfig } from "../config/repository.ts";
import { RULE_NAMES } from "../config/repository.ts";
import { groupBy } from "../kube/json.ts";
import type { Release, ReleasePolicy, StoredSource } from "../model/release.ts";
import { chartKey, isOnlyParent, releaseKey, releaseTitle } from "../model/release.ts";
import type { Catalog } from "../releases/catalog.ts";
import { code, listed } from "../text/phrases.ts";
import type { Comparison } from "./comparison.ts";

const isSame = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

function onlyIn<Entry>(one: Entry[], other: Entry[]): Entry[] {
  const known = new Set(other.map((entry) => JSON.stringify(entry)));
  return one.filter((entry) => !known.has(JSON.stringify(entry)));
}

function listChanges<Entry>(key: string, old: Entry[], next: Entry[], describe: (entry: Entry) => string): string[] {
  return [
    ...onlyIn(next, old).map((entry) => `${code(key)} gains ${describe(entry)}.`),
    ...onlyIn(old, next).map((entry) => `${code(key)} loses ${describe(entry)}.`),
  ];
}

function ruleChanges(old: RepositoryConfig["rules"], next: RepositoryConfig["rules"]): string[] {
  return RULE_NAMES.filter((rule) => old[rule] !== next[rule]).map((rule) => {
    const severity = next[rule];
    if (severity === "off") return `The rule ${code(rule)} is switched off.`;
    if (severity) return `The rule ${code(rule)} is set to ${code(severity)}.`;
    return `The rule ${code(rule)} is no longer set to ${code(old[rule] ?? "")}.`;
  });
}

function describeIgnore({ rule, reason, ...scope }: IgnoreEntry): string {
  const limits = Object.entries(scope).map(([field, pattern]) => `${field} ${code(pattern)}`);
  const where = limits.length > 0 ? `for ${listed(limits, 5)}` : "everywhere";
  return `${code(rule)} ${where}, with the reason ${code(reason)}`;
}

function describeAcknowledge(entry: AcknowledgeEntry): string {
  const what = entry.rules?.map(code).join(", ") ?? "any finding";
  const where = entry.environments ? ` in ${entry.environments.map(code).join(", ")}` : "";
  return `an entry by which ${what}${where} may be accepted by ${describeApprovers(entry)}`;
}

function approverChanges(old: AcknowledgeEntry[], next: AcknowledgeEntry[]): string[] {
  const changes = listChanges("acknowledge", old, next, describeAcknowledge);
  const kept = (one: AcknowledgeEntry[], other: AcknowledgeEntry[]): unknown => onlyIn(one, onlyIn(one, other));
  if (isSame(kept(old, next), kept(next, old))) return changes;
  return [...changes, "The entries of `acknowledge` change their order, and the first that matches decides."];
}

function* settingsIn(node: unknown, path: string[] = []): Generator<[string, string]> {
  if (typeof node !== "object" || node === null || Array.isArray(node)) {
    if (node !== undefined) yield [path.join("."), [node].flat().join(", ")];
    return;
  }
  for (const [key, child] of Object.entries(node)) yield* settingsIn(child, [...path, key]);
}

function settingChanges(old: object, next: object): string[] {
  const [before, after] = [new Map(settingsIn(old)), new Map(settingsIn(next))];
  return [...new Set([...before.keys(), ...after.keys()])].flatMap((key) => {
    const [from, to] = [before.get(key), after.get(key)];
    if (from === to) return [];
    if (to === undefined) return `${code(key)} is no longer set`;
    return from === undefined
      ? `${code(key)} is set to ${code(to)}`
      : `${code(key)} goes from ${code(from)} to ${code(to)}`;
  });
}

/** Those that no other function here speaks of, so a new setting is never passed over. */
function plainSettings(config: RepositoryConfig): object {
  const { releases, rules, ignore, intent, unrelated, acknowledge, ...plain } = config;
  return plain;
}

function deployedSetting(stored: StoredSource | undefined): object | undefined {
  if (stored?.kind === "cluster") return { cluster: stored.name };
  if (stored?.kind === "ref") return { ref: stored.ref };
  return stored?.kind === "file"
    ? { file: stored.path, branch: stored.branch, repository: stored.repository }
    : undefined;
}

/** As the configuration spells them. */
function releaseSettings({ stored, live, maxAgeDays, env, ...plain }: ReleasePolicy): object {
  const forbidden = env?.forbidden.map(({ names, environments }) => `${names.join(" ")} in ${environments.join(" ")}`);
  return { ...plain, deployed: { ...deployedSetting(stored), maxAgeDays }, env: env && { ...env, forbidden } };
}

function changesOfRelease(old: Release | undefined, next: Release | undefined): string[] {
  if (!next) return ["no longer reviewed"];
  if (!old) return ["reviewed from now on"];
  return settingChanges(releaseSettings(old.policy), releaseSettings(next.policy));
}

function releaseChanges(base: Catalog, head: Catalog): string[] {
  if (base.fault || isSame(base.config.releases, head.config.releases)) return [];
  const charts = new Set([...head.releases.values()].map(chartKey));
  const givesWay = (old: Release): boolean =>
    old.source.definition.isGuessed === true && !head.releases.has(releaseKey(old)) && charts.has(chartKey(old));
  const changes = [...new Map([...base.releases, ...head.releases])]
    .filter(([, release]) => !isOnlyParent(release) && !givesWay(release))
    .flatMap(([key, { id }]) =>
      changesOfRelease(base.releases.get(key), head.releases.get(key)).map((change) => ({ id, change })),
    );
  return [...groupBy(changes, ({ change }) => change)].map(([change, alike]) => {
    const titles = listed(alike.map(({ id }) => code(releaseTitle(id))));
    return `${alike.length > 1 ? "Releases" : "Release"} ${titles}: ${change}.`;
  });
}

/** Undefined where nothing changes, or where a side cannot be read, which is an error of its own. */
export function policyChangesOf({ base, head }: Comparison): string[] | undefined {
  if (!base.isConfigRead || head.fault) return undefined;
  const [old, next] = [base.config, head.config];
  const changes = [
    ...settingChanges(plainSettings(old), plainSettings(next)).map((change) => `${change}.`),
    ...ruleChanges(old.rules, next.rules),
    ...approverChanges(old.acknowledge, next.acknowledge),
    ...listChanges("ignore", old.ignore, next.ignore, describeIgnore),
    ...listChanges("unrelated", old.unrelated, next.unrelated, code),
    ...listChanges("intent", old.intent, next.intent, ({ object, reason }) => `${code(reason)}, on ${code(object)}`),
    ...releaseChanges(base, head),
  ];
  return changes.length > 0 ? changes : undefined;
}
