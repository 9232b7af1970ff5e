// Makes releases of one Helm command.

import { posix } from "node:path";
import type { ChartSource, Release, ValuesLayer } from "../../model/release.ts";
import { newRelease, pathInTree } from "../../model/release.ts";
import type { ChartIndex } from "../../sources/chart/inputs.ts";
import { withoutCredentials } from "../../sources/errors.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { code } from "../../text/phrases.ts";
import { digestOf } from "../extractor.ts";
import { guessEnvironment, mayBeEnvironment, releaseNameFor, splitReference } from "../names.ts";
import type { Assumed, Enumerable } from "./enumerate.ts";
import { enumerate } from "./enumerate.ts";
import type { HelmCommand } from "./helm-command.ts";
import { flagOf, gapsOfCommand, optionsOfCommand } from "./helm-command.ts";
import type { HelmCall } from "./shell.ts";
import { fillUnknowns, isKnown, repositoryPath, soleUnknown, spelledOut, withFallbacks } from "./unknowns.ts";
import { valuesArguments, valuesOfCommand } from "./values.ts";
import type { World } from "./world.ts";
import { entryOf } from "./world.ts";

export interface Deploy {
  command: HelmCommand;
  call: HelmCall;
}

export interface ScriptSetting {
  charts: ChartIndex;
  /** The charts that can be installed. */
  installable: string[];
  yamlFiles: string[];
  /** The values files that some command names outright. No pattern stands for these. */
  spokenFor: Set<string>;
}

/** Nothing says where a script is run from: the root, or else its own folder. */
function folderOf({ command, call }: Deploy, { charts }: ScriptSetting): string {
  const { folder } = call.world;
  const beside = cleanPath(call.lineage.at(-1) ?? "", "..");
  const findsPaths = (from: string): boolean =>
    [...command.operands.slice(1), ...valuesArguments(command)].some((word) => {
      const path = repositoryPath(from, withFallbacks(word));
      return path !== undefined && (charts.has(path) || charts.tree.file(path) !== undefined);
    });
  return !findsPaths(folder) && findsPaths(cleanPath(beside, folder)) ? cleanPath(beside, folder) : folder;
}

function remoteChart(reference: string, command: HelmCommand, world: World): ChartSource | undefined {
  const version = withFallbacks(flagOf(command, "version") ?? "*");
  const { repository: prefix, name } = splitReference(reference);
  const byFlag = flagOf(command, "repo");
  const repository = prefix.startsWith("oci://")
    ? prefix
    : withFallbacks(byFlag ?? entryOf(world.repositories, prefix) ?? "");
  if (!repository || ![repository, reference, version].every(isKnown)) return undefined;
  return { kind: "remote", repository, name: byFlag ? reference : name, version };
}

function chartNamed(
  word: string,
  deploy: Deploy,
  folder: string,
  { charts, installable }: ScriptSetting,
): ChartSource | undefined {
  const reference = withFallbacks(word);
  const path = repositoryPath(folder, reference);
  if (path !== undefined && (charts.has(path) || (path.endsWith(".tgz") && charts.tree.file(path))))
    return { kind: "folder", path };
  // A chart that the deploy packs or pushes first is still the one in this repository.
  const packed = installable.filter((chart) => {
    const name = charts.metadata(chart)?.name ?? "";
    return new RegExp(`(^|/)${name.replace(/\W/g, "\\$&")}(-[^a-z].*\\.tgz|$)`).test(reference);
  });
  const local: ChartSource | undefined =
    packed.length === 1 && packed[0] !== undefined ? { kind: "folder", path: packed[0] } : undefined;
  return remoteChart(reference, deploy.command, deploy.call.world) ?? local;
}

/** Of the operands, the release's name, its chart, and variables that may hold any flag. */
function operandsOf(
  deploy: Deploy,
  folder: string,
  setting: ScriptSetting,
): { name: string; chart?: ChartSource; spelled: string; more: string[] } {
  const { operands } = deploy.command;
  const charts = operands.map((word, index) =>
    index > 0 || operands.length === 1 ? chartNamed(word, deploy, folder, setting) : undefined,
  );
  const found = charts.findIndex(Boolean);
  const index = found < 0 ? 1 : found;
  const spelled = operands[index] ?? "";
  const [only, other] = setting.installable;
  const isTheOnlyChart = found < 0 && soleUnknown(spelled) && only !== undefined && other === undefined;
  return {
    name: flagOf(deploy.command, "name") ?? operands[index - 1] ?? "",
    chart: isTheOnlyChart ? { kind: "folder", path: only } : charts[index],
    spelled,
    more: operands.filter((_, position) => position !== index && position !== index - 1),
  };
}

function environmentOfCommand(command: HelmCommand, assumed: Assumed, files: string[]): string | undefined {
  const targets = ["namespace", "kube-context"].map((flag) => flagOf(command, flag) ?? "").filter(isKnown);
  const named = files.map((file) => /(?:^|\/)values[-._](.+)\.ya?ml$/.exec(file)?.[1]).findLast(Boolean);
  return guessEnvironment(...files.toReversed(), ...targets) ?? Object.values(assumed).at(-1) ?? named;
}

function releaseOf(deploy: Deploy, assumed: Assumed, folder: string, setting: ScriptSetting): Release {
  const { command, call } = deploy;
  const { lineage } = call;
  const file = lineage.at(-1) ?? "";
  const { name, chart, spelled, more } = operandsOf(deploy, folder, setting);
  const stated = valuesOfCommand(command, folder, setting.charts.tree);
  const unknownFlags = more.map(
    (word): ValuesLayer => ({ kind: "unknown", what: `the arguments in ${code(spelledOut(word))}` }),
  );
  const literal = (text = ""): string | undefined => (isKnown(withFallbacks(text)) && withFallbacks(text)) || undefined;
  const reason = `its chart ${code(spelledOut(withoutCredentials(spelled)))} is known only when the script runs`;
  const source = chart ?? { kind: "unknown", name: spelledOut(posix.basename(spelled)), reason };
  const chartName = source.kind === "folder" ? (setting.charts.metadata(source.path)?.name ?? "") : source.name;
  const files = stated.values.flatMap((layer) => pathInTree(layer) ?? []);
  return newRelease({
    id: {
      name: literal(name) ?? releaseNameFor(chartName),
      namespace:
        literal(flagOf(command, "namespace") ?? entryOf(call.world.variables, "HELM_NAMESPACE")?.[0]) ?? "default",
      environment: environmentOfCommand(command, assumed, files),
    },
    source: {
      definition: { by: "script", file, lineage, digest: digestOf([command.operands, command.flags]) },
      chart: source,
      ...stated,
      values: [...stated.values, ...unknownFlags],
      options: optionsOfCommand(command, call.world.dependencies),
      gaps: gapsOfCommand(command, folder),
    },
    inputs: lineage,
  });
}

function withAssumed({ command, call }: Deploy, assumed: Assumed): Deploy {
  const filled = (text: string): string => fillUnknowns(text, ({ name }) => entryOf(assumed, name));
  return {
    call,
    command: {
      operands: command.operands.map(filled),
      flags: command.flags.map(([name, value]) => [name, filled(value)]),
    },
  };
}

export function releasesOfDeploy(deploy: Deploy, setting: ScriptSetting): Release[] {
  const folder = folderOf(deploy, setting);
  const inRepository = (words: string[], existing: string[]): Enumerable[] =>
    words.flatMap((word) => {
      const path = repositoryPath(folder, word);
      return path === undefined ? [] : { path, existing };
    });
  const unclaimed = setting.yamlFiles.filter((path) => !setting.spokenFor.has(path));
  const paths = [
    ...inRepository(deploy.command.operands.slice(1, 2), setting.installable),
    ...inRepository(valuesArguments(deploy.command), unclaimed),
  ];
  const { excluded } = deploy.call.world;
  const isAllowed = (name: string, value: string): boolean =>
    !entryOf(excluded, name)?.includes(value) && mayBeEnvironment(value);
  return enumerate(paths, isAllowed).map((assumed) =>
    releaseOf(withAssumed(deploy, assumed), assumed, folder, setting),
  );
}
