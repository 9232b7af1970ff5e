// A database server whose new image meets the files of its old one.

import { environmentOf, winnerOf } from "../../kube/environment.ts";
import { Hidden } from "../../kube/hidden.ts";
import type { Maybe } from "../../kube/json.ts";
import { leafHolds, leavesOf, listAt, mapsAt, numberAt, scalarOf, textAt } from "../../kube/json.ts";
import type { Mount } from "../../kube/mounts.ts";
import { mountAt, mountsOf } from "../../kube/mounts.ts";
import type { KubeObject } from "../../kube/object.ts";
import type { Container } from "../../kube/workload.ts";
import { podOf } from "../../kube/workload.ts";
import type { Unchecked } from "../../model/unchecked.ts";
import { code, sentences } from "../../text/phrases.ts";
import { releaseObjects } from "../model/release-objects.ts";
import type { Moment, RunningContainer, Scenario } from "../model/scenario.ts";
import { containersAfter, lookupIn, ownObjects } from "../model/scenario.ts";
import { whereIn } from "../model/wording.ts";
import type { Observation, Results } from "../rule.ts";
import type { DatabaseImage, Jump } from "./databases.ts";
import { databaseIn, jumpBetween } from "./databases.ts";

interface Instance extends DatabaseImage {
  workload: KubeObject;
  container: Container;
}

const FOLDER_FLAG = /(?:^|\s)(?:--datadir|--dbpath|--dir|-D)[= ]["']?(\/[\w./-]*)/;
const CONVERTS = /upgrade|migrat/i;

function instancesIn(workload: KubeObject): Instance[] {
  if (workload.kind.endsWith("Job")) return [];
  return (podOf(workload)?.containers ?? []).flatMap((container) => {
    const image = container.isInit ? undefined : databaseIn(textAt(container.spec, "image") ?? "");
    return image ? { ...image, workload, container } : [];
  });
}

function commandLine({ spec }: Container): string {
  return [...listAt(spec, "command"), ...listAt(spec, "args")].map((word) => scalarOf(word) ?? "").join(" ");
}

/** Whether the image's own entry point starts the server, with nothing of the release's before it. */
function startsAsBuilt({ container, database }: Instance): boolean {
  const [first = ""] = commandLine(container).split(" ");
  return listAt(container.spec, "command").length === 0 && (/^(-|$)/.test(first) || database.program.test(first));
}

/** The same images also run clients, backups and shells. */
function isServer(instance: Instance): boolean {
  const { container, database } = instance;
  if (startsAsBuilt(instance)) return true;
  const line = commandLine(container);
  if (/^(sleep|tail) /.test(line)) return false;
  const programs = [...line.matchAll(/(?:^|[\n;&]|\bexec |-\w*c |entrypoint\.sh ) *(?:[\w./-]*\/)?([\w.-]+)/g)];
  const hasPort = mapsAt(container.spec, "ports").some(({ containerPort }) => containerPort === database.port);
  return hasPort || programs.some(([, name = ""]) => database.program.test(name));
}

function statedFolder(scenario: Scenario, moment: Moment, { workload, container, database }: Instance): Maybe {
  const environment = environmentOf(container, workload.namespace, lookupIn(scenario, moment));
  const layer = database.variables.map((name) => winnerOf(environment, name)).find(Boolean);
  return FOLDER_FLAG.exec(commandLine(container))?.[1] ?? layer?.value;
}

function dataMountOf({ workload, container, database }: Instance, stated: Maybe): Mount | undefined {
  const mounts = mountsOf(workload, container) ?? [];
  const folders = stated ? [String(scalarOf(stated))] : database.folders;
  return folders.map((folder) => mountAt(mounts, folder)).find((mount) => mount?.storage && !mount.isReadOnly);
}

/** The deployed server that wrote the files which this one will find. */
function predecessorOf(scenario: Scenario, next: Instance, data: Mount, deployed: Instance[]): Instance | undefined {
  const wroteThem = (old: Instance): boolean => {
    const stated = statedFolder(scenario, "before", old);
    // A snapshot hides the variable.
    const isHidden = stated instanceof Hidden && !stated.known;
    const mount = dataMountOf(old, isHidden ? statedFolder(scenario, "after", next) : stated);
    return mount?.storage === data.storage && mount?.folder === data.folder;
  };
  const writers = deployed.filter((old) => old.workload.namespace === next.workload.namespace && wroteThem(old));
  return writers.find((old) => old.container.name === next.container.name) ?? writers.find(isServer);
}

/** Init containers and Jobs that can write to the storage. */
function helpersOn(scenario: Scenario, server: Instance, { storage = "" }: Mount): RunningContainer[] {
  const isSame = (mount: Mount): boolean =>
    mount.storage?.replace(/-\d+$/, "-N") === storage || mount.storage === storage;
  return containersAfter(scenario).filter(({ workload, container }) => {
    const runsFirst = workload.kind === "Job" || (workload === server.workload && container.isInit);
    return runsFirst && mountsOf(workload, container)?.some((mount) => isSame(mount) && !mount.isReadOnly);
  });
}

function speaksOfConverting({ workload, container }: RunningContainer): boolean {
  const { name, image, command, args } = container.spec;
  const texts = [workload.kind === "Job" ? workload.name : "", name, image, command, args];
  return texts.some((part) => [...leavesOf(part)].some((leaf) => leafHolds(leaf, (text) => CONVERTS.test(text))));
}

const titleOf = ({ database, series }: Instance): string => `${database.title} ${series.join(".")}`;

function remedyFor(jump: Jump, old: Instance): string {
  if (jump.kind === "skips")
    return `Go to ${old.database.title} ${jump.needs.join(".")} first, in a deploy of its own.`;
  if (jump.kind === "back") return `Stay on ${titleOf(old)}, or restore a backup onto a new claim.`;
  return `Keep the image at ${titleOf(old)} until the data is converted, or dumped and restored onto a new claim.`;
}

function judge(scenario: Scenario, old: Instance, next: Instance, data: Mount): Observation | Unchecked | undefined {
  const jump = jumpBetween(old, next);
  if (!jump) return undefined;
  const helpers = helpersOn(scenario, next, data);
  const converter = helpers.find(speaksOfConverting);
  if (converter) {
    const what = `whether ${titleOf(next)} opens the files of ${titleOf(old)}`;
    return { what, reason: `${whereIn(converter)} may convert them` };
  }
  const isRunning = numberAt(next.workload.body, "spec", "replicas") !== 0;
  const isAsBuilt = next.isStock && startsAsBuilt(next) && !helpers.some(({ workload }) => workload.kind === "Job");
  // Going back may be the revert of a version that never started.
  const isCertain = jump.kind !== "back" && isAsBuilt && isRunning && !next.database.isLenient;
  const unless =
    jump.kind === "back"
      ? "It is safe only if the newer version never wrote to them."
      : "It works only if something converts them first.";
  const verb = next.database.isLenient || jump.kind === "back" ? "may not" : "will not";
  return {
    object: next.workload,
    path: [...next.container.path, "image"],
    variant: "files",
    severity: isCertain ? "error" : "warning",
    statement: ["files", titleOf(old), titleOf(next), isCertain],
    message: sentences(
      `${titleOf(next)} in ${whereIn(next)} ${verb} open the files that ${titleOf(old)} left on the claim ${code(data.storage ?? "")}.`,
      !isCertain && unless,
    ),
    remedy: remedyFor(jump, old),
    fingerprint: titleOf(next),
  };
}

export function* unreadableFiles(scenario: Scenario): Results {
  const servers = ownObjects(scenario).flatMap(instancesIn).filter(isServer);
  if (servers.length === 0) return;
  const deployed = releaseObjects(scenario, "before").flatMap(instancesIn);
  for (const next of servers) {
    const data = dataMountOf(next, statedFolder(scenario, "after", next));
    const old = data && predecessorOf(scenario, next, data, deployed);
    const result = data && old && judge(scenario, old, next, data);
    if (result) yield result;
  }
}
