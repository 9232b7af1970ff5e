// Where helm-controller's upgrade is more than Helm's.

import type { KubeObject } from "../kube/object.ts";
import type { Release } from "../model/release.ts";
import type { Unchecked } from "../model/unchecked.ts";
import type { Scenario } from "../rules/model/scenario.ts";
import type { State } from "../sources/release-state.ts";
import { sentences } from "../text/phrases.ts";
import type { ChangedDefinition } from "../upgrade/definitions.ts";
import { droppedVersions } from "../upgrade/definitions.ts";
import type { Refusal } from "../upgrade/refusal.ts";
import { repeatedKeys } from "../upgrade/server-apply.ts";
import { checkTypes } from "../upgrade/type-check.ts";

const isOnlyServerSide = ({ reason }: Refusal): boolean => reason === "duplicate" || reason === "unknown-field";

const needsClientSide = ({ body, shape }: KubeObject): boolean =>
  [...repeatedKeys(body, shape), ...checkTypes(body, shape)].some(isOnlyServerSide);

function lacksEvidence({ source, policy }: Release, { stored, live }: State): boolean {
  const isLeftOpen = source.options.apply === "recorded" && !policy.apply;
  return isLeftOpen && !stored?.latest && !live?.objects.some(({ managers }) => managers);
}

/** Where nothing tells how a release was installed, it was as Flux installs one today, if that could have worked. */
export function isServerSideAssumed(release: Release, state: State, deployed: KubeObject[]): boolean {
  const isUsual = release.source.flux?.helmRelease?.installsServerSide ?? false;
  return isUsual && lacksEvidence(release, state) && !deployed.some(needsClientSide);
}

export function assumedApplyMethod({ release, refusals }: Scenario, state: State): Unchecked[] {
  const settings = release.source.flux?.helmRelease;
  if (!settings || !lacksEvidence(release, state) || !refusals.some(isOnlyServerSide)) return [];
  const reason = sentences(
    "it is taken to be server-side, as Flux installs since 2.8.",
    ...settings.versionNotes,
    "For an older release, set `apply: client`",
  );
  return [{ what: "how the release is applied", reason }];
}

/** A server-side apply cannot tell creating from updating, so with it even the policy `Create` updates. */
export function withAppliedCrds(scenario: Scenario, changed: ChangedDefinition[]): Scenario {
  const { release, deployed } = scenario;
  const updates = release.source.flux?.helmRelease?.replacesCrds || deployed.apply !== "client";
  const applied = changed.filter(({ old, next }) => (updates || !old) && !scenario.rendered.has(next.id));
  if (applied.length === 0) return scenario;
  const before = new Map(scenario.before);
  const after = new Map(scenario.after);
  const rendered = new Map(scenario.rendered);
  const refusals = [...scenario.refusals];
  for (const { old, next } of applied) {
    // Another release may have installed a definition that is new to this chart.
    if (!old && before.has(next.id)) continue;
    const current = old && { ...old, status: before.get(old.id)?.status };
    if (current) before.set(current.id, current);
    if (current) refusals.push(...[...droppedVersions(current, next.body)].map((it) => ({ ...it, object: next })));
    after.set(next.id, next);
    rendered.set(next.id, next);
  }
  return { ...scenario, before, after, rendered, refusals };
}
