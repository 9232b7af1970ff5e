import { posix } from "node:path";
import type { YamlLimits } from "../../kube/yaml.ts";
import type { Release } from "../../model/release.ts";
import { tryParseValues } from "../../model/values-paths.ts";
import { installableCharts } from "../conventions/extract.ts";
import type { Extraction, ExtractionContext, Extractor, Unfollowed } from "../extractor.ts";
import { extraction, unfollowedFile } from "../extractor.ts";
import { parseHelmCommand } from "./helm-command.ts";
import { callsIn, DEPLOYS_WITH_HELM, scriptTexts } from "./read.ts";
import type { Deploy, ScriptSetting } from "./release.ts";
import { releasesOfDeploy } from "./release.ts";
import { TooManyBranches } from "./shell.ts";
import { isKnown, repositoryPath } from "./unknowns.ts";
import { valuesArguments } from "./values.ts";
import { mergeVariants } from "./variants.ts";

/** The files that deploy with Helm, and those that name one of them, however indirectly. */
function filesLeadingToHelm(texts: Map<string, string>): string[] {
  const leading = new Set([...texts].flatMap(([path, text]) => (DEPLOYS_WITH_HELM.test(text) ? path : [])));
  for (const callee of leading) {
    const name = posix.basename(callee.replace(/\/action\.ya?ml$/, ""));
    for (const [path, text] of texts) if (text.includes(name)) leading.add(path);
  }
  return [...leading].sort();
}

const tooBranched = (path: string): Unfollowed => unfollowedFile(path, "it has more branches than are followed");

function unlessTooBranched<Result>(path: string, unfollowed: Unfollowed[], work: () => Result[]): Result[] {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof TooManyBranches)) throw error;
    unfollowed.push(tooBranched(path));
    return [];
  }
}

function malformedWorkflow(path: string, text: string, limits: YamlLimits): Unfollowed[] {
  const isMalformed = /\.ya?ml$/.test(path) && !tryParseValues(Buffer.from(text), limits);
  return isMalformed ? [unfollowedFile(path, "it may run Helm, and it is not valid YAML")] : [];
}

function settingFor(context: ExtractionContext, deploys: Deploy[]): ScriptSetting {
  const named = deploys.flatMap(({ command, call }) => {
    const words = valuesArguments(command);
    return words.every(isKnown) ? words.slice(-1).flatMap((word) => repositoryPath(call.world.folder, word) ?? []) : [];
  });
  return {
    charts: context.charts,
    installable: installableCharts(context),
    yamlFiles: context.tree.filesBelow("").filter((path) => /\.ya?ml$/.test(path)),
    spokenFor: new Set(named),
  };
}

/** `helm upgrade` and `helm install` in workflows, shell scripts and Makefiles. */
export async function scriptedReleases(context: ExtractionContext): Promise<Extraction> {
  const texts = await scriptTexts(context);
  const leading = filesLeadingToHelm(texts);
  const unfollowed = leading.flatMap((path) => malformedWorkflow(path, texts.get(path) ?? "", context.engine.limits));
  const entries = leading.flatMap((path) =>
    unlessTooBranched(path, unfollowed, () => [{ path, ...callsIn(path, texts, context) }]),
  );
  const called = new Set(entries.flatMap((entry) => entry.called));
  const calls = entries.flatMap(({ path, calls }) => (called.has(path) ? [] : calls));
  const deploys = calls.flatMap((call): Deploy[] => {
    const command = parseHelmCommand(call.words);
    return command ? [{ command, call }] : [];
  });
  if (deploys.length === 0) return extraction({ unfollowed });
  const setting = settingFor(context, deploys);
  const releases = deploys.flatMap((deploy) =>
    unlessTooBranched(deploy.call.lineage.at(-1) ?? "", unfollowed, () => releasesOfDeploy(deploy, setting)),
  );
  const isTest = (release: Release): boolean =>
    release.inputs.some((path) => !path.startsWith(".github/") && context.isFixture(path));
  return extraction({ releases: mergeVariants(releases.filter((release) => !isTest(release))), unfollowed });
}

export const scripts: Extractor = {
  roots: async (context) => [{ follow: () => scriptedReleases(context) }],
};
