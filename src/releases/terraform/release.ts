// Makes a release of one instance of a `helm_release`.

import type { Gap, StatedGap } from "../../model/gap.ts";
import type { DeployOptions } from "../../model/options.ts";
import { PLAIN_UPGRADE } from "../../model/options.ts";
import type { Definition, Release } from "../../model/release.ts";
import { newRelease, releaseKey } from "../../model/release.ts";
import { standInsIn } from "../../model/stand-in.ts";
import type { ChartIndex } from "../../sources/chart/inputs.ts";
import { code } from "../../text/phrases.ts";
import type { Extraction } from "../extractor.ts";
import { digestOf, extraction } from "../extractor.ts";
import { guessEnvironment, releaseNameFor } from "../names.ts";
import { chartOf } from "./chart.ts";
import type { Scope } from "./hcl/evaluate.ts";
import type { Block, Body, Expression } from "./hcl/syntax.ts";
import { blocksOfType } from "./hcl/syntax.ts";
import type { Value, ValueMap } from "./hcl/value.ts";
import { attempt, isKnown, jsonOf, unknownFrom } from "./hcl/value.ts";
import type { Instance, Repetition } from "./instance.ts";
import { addressOf } from "./module.ts";
import { lineageOf, parentKey, unmodelledKey } from "./place.ts";
import type { ReleaseValues } from "./release-values.ts";
import { itemsOf, SET_ARGUMENTS, valuesOfRelease } from "./release-values.ts";
import { formerAddresses } from "./state-changes.ts";

const KUBERNETES_NAME = /^[a-z\d][a-z\d.-]{0,62}$/;
const SWITCHES = [
  "reuse_values",
  "reset_values",
  "take_ownership",
  "disable_webhooks",
  "dependency_update",
  "force_update",
];
const ARGUMENTS = new Set([
  "name",
  "namespace",
  "chart",
  "repository",
  "version",
  "values",
  ...SET_ARGUMENTS,
  ...SWITCHES,
]);

const isOn = (value: Value | undefined): boolean => value === true || value === "true";

/** The arguments that decide the release. `gaps` gets each one that Terraform would refuse. */
function argumentsOf(instance: Instance, body: Body, scope: Scope, gaps: Gap[], wanted?: Set<string>): ValueMap {
  const stated: ValueMap = new Map();
  for (const [name, attribute] of body.attributes) {
    if (wanted && !wanted.has(name)) continue;
    const value = attempt(() => instance.evaluate(attribute, scope));
    const reason = `${code(name)} at line ${attribute.line} of ${code(attribute.file)} cannot be evaluated`;
    if (value === undefined) gaps.push({ reason, inputs: [] });
    stated.set(name, value === undefined ? unknownFrom("refused", name) : value);
  }
  return stated;
}

/** Version 2 of the provider has blocks where version 3 has lists. */
function valuesOf(instance: Instance, block: Block, scope: Scope, stated: ValueMap, gaps: Gap[]): ReleaseValues {
  const place = { evaluation: instance.evaluation, title: addressOf(block), file: block.file };
  const nested = instance.nestedBlocks(block, scope);
  const itemsFor = (argument: string): Value[] => [
    ...itemsOf(stated.get(argument) ?? null),
    ...nested.flatMap((it) =>
      it.type === argument ? (it.doubt ?? argumentsOf(instance, it.body, it.scope, gaps)) : [],
    ),
  ];
  const read = (): ReleaseValues =>
    valuesOfRelease(new Map(["values", ...SET_ARGUMENTS].map((it) => [it, itemsFor(it)])), place);
  const what = `${code(place.title)} in ${code(block.file)}, which are not of the type that the provider takes`;
  return attempt(read) ?? { values: [{ kind: "unknown", what }], set: [], supplied: [] };
}

function optionsOf(stated: ValueMap, isCertain: boolean): DeployOptions {
  const resetsValues = isOn(stated.get("reset_values"));
  return {
    ...PLAIN_UPGRADE,
    // The provider embeds Helm 3.
    apply: "client",
    ownership: isOn(stated.get("take_ownership")) ? "takes" : "usual",
    reuses: isOn(stated.get("reuse_values")) && !resetsValues ? "values-and-defaults" : "nothing",
    resetsValues,
    dependencies: isOn(stated.get("dependency_update")) ? "updates" : undefined,
    skipsHooks: isOn(stated.get("disable_webhooks")),
    onRemoval: isCertain ? "deleted" : "unknown",
  };
}

/** Many ignore only an argument such as `keyring`, which decides nothing here. */
function ignoresChanges(block: Block): boolean {
  const lists = blocksOfType(block, "lifecycle").flatMap(({ attributes }) => attributes.get("ignore_changes") ?? []);
  const isIdle = (item: Expression): boolean => item.kind === "variable" && !ARGUMENTS.has(item.name);
  return lists.some(({ value }) => value.kind !== "tuple" || !value.items.every(isIdle));
}

function gapsOf(block: Block, stated: ValueMap): Gap[] {
  const has = (name: string): boolean =>
    block.attributes.has(name) || block.blocks.some(({ type, labels }) => type === name || labels[0] === name);
  const lifecycle = blocksOfType(block, "lifecycle").flatMap(({ attributes }) => [...attributes.keys()]);
  const unknownSwitch = SWITCHES.find((name) => !isKnown(stated.get(name) ?? null));
  const reasons = [
    has("postrender") && "its `postrender` is not run",
    isOn(stated.get("force_update")) && "`force_update` replaces objects, which is not modelled",
    ignoresChanges(block) && "`ignore_changes` may hold a change back, which is not modelled",
    lifecycle.includes("replace_triggered_by") && "`replace_triggered_by` may reinstall it, which is not modelled",
    /\btype\s*=\s*"literal"/.test(block.text) && "a value of the type `literal` is not modelled",
    unknownSwitch && `its ${code(unknownSwitch)} is known only in an apply`,
  ];
  return reasons.flatMap((reason) => (reason ? { reason, inputs: [] } : []));
}

function nameIn(value: Value | undefined): string | undefined {
  return typeof value === "string" && isKnown(value) && KUBERNETES_NAME.test(value) ? value : undefined;
}

function plansManifest({ calls, module }: Instance): boolean {
  const { blocks } = calls[0]?.caller.module ?? module;
  return blocks.some(
    ({ type, labels, text }) => type === "provider" && labels[0] === "helm" && /\bmanifest\s*=\s*true/.test(text),
  );
}

const expressionAt = ({ attributes }: Block, name: string): string =>
  JSON.stringify(attributes.get(name)?.value ?? null);

/** Changes with all that goes into the release and that its render cannot show. */
function digestOfUnseen({ evaluation, calls }: Instance, block: Block, values: Value): string {
  const providers = [expressionAt(block, "provider"), ...calls.map((call) => expressionAt(call.block, "providers"))];
  const unknowns = [...new Set(standInsIn(jsonOf(values))), ...evaluation.trace.concealed].sort();
  return digestOf([unknowns, providers.filter((it) => it !== "null")]);
}

function definitionOf(instance: Instance, block: Block, suffix: string, content: string[]): Definition {
  const { root, variables } = instance.evaluation.setting;
  const address = instance.prefix + addressOf(block) + suffix;
  const modules = [...instance.calls.map(({ caller }) => caller.module), instance.module];
  return {
    tool: "Terraform",
    // A module may be shared. Its call in the root module is what makes this release.
    file: (instance.calls[0]?.block ?? block).file,
    lineage: [...lineageOf(instance), block.file],
    object: { kind: "helm_release", name: address, namespace: root },
    resource: { formerAddresses: formerAddresses(instance, address), plansManifest: plansManifest(instance) },
    digest: digestOf([address, content, expressionAt(block, "depends_on"), block.attributes.has("count")]),
    ancestors: modules.map(({ folder }) => parentKey(folder)),
    // Nothing is destroyed when a whole root module, or an environment's file, goes.
    orphaning: (variables.file ? [root, variables.file] : [root]).map(parentKey),
  };
}

/** A change to what is unseen leaves the files that it may come from unread. */
function unseenPart({ evaluation }: Instance, block: Block, release: Release, digest: string): StatedGap {
  const { files, remoteFiles } = evaluation.trace;
  return {
    key: unmodelledKey(evaluation, releaseKey(release)),
    digest,
    reason: `it changes a part of ${code(addressOf(block))} that is sensitive, or that only an apply can tell`,
    path: block.file,
    inputs: [...files, ...remoteFiles],
    lineage: release.source.definition.lineage,
    countsOnlyIfAltered: true,
  };
}

/** `evaluation.trace` must be the release's own. */
export function releaseOf(instance: Instance, block: Block, repetition: Repetition, charts: ChartIndex): Extraction {
  const { evaluation, calls } = instance;
  const { root, variables } = evaluation.setting;
  const { scope, suffix } = repetition;
  const gaps: Gap[] = [];
  const stated = argumentsOf(instance, block, scope, gaps, ARGUMENTS);
  const values = valuesOf(instance, block, scope, stated, gaps);
  const content = instance.contentOf(block, scope);
  const chart = chartOf(stated, evaluation, charts);
  const chartName = chart.kind === "folder" ? (charts.metadata(chart.path)?.name ?? "") : chart.name;
  const name = nameIn(stated.get("name"));
  const namespace = nameIn(stated.get("namespace") ?? "default");
  const doubts = [...calls, repetition].flatMap(({ doubt }) => doubt ?? []);
  const isCertain = name !== undefined && namespace !== undefined && doubts.length === 0;
  const unseen = digestOfUnseen(instance, block, [content, doubts]);
  const definition = definitionOf(instance, block, suffix, [jsonOf(content), unseen]);
  const release = newRelease({
    id: {
      name: name ?? releaseNameFor(chartName),
      namespace: namespace ?? "default",
      environment: variables.environment ?? guessEnvironment(root),
    },
    source: {
      definition,
      chart,
      ...values,
      options: optionsOf(stated, isCertain),
      gaps: [...gaps, ...gapsOf(block, stated)],
    },
    inputs: [...evaluation.trace.files, ...(variables.file ? [variables.file] : [])],
  });
  // Base's releases of this block may well live on, under what is now unknown.
  const reason = `only an apply can tell the name, the namespace or the number of ${code(addressOf(block))}`;
  const unfollowed = isCertain ? [] : [{ path: block.file, reason, inputs: [], lineage: definition.lineage }];
  return extraction({ releases: [release], unmodelled: [unseenPart(instance, block, release, unseen)], unfollowed });
}
