// Makes releases of one Helm command.

import { posix } from "node:path";
import { entryOf } from "../../kube/json.ts";
import type { ChartSource } from "../../model/object-sources.ts";
import type { ValuesLayer } from "../../model/release.ts";
import { newRelease } from "../../model/release.ts";
import type { ChartIndex } from "../../sources/chart/inputs.ts";
import { withoutCredentials } from "../../sources/errors.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { isPlainReference } from "../../sources/known-path.ts";
import { code } from "../../text/phrases.ts";
import { digestOf } from "../extractor.ts";
import { guessEnvironment, releaseNameFor, splitReference } from "../names.ts";
import { flagOf } from "./arguments.ts";
import type { HelmCall } from "./call.ts";
import type { Assumed, Enumerable } from "./enumerate.ts";
import { enumerate } from "./enumerate.ts";
import type { ScriptFiles } from "./files.ts";
import type { HelmCommand } from "./helm-command.ts";
import { gapsOfCommand, kubeContextOf, namespaceOf, optionsOfCommand, releaseAddress } from "./helm-command.ts";
import {
  fillUnknowns,
  isKnown,
  repositoryPath,
  soleUnknown,
  spelledOut,
  variableName,
  withFallbacks,
} from "./unknowns.ts";
import { valuesArguments, valuesOfCommand } from "./values.ts";
import type { Variant } from "./variants.ts";
import type { World } from "./world.ts";
import { withAssumptions } from "./world.ts";

export interface ScriptSetting {
  charts: ChartIndex;
  files: ScriptFiles;
  /** The charts that can be installed. */
  installable: string[];
  yamlFiles: string[];
  /** The values files that some command names outright. No pattern stands for these. */
  spokenFor: Set<string>;
}

/** Nothing says where a script is run from: the root, or else its own folder. */
function folderOf({ command, world, lineage }: HelmCall, { charts }: ScriptSetting): string {
  const { folder } = world;
  const beside = cleanPath(lineage.at(-1) ?? "", "..");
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
  call: HelmCall,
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
  return remoteChart(reference, call.command, call.world) ?? local;
}

/** Of the operands, the release's name, its chart, and variables that may hold any flag. */
function operandsOf(
  call: HelmCall,
  folder: string,
  setting: ScriptSetting,
): { name: string; chart?: ChartSource; spelled: string; more: string[] } {
  const { operands, strays } = call.command;
  const charts = operands.map((word, index) =>
    index > 0 || operands.length === 1 ? chartNamed(word, call, folder, setting) : undefined,
  );
  const found = charts.findIndex(Boolean);
  const index = found < 0 ? 1 : found;
  const spelled = operands[index] ?? "";
  const [only, other] = setting.installable;
  const isTheOnlyChart = found < 0 && soleUnknown(spelled) && only !== undefined && other === undefined;
  const name = operands.slice(0, index).findLast((word) => !strays.includes(word));
  return {
    name: flagOf(call.command, "name") ?? name ?? "",
    chart: isTheOnlyChart ? { kind: "folder", path: only } : charts[index],
    spelled,
    more: operands.filter((_, position) => position !== index && position !== index - 1),
  };
}

function environmentOfCommand({ command, world }: HelmCall, assumed: Assumed, files: string[]): string | undefined {
  const targets = ["namespace", "kube-context"].map((flag) => flagOf(command, flag) ?? "").filter(isKnown);
  const named = files.map((file) => /(?:^|\/)values[-._](.+)\.ya?ml$/.exec(file)?.[1]).findLast(Boolean);
  const picked = Object.values(assumed).at(-1) ?? world.environment;
  return guessEnvironment(...files.toReversed(), ...targets) ?? picked ?? named;
}

function unknownChart(word: string, { strays }: HelmCommand): ChartSource {
  const spelled = spelledOut(withoutCredentials(word));
  const isName = !strays.includes(word) && isPlainReference(spelled.replaceAll("(…)", ""));
  if (!isName) return { kind: "unknown", name: "chart", reason: "its chart is known only when the script runs" };
  const reason = `its chart ${code(spelled)} is known only when the script runs`;
  return { kind: "unknown", name: posix.basename(spelled), reason };
}

function furtherArguments(word: string, file: string): ValuesLayer {
  const variable = variableName(word);
  const what = variable ? `the arguments in ${variable}` : `further arguments of the Helm command in ${code(file)}`;
  return { kind: "unknown", what };
}

const literal = (text = ""): string | undefined => (isKnown(text) && text) || undefined;

function variantOf(call: HelmCall, assumed: Assumed, folder: string, setting: ScriptSetting): Variant {
  const { command, world, lineage } = call;
  const file = lineage.at(-1) ?? "";
  const { name, chart, spelled, more } = operandsOf(call, folder, setting);
  const { origins, inputs, ...stated } = valuesOfCommand(command, { file, folder, files: setting.files, world });
  const source = chart ?? unknownChart(spelled, command);
  const chartName = source.kind === "folder" ? (setting.charts.metadata(source.path)?.name ?? "") : source.name;
  const files = stated.values.flatMap((layer) =>
    layer.kind === "file" || layer.kind === "evaluated" ? layer.path : [],
  );
  const address = releaseAddress(name, command, world);
  const uninstallsFirst = world.uninstalled.some((it) => withAssumptions(world, it) === address) || undefined;
  const release = newRelease({
    id: {
      name: literal(withFallbacks(name)) ?? releaseNameFor(chartName),
      namespace: literal(withFallbacks(namespaceOf(command, world) ?? "")) ?? "default",
      environment: environmentOfCommand(call, assumed, files),
    },
    source: {
      definition: {
        tool: "Helm",
        isCommand: true,
        file,
        lineage,
        digest: digestOf([command.operands, command.flags]),
        destination: literal(withAssumptions(world, kubeContextOf(command, world) ?? "")),
      },
      chart: source,
      ...stated,
      values: [...stated.values, ...more.map((word) => furtherArguments(word, file))],
      options: { ...optionsOfCommand(command, world.dependencies), uninstallsFirst, restarts: call.restarts },
      gaps: gapsOfCommand(command, folder),
    },
    inputs: [...lineage, ...call.inputs, ...inputs],
  });
  return { release, origins, call: { ...call, inputs: [...call.inputs, ...inputs] } };
}

function withAssumed(call: HelmCall, assumed: Assumed): HelmCall {
  const { command, world } = call;
  const filled = (text: string): string => fillUnknowns(text, ({ name }) => entryOf(assumed, name));
  return {
    ...call,
    world: { ...world, assumed: { ...world.assumed, ...assumed } },
    command: {
      ...command,
      operands: command.operands.map(filled),
      flags: command.flags.map(([name, value]) => [name, filled(value)]),
      stdin: command.stdin && filled(command.stdin),
    },
  };
}

export function variantsOfCall(call: HelmCall, setting: ScriptSetting): Variant[] {
  const folder = folderOf(call, setting);
  const inRepository = (words: string[], existing: string[]): Enumerable[] =>
    words.flatMap((word) => {
      const path = repositoryPath(folder, word);
      return path === undefined ? [] : { path, existing };
    });
  const unclaimed = setting.yamlFiles.filter((path) => !setting.spokenFor.has(path));
  const paths = [
    ...inRepository(call.command.operands.slice(1, 2), setting.installable),
    ...inRepository(valuesArguments(call.command), unclaimed),
  ];
  return enumerate(paths, call.world).map((assumed) => variantOf(withAssumed(call, assumed), assumed, folder, setting));
}
