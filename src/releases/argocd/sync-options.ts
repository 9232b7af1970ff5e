import { hasSyncOption } from "../../model/deployers/argocd.ts";
import type { DeployOptions, IgnoredDifference } from "../../model/options.ts";
import { PLAIN_UPGRADE } from "../../model/options.ts";
import { isAtLeast } from "../../model/versions.ts";
import type { Application, StatedApplication } from "./schema.ts";
import { givesObjects } from "./schema.ts";

const FINALIZER = /^resources-finalizer\.argocd\.argoproj\.io/;
/** Paths such as `.spec.containers[].image` and `.metadata.annotations."a/b"`. A filter or a function is not read. */
const JQ_STEP = /\.?\["([^"]+)"\]|\."([^"]+)"|\.([\w-]+)|\.?\[(\d*)\]\??/gy;

export function stepsOfPointer(pointer: string): string[] {
  return pointer
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
}

function stepsOfQuery(query: string): string[] | undefined {
  const steps = [...query.trim().matchAll(JQ_STEP)];
  if (steps.map(([text]) => text).join("") !== query.trim()) return undefined;
  return steps.map(([, bracketed, quoted, plain, index]) => bracketed ?? quoted ?? plain ?? (index || "*"));
}

function ignoredDifferencesOf({ spec }: Application): IgnoredDifference[] {
  return spec.ignoreDifferences.map(({ group = "", kind, name, namespace, ...rule }) => {
    const queries = rule.jqPathExpressions.map(stepsOfQuery).filter((steps) => steps !== undefined);
    const paths = [...rule.jsonPointers.map(stepsOfPointer), ...queries];
    return { group, kind, name, namespace, paths, managers: rule.managedFieldsManagers };
  });
}

/** Without the finalizer, a deleted Application leaves its objects behind. */
export const cascades = ({ metadata }: Application): boolean =>
  metadata.finalizers.some((name) => FINALIZER.test(name));

function fateOf(application: StatedApplication): DeployOptions["onRemoval"] {
  const { isPruned } = application.trail;
  if (isPruned === undefined) return "unknown";
  const isSpared = hasSyncOption({ body: application.document }, "Prune=false");
  return isPruned && !isSpared && cascades(application) ? "deleted" : "kept";
}

export function syncOptionsOf(application: StatedApplication): DeployOptions {
  const { automated, syncOptions = [] } = application.spec.syncPolicy ?? {};
  const running = automated?.enabled === false ? undefined : automated;
  const has = (option: string): boolean => syncOptions.includes(option);
  const whenAsked = running?.prune && !has("Prune=confirm") ? "always" : "on-request";
  return {
    ...PLAIN_UPGRADE,
    apply: has("ServerSideApply=true") ? "server" : "client",
    prunes: has("Prune=false") ? "never" : whenAsked,
    replaces: has("Replace=true"),
    selfHeals: running?.selfHeal ?? false,
    ignoredDifferences: ignoredDifferencesOf(application),
    keepsIgnored: has("RespectIgnoreDifferences=true"),
    argocd: {
      project: application.project,
      isAutomated: running !== undefined,
      prunesOnlyByHand: running !== undefined && !running.prune,
      // Several sources are never taken for empty, since one of them may hold only other Applications.
      refusesEmpty:
        running?.prune === true && !running.allowEmpty && application.sources.filter(givesObjects).length === 1,
      refusesForcedServerApply: isAtLeast(application.version, "3.5"),
      appliesOnlyChanged: has("ApplyOutOfSyncOnly=true"),
    },
    onRemoval: has("Delete=false") ? "kept" : fateOf(application),
  };
}
