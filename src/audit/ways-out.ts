import { groupBy } from "../kube/json.ts";
import { isBuiltIn } from "../kube/object.ts";
import { formatPath } from "../kube/path.ts";
import type { WriterKind } from "../model/field-managers.ts";
import type { Cause, WayOut } from "../report/report.ts";
import { sourceOfLost, valuesNamed } from "../rules/model/lost-values.ts";
import { code, listed, sentences } from "../text/phrases.ts";
import { deleteCommand, deployCommand, reapplyCommand, removeCommand, type Target } from "./commands.ts";
import type { AccidentalSource, Drift } from "./drift.ts";

/** A difference, with where the chart states it. */
export interface LocatedDrift extends Drift {
  /** Such as "`image.tag` in `prod.yaml`", or the template. */
  place: string;
  /** The users whom the audit log shows behind the write. */
  users?: string[];
}

export type Ways = Omit<Cause, "id" | "findings">;

const WRITER_KINDS: Record<WriterKind, string> = {
  person: "a person's tool",
  deployer: "a deployer",
  controller: "a controller",
  unknown: "not a known writer",
};

const SOURCES: Record<AccidentalSource, { looksLike: string; why: string; prevention?: string }> = {
  autoscaler: {
    looksLike: "an autoscaler setting the replicas",
    why: "The autoscaler would only set it again.",
    prevention: "Leave `replicas` out of the chart while the autoscaler is on.",
  },
  webhook: {
    looksLike: "something that an admission webhook injected, which is often recorded under the applier's name or none",
    why: "A webhook would only inject it again.",
    prevention: "Opt the workload out of the webhook, or list the field under `ignore`.",
  },
  scheduler: { looksLike: "a scheduling default", why: "The cluster would only set it again." },
  expansion: {
    looksLike: "a volume claim that was expanded",
    why: "A claim cannot shrink.",
    prevention: "Grow claims through the chart.",
  },
  undersized: { looksLike: "a claim that is smaller than declared", why: "The chart's size was never reached." },
};

const NEXT_DEPLOY: Record<Drift["nextDeploy"], string> = {
  reconciles: "brings the cluster in line with the chart.",
  keeps: "leaves it as it is.",
  fails: "fails on it.",
};

export function authorOf([drift, ...others]: LocatedDrift[]): string | undefined {
  if (drift?.lost) return `Helm. ${sourceOfLost(drift.lost)}`;
  if (!drift || (drift.cause === "commit" && !drift.source)) return undefined;
  const { writer, writerKind, source } = drift;
  const users = [drift, ...others].flatMap((it) => it.users ?? []);
  const time = [drift, ...others]
    .flatMap((it) => it.writer?.time ?? [])
    .sort()
    .at(-1);
  return sentences(
    writer
      ? `${code(writer.name)} (${WRITER_KINDS[writerKind]})${time ? `, last at ${code(time)}` : ""}.`
      : "Unknown: managedFields name nobody.",
    users.length > 0 && `The audit log names ${listed(users.map(code))}.`,
    source && `Inferred: it looks like ${SOURCES[source].looksLike}.`,
  );
}

/** What must be done by hand for the chart to win, since no deploy does it. */
export function handCommands(drifts: Drift[], target: Target): string[] {
  const kept = drifts.filter(({ nextDeploy }) => nextDeploy === "keeps");
  const isSurplus = (drift: Drift): boolean => drift.class === "cluster-only" || drift.class === "pending-deletion";
  const removals = [...groupBy(kept.filter(isSurplus), ({ object }) => object.id).values()].flatMap((group) => {
    const [{ object }] = group;
    const paths = group.map(({ path }) => path);
    return paths.some((path) => path.length === 0)
      ? deleteCommand(target, object)
      : removeCommand(target, object, paths);
  });
  return [
    ...removals,
    ...(kept.some((drift) => !isSurplus(drift) && !isBuiltIn(drift.object)) ? reapplyCommand(target) : []),
  ];
}

export const needsForce = (drift: Drift): boolean => drift.isConflict === true;

function chartWins(drifts: [Drift, ...Drift[]], target: Target): WayOut {
  const [first] = drifts;
  if (first.nextDeploy === "reconciles")
    return { text: "The next deploy does it.", commands: deployCommand(target, false) };
  if (needsForce(first)) return { text: "Deploy with `--force-conflicts`.", commands: deployCommand(target, true) };
  if (first.nextDeploy === "fails")
    return {
      text: "Only by replacing the object; `chart-drift check --all` says why the upgrade fails.",
      commands: [],
    };
  const commands = handCommands(drifts, target);
  return { text: commands.length > 0 ? "Run the command below." : "Edit the object by hand.", commands };
}

export function clusterEdit({ class: kind, cause, source, place, path, writerKind, lost }: LocatedDrift): string {
  if (lost) return `Put the deployed ${valuesNamed(lost.paths)} in a values file.`;
  if (source === "autoscaler" && kind === "differs")
    return `Drop \`spec.replicas\` from ${place}, so that the autoscaler owns it.`;
  if (writerKind === "controller") {
    return kind === "cluster-only"
      ? "Nothing to do: its controller owns it."
      : `Drop ${code(formatPath(path))} from ${place}, so that its controller owns it.`;
  }
  if (cause === "commit" && !source) return `Revert the undeployed change to ${place}.`;
  if (kind === "chart-only") return `Remove it from ${place}.`;
  return kind === "differs" ? `Set the live value in ${place}.` : `Add it to ${place}.`;
}

function recommend({
  cause,
  source,
  writerKind,
  nextDeploy,
  lost,
}: Drift): Pick<Cause, "recommended" | "why" | "prevention"> {
  if (lost) {
    const why = "Someone deployed it on purpose; ask whether it is still needed before a deploy drops it.";
    return { recommended: "cluster", why, prevention: "Follow each `--set` or rollback by hand with a commit." };
  }
  if (source) {
    const { why, prevention } = SOURCES[source];
    return { recommended: source === "undersized" && nextDeploy !== "fails" ? "chart" : "cluster", why, prevention };
  }
  if (cause === "commit")
    return { recommended: "chart", why: "It was reviewed and merged.", prevention: "Deploy on every merge." };
  if (writerKind === "controller") return { recommended: "cluster", why: "Its controller would only write it again." };
  const prevention =
    writerKind === "deployer"
      ? "Let only one tool deploy this object."
      : "Make changes through the chart, and keep write access to the namespace for emergencies.";
  return {
    recommended: "chart",
    why: "The chart is what was reviewed; ask first whether the edit was a fix that is still needed.",
    prevention,
  };
}

export function waysOut(drifts: [LocatedDrift, ...LocatedDrift[]], target: Target): Ways {
  const [first] = drifts;
  const deletes =
    first.nextDeploy === "reconciles" && (first.class === "pending-deletion" || first.class === "cluster-only");
  const edits = [...new Set(drifts.map(clusterEdit))];
  return {
    author: authorOf(drifts),
    byController: first.writerKind === "controller",
    nextDeploy: deletes ? "deletes it." : NEXT_DEPLOY[first.nextDeploy],
    chartWins: chartWins(drifts, target),
    clusterWins: { text: sentences(...edits.slice(0, 3), edits.length > 3 && "And so on for the rest."), commands: [] },
    ...recommend(first),
  };
}

/** What is kept goes into the chart before any deploy can undo it. */
export function planFor(keep: LocatedDrift[], revert: LocatedDrift[], undecided: Drift[], target: Target): WayOut[] {
  const byHand = handCommands(revert, target);
  const isForced = revert.some(needsForce);
  const sweptAlong = undecided.filter(
    (drift) => (drift.cause === "cluster" || drift.lost) && (drift.nextDeploy === "reconciles" || needsForce(drift)),
  );
  const deploys =
    keep.some(({ writerKind, class: kind }) => writerKind !== "controller" || kind !== "cluster-only") ||
    revert.some(({ nextDeploy }) => nextDeploy !== "keeps");
  const name = code(target.release.id.name);
  const subjectOf = ({ object, path }: Drift): string =>
    code(`${object.kind}/${object.name} ${formatPath(path)}`.trim());
  const steps: (WayOut | false)[] = [
    ...keep.map((drift) => ({ text: `Keep ${subjectOf(drift)}. ${clusterEdit(drift)}`, commands: [] })),
    keep.length > 0 && deploys && { text: `Merge those edits before anyone deploys ${name}.`, commands: [] },
    ...revert
      .filter((drift) => drift.nextDeploy === "fails" && !drift.isConflict)
      .map((drift) => ({
        text: `Replace the object behind ${subjectOf(drift)}: no upgrade can revert it.`,
        commands: [],
      })),
    deploys && {
      text: sentences(
        `Deploy ${name}${isForced ? " with `--force-conflicts`" : ""}.`,
        sweptAlong.length > 0 &&
          `That also overwrites, or fails on, ${listed(sweptAlong.map(subjectOf))}; decide on those first.`,
      ),
      commands: deployCommand(target, isForced),
    },
    byHand.length > 0 && { text: "Revert what no deploy touches.", commands: byHand },
  ];
  return steps.filter((step) => step !== false);
}
