import { posix } from "node:path";
import type { YamlLimits } from "../../kube/yaml.ts";
import { tryParseValues } from "../../model/values-paths.ts";
import { installableCharts } from "../conventions/extract.ts";
import type { Extraction, ExtractionContext, Extractor, Unfollowed } from "../extractor.ts";
import { extraction, unfollowedFile } from "../extractor.ts";
import { ScriptFiles } from "./files.ts";
import type { HelmCall } from "./helm-calls.ts";
import { PastLimit } from "./limits.ts";
import type { Calls } from "./read.ts";
import { callsIn, DEPLOYS_WITH_HELM, scriptTexts } from "./read.ts";
import type { ScriptSetting } from "./release.ts";
import { variantsOfCall } from "./release.ts";
import { isKnown, repositoryPath } from "./unknowns.ts";
import { valuesArguments } from "./values.ts";
import type { Variant } from "./variants.ts";
import { releasesOfVariants } from "./variants.ts";

/** What another file calls it by. */
const calledAs = (path: string): string => posix.basename(path.replace(/\/action\.ya?ml$/, ""));

/** The files that deploy with Helm, and those that name one of them, however indirectly. */
function filesLeadingToHelm(texts: Map<string, string>): string[] {
  const leading = new Set([...texts].flatMap(([path, text]) => (DEPLOYS_WITH_HELM.test(text) ? path : [])));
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
  unfollowed: Unfollowed[],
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

function malformedWorkflow(path: string, text: string, limits: YamlLimits): Unfollowed[] {
  const isMalformed = /\.ya?ml$/.test(path) && !tryParseValues(Buffer.from(text), limits);
  return isMalformed ? [unfollowedFile(path, "it may run Helm, and it is not valid YAML")] : [];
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

/** `helm upgrade` and `helm install` in workflows, shell scripts and Makefiles. */
export async function scriptedReleases(context: ExtractionContext): Promise<Extraction> {
  const texts = await scriptTexts(context);
  const leading = filesLeadingToHelm(texts);
  const { limits } = context.engine;
  const unfollowed = leading.flatMap((path) => malformedWorkflow(path, texts.get(path) ?? "", limits));
  const files = new ScriptFiles(context.tree, texts);
  const names = leading.map(calledAs);
  const mayRunHelm = (text: string): boolean => /helm/i.test(text) || names.some((name) => text.includes(name));
  const entries: (Calls & { path: string })[] = [];
  for (const path of leading) {
    const read = await withinLimits(path, files, unfollowed, () => callsIn(path, { texts, files, limits, mayRunHelm }));
    if (read) entries.push({ ...read, path });
  }
  for (const path of new Set(entries.flatMap(({ malformed }) => malformed))) {
    unfollowed.push(unfollowedFile(path, "its shell code has a syntax error, so what Helm is given is not known"));
  }
  const called = new Set(entries.flatMap((entry) => entry.called));
  const calls = entries.flatMap(({ path, calls }) => (called.has(path) ? [] : calls));
  if (calls.length === 0) return extraction({ unfollowed });

  const setting = settingFor(context, files, calls);
  const variants: Variant[][] = [];
  for (const call of calls) {
    files.startRun();
    const path = call.lineage.at(-1) ?? "";
    variants.push((await withinLimits(path, files, unfollowed, () => variantsOfCall(call, setting))) ?? []);
  }
  const isTest = ({ release, call }: Variant): boolean =>
    release.inputs.some(
      (path) => !path.startsWith(".github/") && context.isFixture(path) && !call.inputs.includes(path),
    );
  return { ...releasesOfVariants(variants.flat().filter((variant) => !isTest(variant))), unfollowed };
}

export const scripts: Extractor = {
  roots: async (context) => [{ follow: () => scriptedReleases(context) }],
};
