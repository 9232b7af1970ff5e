// Runs through the scripts that deploy, and gives the releases of their calls.

import { posix } from "node:path";
import type { YamlLimits } from "../../kube/yaml.ts";
import type { StatedGap } from "../../model/gap.ts";
import type { Release } from "../../model/release.ts";
import { tryParseValues } from "../../model/values-paths.ts";
import { installableCharts } from "../conventions/extract.ts";
import type { Extraction, ExtractionContext } from "../extractor.ts";
import { combine, digestOf, extraction, unfollowedFile } from "../extractor.ts";
import { isTestInput } from "../fixtures.ts";
import { sharedBetweenCommits } from "../shared-discovery.ts";
import type { HelmCall } from "./call.ts";
import type { Calls } from "./calls.ts";
import { ScriptFiles } from "./files.ts";
import { releasesOfApplies } from "./kubectl-releases.ts";
import { PastLimit } from "./limits.ts";
import type { Reading } from "./read.ts";
import { callsIn } from "./read.ts";
import type { ScriptSetting } from "./release.ts";
import { variantsOfCall } from "./release.ts";
import type { Tool } from "./search.ts";
import { HELM, KUBECTL } from "./search.ts";
import { Shell } from "./shell.ts";
import { isKnown, repositoryPath } from "./unknowns.ts";
import { valuesArguments } from "./values.ts";
import type { Variant } from "./variants.ts";
import { releasesOfVariants } from "./variants.ts";
import { newWorld } from "./world.ts";

/** What another file calls it by. */
const calledAs = (path: string): string => posix.basename(path.replace(/\/action\.ya?ml$/, ""));

/** The files that deploy with the tool, and those that name one of them, however indirectly. */
function filesLeadingTo({ deploys }: Tool, texts: Map<string, string>): string[] {
  const leading = new Set([...texts].flatMap(([path, text]) => (deploys.test(text) ? path : [])));
  for (const callee of leading) {
    const name = calledAs(callee);
    for (const [path, text] of texts) if (text.includes(name)) leading.add(path);
  }
  return [...leading].sort();
}

/** Undefined, with the file noted as unfollowed, where the work passes a limit. */
async function withinLimits<Result>(
  path: string,
  files: ScriptFiles,
  unfollowed: StatedGap[],
  work: () => Result,
): Promise<Result | undefined> {
  try {
    return await files.withAllRead(work);
  } catch (error) {
    if (!(error instanceof PastLimit)) throw error;
    unfollowed.push(unfollowedFile(path, error.message, [...files.inputs]));
    return undefined;
  }
}

function malformedWorkflow({ title }: Tool, path: string, text: string, limits: YamlLimits): StatedGap[] {
  const isMalformed = /\.ya?ml$/.test(path) && !tryParseValues(Buffer.from(text), limits);
  return isMalformed ? [unfollowedFile(path, `it may run ${title}, and it is not valid YAML`)] : [];
}

function settingFor(context: ExtractionContext, files: ScriptFiles, calls: HelmCall[]): ScriptSetting {
  const named = calls.flatMap(({ command, world }) => {
    const words = valuesArguments(command);
    return words.every(isKnown) ? words.slice(-1).flatMap((word) => repositoryPath(world.folder, word) ?? []) : [];
  });
  return {
    charts: context.charts,
    files,
    installable: installableCharts(context),
    yamlFiles: context.tree.filesBelow("").filter((path) => /\.ya?ml$/.test(path)),
    spokenFor: new Set(named),
  };
}

interface Interpreted {
  runs: Calls[];
  unfollowed: StatedGap[];
}

const interpretOnce = sharedBetweenCommits<Interpreted>();

async function interpret(context: ExtractionContext, tool: Tool, texts: Map<string, string>): Promise<Interpreted> {
  const leading = filesLeadingTo(tool, texts);
  const { limits } = context.engine;
  const unfollowed = leading.flatMap((path) => malformedWorkflow(tool, path, texts.get(path) ?? "", limits));
  const files = new ScriptFiles(context.tree, texts);
  const names = leading.map(calledAs);
  const mayDeploy = (text: string): boolean => tool.named.test(text) || names.some((name) => text.includes(name));
  const entries: (Reading & { path: string })[] = [];
  for (const path of leading) {
    const read = await withinLimits(path, files, unfollowed, () => callsIn(path, { texts, files, limits, mayDeploy }));
    if (read) entries.push({ ...read, path });
  }
  for (const path of new Set(entries.flatMap(({ malformed }) => malformed))) {
    unfollowed.push(
      unfollowedFile(path, `its shell code has a syntax error, so what ${tool.title} is given is not known`),
    );
  }
  const called = new Set(entries.flatMap((entry) => entry.called));
  return { runs: entries.flatMap(({ path, calls }) => (called.has(path) ? [] : calls)), unfollowed };
}

/** Each tool has a reading of its own, so that the branches on the way to one do not count against the other. */
async function readScripts(
  context: ExtractionContext,
  tool: Tool,
  texts: Map<string, string>,
): Promise<Interpreted & { files: ScriptFiles }> {
  const key = digestOf([tool.title, ...texts]);
  const { runs, unfollowed } = await interpretOnce(context, key, (it) => interpret(it, tool, texts));
  return { runs, unfollowed: [...unfollowed], files: new ScriptFiles(context.tree, texts) };
}

async function variantsOfCalls(setting: ScriptSetting, calls: HelmCall[], unfollowed: StatedGap[]): Promise<Variant[]> {
  const { files } = setting;
  const variants: Variant[][] = [];
  for (const call of calls) {
    files.startRun();
    const path = call.lineage.at(-1) ?? "";
    variants.push((await withinLimits(path, files, unfollowed, () => variantsOfCall(call, setting))) ?? []);
  }
  return variants.flat();
}

/** `helm upgrade` and `helm install` in workflows, shell scripts and Makefiles. */
export async function releasesOfHelm(context: ExtractionContext, texts: Map<string, string>): Promise<Extraction> {
  const { runs, files, unfollowed } = await readScripts(context, HELM, texts);
  const calls = runs.flatMap(({ ofHelm }) => ofHelm);
  if (calls.length === 0) return extraction({ unfollowed });

  const variants = await variantsOfCalls(settingFor(context, files, calls), calls, unfollowed);
  const isTest = ({ release, call }: Variant): boolean =>
    release.inputs.some(
      (path) => !path.startsWith(".github/") && isTestInput(context, path) && !call.inputs.includes(path),
    );
  return { ...releasesOfVariants(variants.filter((variant) => !isTest(variant))), unfollowed };
}

/** Of single commands that the file at `path` only quotes, as if they were run in `folder`. */
export async function releasesOfCommands(
  context: ExtractionContext,
  commands: string[],
  path: string,
  folder: string,
): Promise<Release[]> {
  const files = new ScriptFiles(context.tree, new Map());
  const run = (): HelmCall[] => {
    const shell = new Shell(files, new Map(), () => true);
    commands.reduce((worlds, command) => shell.run(command, worlds, [path]), [newWorld(folder)]);
    return shell.calls.ofHelm;
  };
  const calls = (await withinLimits(path, files, [], run)) ?? [];
  return releasesOfVariants(await variantsOfCalls(settingFor(context, files, calls), calls, [])).releases;
}

export async function releasesOfKubectl(context: ExtractionContext, texts: Map<string, string>): Promise<Extraction> {
  const { runs, unfollowed } = await readScripts(context, KUBECTL, texts);
  const calls = runs.flatMap(({ ofKubectl }) => ofKubectl);
  return combine([extraction({ unfollowed }), await releasesOfApplies(context, calls)]);
}
