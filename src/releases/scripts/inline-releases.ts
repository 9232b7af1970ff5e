// What one script states itself for one place is a release, named after the script.

import { posix } from "node:path";
import type { JsonMap } from "../../kube/json.ts";
import { fingerprint, groupBy, textAt } from "../../kube/json.ts";
import type { DeletedFirst } from "../../model/options.ts";
import type { Release } from "../../model/release.ts";
import { newRelease } from "../../model/release.ts";
import { hasStandIn } from "../../model/stand-in.ts";
import type { Extraction } from "../extractor.ts";
import { digestOf, extraction } from "../extractor.ts";
import { guessEnvironment, releaseNameFor } from "../names.ts";
import { flagOf } from "./arguments.ts";
import type { InlineObjects } from "./inline-objects.ts";
import type { KubectlCall } from "./kubectl-calls.ts";
import { definitionOf, destinationOf, gapsOfCall, namespaceOf, scriptOf, unmodelledCall } from "./kubectl-calls.ts";
import { isApply, isDryRun, optionsOfApply, refusalOfFlags } from "./kubectl-command.ts";
import { distinctDeletions } from "./kubectl-targets.ts";

export interface InlineCall {
  call: KubectlCall;
  inline: InlineObjects;
}

type Group = [InlineCall, ...InlineCall[]];

const ONLY_CREATES = "its script creates these objects, and may leave one that exists as it is";
const CLEARED = "its script deletes a Job or a Pod afterwards, and is taken to have got that far last time";
const SOME_UNKNOWN = "some of the objects that its script states are known only when that runs";

/** The call, with the namespace that its object is made for. */
function placed(call: KubectlCall): KubectlCall {
  const created = (call.saved ?? call.stdin)?.created;
  const namespace = created && flagOf(created, "namespace");
  if (!namespace || flagOf(call.command, "namespace")) return call;
  return { ...call, command: { ...call.command, flags: [...call.command.flags, ["namespace", namespace]] } };
}

function environmentOf(call: KubectlCall): string | undefined {
  return guessEnvironment(namespaceOf(call) ?? "", destinationOf(call) ?? "") ?? call.world.environment;
}

/** Whether a second run may fail, or pass it over, and so not deploy the change. */
function onlyCreates({ call, inline }: InlineCall): boolean {
  return inline.documents.some((document) => {
    const kind = String(document.kind).toLowerCase();
    const name = textAt(document, "metadata", "name") ?? "";
    const isIt = (it: DeletedFirst): boolean =>
      "kind" in it && it.kind === kind && it.name === (hasStandIn(name) ? undefined : name);
    return !call.deleted.some(isIt) && (!isApply(call.command) || call.lookedUp.some(isIt));
  });
}

function isClearedLater({ call: { cleared = [] }, inline }: InlineCall): boolean {
  return inline.documents.some(({ kind }) => cleared.some((it) => it.kind === String(kind).toLowerCase()));
}

function placeOf({ call }: InlineCall): string {
  const { apply, recreates } = optionsOfApply(call.command);
  return JSON.stringify([
    scriptOf(call),
    namespaceOf(call),
    destinationOf(call),
    environmentOf(call),
    apply,
    recreates,
  ]);
}

function identityOf(document: JsonMap): string {
  return [document.kind, textAt(document, "metadata", "namespace"), textAt(document, "metadata", "name")].join("/");
}

/** An object that is stated in two ways goes to two places, or is made in one of them. Nothing tells which. */
function followedAmong(inOnePlace: InlineCall[]): InlineCall[] {
  const all = inOnePlace.flatMap(({ inline }) => inline.documents);
  const forms = new Map([...groupBy(all, identityOf)].map(([id, some]) => [id, new Set(some.map(fingerprint))]));
  return inOnePlace.filter(({ call: { command }, inline: { documents } }) => {
    const isPlain =
      !flagOf(command, "prune") && !flagOf(command, "selector") && !isDryRun(command) && !refusalOfFlags(command);
    return isPlain && documents.length > 0 && documents.every((it) => forms.get(identityOf(it))?.size === 1);
  });
}

function releaseOf(group: Group, isWhole: boolean): Release {
  const [{ call }] = group;
  const file = scriptOf(call);
  const calls = group.map((it) => it.call);
  const documents = groupBy(
    group.flatMap(({ inline }) => inline.documents),
    identityOf,
  );
  const inline = [...documents.values()].map(([document]) => ({ path: file, document }));
  const options = optionsOfApply(call.command);
  const deleted = calls.flatMap((it) => [...it.deleted, ...(it.cleared ?? [])]).filter((it) => "kind" in it);
  const isGuessed = onlyCreates(group[0]) || undefined;
  const gaps = [
    ...calls.flatMap(gapsOfCall),
    ...(isGuessed ? [ONLY_CREATES] : []),
    ...(group.some(isClearedLater) ? [CLEARED] : []),
    ...(isWhole ? [] : [SOME_UNKNOWN]),
  ];
  const name = releaseNameFor(`${posix.basename(file)}${isGuessed ? "-once" : ""}`);
  const digest = digestOf([...new Set(calls.map(({ command }) => digestOf(command.flags.map(([flag]) => flag))))]);
  return newRelease({
    id: { name, namespace: namespaceOf(call) ?? "default", environment: environmentOf(call) },
    source: {
      definition: { ...definitionOf(call), isGuessed, digest },
      chart: { kind: "none" },
      manifests: { paths: [file], recipe: { kind: "files", files: [], inline }, inputs: [] },
      options: {
        ...options,
        restarts: calls.at(-1)?.restarts,
        kubectl: {
          ...options.kubectl,
          requiresNamespace: calls.every(({ command }) => optionsOfApply(command).kubectl?.requiresNamespace),
          deletedFirst: distinctDeletions(deleted),
        },
      },
      gaps: [...new Set(gaps)].map((reason) => ({ reason, inputs: [] })),
    },
    policy: { deployer: "kubectl" },
    inputs: group.flatMap((it) => [...it.call.lineage, ...it.call.inputs, ...it.inline.inputs]),
  });
}

export function releasesOfInline(stated: InlineCall[]): Extraction {
  const found = extraction();
  const calls = stated.map(({ call, inline }) => ({ call: placed(call), inline }));
  for (const inOnePlace of groupBy(calls, placeOf).values()) {
    const followed = followedAmong(inOnePlace);
    for (const group of groupBy(followed, (it) => String(onlyCreates(it))).values())
      found.releases.push(releaseOf(group, followed.length === inOnePlace.length));
    for (const { call, inline } of inOnePlace.filter((it) => !followed.includes(it))) {
      const gap = unmodelledCall({ ...call, inputs: [...call.inputs, ...inline.inputs] });
      found.unmodelled.push({ ...gap, digest: digestOf([gap.digest ?? "", inline.documents]) });
    }
  }
  return found;
}
