// Walks each root module, once for each of its environments.

import { groupBy } from "../../kube/json.ts";
import { oncePer } from "../../kube/memo.ts";
import type { StatedGap } from "../../model/gap.ts";
import type { Release } from "../../model/release.ts";
import { releaseKey } from "../../model/release.ts";
import { signIn } from "../../suspects/signs.ts";
import { linesOf, statementsOfData } from "../../suspects/statements.ts";
import { code } from "../../text/phrases.ts";
import type { Extraction, ExtractionContext } from "../extractor.ts";
import { combine, digestOf, extraction } from "../extractor.ts";
import { ScriptFiles } from "../scripts/files.ts";
import { PastLimit } from "../scripts/limits.ts";
import type { Setting } from "./evaluation.ts";
import { Evaluation, Trace } from "./evaluation.ts";
import { HclParser } from "./hcl/parser.ts";
import type { Block } from "./hcl/syntax.ts";
import { jsonOf } from "./hcl/value.ts";
import type { Repetition } from "./instance.ts";
import { Instance } from "./instance.ts";
import { Budget } from "./limits.ts";
import type { BrokenFile, Module } from "./module.ts";
import { addressOf, calledFolder, moduleFiles, readModules } from "./module.ts";
import { lineageOf, unmodelledKey } from "./place.ts";
import { releaseOf } from "./release.ts";
import { findRoots } from "./roots.ts";
import { forgetting } from "./state-changes.ts";
import { readOtherSettings, readVariableFiles, variablesOfRoot } from "./variable-files.ts";

/** Such as a `kubernetes_*` resource, a module from a registry of charts, or a provisioner that runs kubectl. */
const deploysOtherwise = oncePer((block: Block): boolean => {
  if (block.type !== "resource" && block.type !== "module") return false;
  return statementsOfData(linesOf(block.text)).some((it) => signIn({ ...it, text: it.text.replace(/\s+/g, " ") }));
});

function otherDeploy(instance: Instance, block: Block, { scope, suffix, doubt = null }: Repetition): Extraction {
  const { evaluation } = instance;
  const content = jsonOf([doubt, instance.contentOf(block, scope)]);
  const { files, remoteFiles, concealed } = evaluation.trace;
  const deploy = {
    key: unmodelledKey(evaluation, instance.prefix + addressOf(block) + suffix),
    digest: digestOf([content, [...concealed].sort()]),
    reason: `it changes ${code(addressOf(block))}, and of Terraform only ${code("helm_release")} is followed`,
    path: block.file,
    inputs: [...files, ...remoteFiles],
    lineage: [...lineageOf(instance), block.file],
  };
  return extraction({ unmodelled: [deploy] });
}

function readBlock(context: ExtractionContext, instance: Instance, block: Block): Extraction[] {
  const { evaluation } = instance;
  evaluation.setting.budget.file = block.file;
  evaluation.setting.budget.spend(1);
  const children = instance.children(block);
  if (children) return children.flatMap((child) => readInstance(context, child));
  if (calledFolder(block) !== undefined) {
    const reason = `the source of ${code(addressOf(block))} holds no module`;
    const lineage = [...lineageOf(instance), block.file];
    return [extraction({ unfollowed: [{ path: block.file, reason, inputs: [], lineage }] })];
  }
  if (block.type === "resource" && block.labels[0] === "helm_release") {
    evaluation.setting.budget.addInstances(1);
    return readEach(instance, block, (repetition) => releaseOf(instance, block, repetition, context.charts));
  }
  return deploysOtherwise(block) ? readOtherDeploy(context, instance, block) : [];
}

function readEach(instance: Instance, block: Block, read: (repetition: Repetition) => Extraction): Extraction[] {
  const { evaluation, calls } = instance;
  const shared = new Trace();
  shared.files.add(block.file);
  for (const call of calls) {
    shared.add(call.trace);
    shared.files.add(call.block.file);
  }
  return evaluation
    .tracing(shared, () => instance.repetitions(block))
    .map((repetition) => {
      const trace = new Trace();
      trace.add(shared);
      return evaluation.tracing(trace, () => read(repetition));
    });
}

function readOtherDeploy({ tree }: ExtractionContext, instance: Instance, block: Block): Extraction[] {
  const { budget, variables } = instance.evaluation.setting;
  try {
    return budget.sparingly(() => readEach(instance, block, (repetition) => otherDeploy(instance, block, repetition)));
  } catch (error) {
    if (!(error instanceof PastLimit)) throw error;
    // What it reads is not known, so all that could feed it counts.
    const folders = [instance, ...instance.calls.map(({ caller }) => caller)].map(({ module }) => module.folder);
    const filesByFolder = moduleFiles(tree);
    const inputs = [
      ...folders.flatMap((folder) => filesByFolder.get(folder) ?? []),
      ...[...variables.applied, ...variables.doubtful].map(({ path }) => path),
    ];
    const lineage = [...lineageOf(instance), block.file];
    return [extraction({ unfollowed: [{ path: block.file, reason: error.message, inputs, lineage }] })];
  }
}

function unfollowedFrom(lineage: string[], { path, reason }: BrokenFile): StatedGap {
  return { path, reason, inputs: [path], lineage };
}

function readInstance(context: ExtractionContext, instance: Instance): Extraction[] {
  const { module } = instance;
  const lineage = lineageOf(instance);
  const handedOver = forgetting(module).map((block) => {
    const reason = `the \`removed\` block at line ${block.line} leaves a release in the cluster, with nothing to manage it`;
    return { path: block.file, reason, inputs: [], lineage };
  });
  const unfollowed = [...module.broken.map((file) => unfollowedFrom(lineage, file)), ...handedOver];
  return [extraction({ unfollowed }), ...module.blocks.flatMap((block) => readBlock(context, instance, block))];
}

async function readRoot(
  context: ExtractionContext,
  module: Module,
  setting: Omit<Setting, "budget">,
  total: { steps: number },
): Promise<Extraction> {
  const broken = setting.variables.applied.flatMap((file) => file.broken ?? []);
  if (broken.length > 0) return extraction({ unfollowed: broken.map((it) => unfollowedFrom([module.folder], it)) });
  let budget = new Budget(total);
  try {
    return await setting.files.withAllRead(() => {
      budget = new Budget(total);
      return combine(readInstance(context, new Instance(new Evaluation({ ...setting, budget }), module)));
    });
  } catch (error) {
    if (!(error instanceof PastLimit)) throw error;
    const unfollowed = unfollowedFrom([module.folder], { path: budget.file, reason: error.message });
    return extraction({ unfollowed: [unfollowed] });
  }
}

/** Namesakes are told apart by their root modules, and then by their addresses, so that each keeps its key. */
function toldApart(releases: Release[], part: "namespace" | "name"): Release[] {
  return [...groupBy(releases, releaseKey).values()].flatMap((namesakes) => {
    const words = namesakes.map(({ source }) => source.definition.object?.[part] ?? "");
    if (new Set(words).size === 1) return namesakes;
    return namesakes.map((release, index) => {
      const word = words[index]?.replace(
        /\["?([^\]]*?)"?\]/g,
        (_, key: string) => `.${/^[\w.-]{1,63}$/.test(key) ? key : index}`,
      );
      return {
        ...release,
        id: { ...release.id, environment: [release.id.environment, word].filter(Boolean).join("/") },
      };
    });
  });
}

/** `noParents` are the modules that are no roots, and the files of variables that make no environment. */
export async function readTerraform(
  context: ExtractionContext,
): Promise<{ found: Extraction; noParents: Set<string> }> {
  const { tree } = context;
  const parser = await HclParser.load();
  const { roots, reached, called } = await findRoots(context);
  const all = moduleFiles(tree);
  const modules = await readModules(tree, parser, new Map([...all].filter(([folder]) => reached.has(folder))));
  const variableFiles = await readVariableFiles(context, parser, new Set(all.keys()), roots);
  const other = await readOtherSettings(context);
  const shared = { modules, parser, files: new ScriptFiles(tree, new Map()), limits: context.engine.limits };
  const total = { steps: 0 };
  const noParents = new Set([...called, ...variableFiles.map(({ path }) => path)]);
  const found: Extraction[] = [];
  for (const module of roots.flatMap((root) => modules.get(root) ?? [])) {
    for (const variables of variablesOfRoot(module, variableFiles, other)) {
      if (variables.file) noParents.delete(variables.file);
      found.push(await readRoot(context, module, { ...shared, root: module.folder, variables }, total));
    }
  }
  const { releases, unfollowed, ...rest } = combine(found);
  const once = [...groupBy(unfollowed, (it) => JSON.stringify(it)).values()].map(([first]) => first);
  return {
    found: { ...rest, unfollowed: once, releases: toldApart(toldApart(releases, "namespace"), "name") },
    noParents,
  };
}
