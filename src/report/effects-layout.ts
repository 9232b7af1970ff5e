import type { Image } from "../kube/image.ts";
import { parseImage } from "../kube/image.ts";
import { groupBy } from "../kube/json.ts";
import { code, count, listed, sentences } from "../text/phrases.ts";
import type { Item } from "./blocks.ts";
import type { Effects, ImageChange, ReleaseSummary, Report, Restart, ReviewReport } from "./report.ts";
import { isAbout } from "./report.ts";
import { scopeLabel, scopeOfSummary } from "./sections.ts";

// One line for what the deploy does, for each group of releases that behave alike.

const MOST_LINES = 5;
const MOST_REASONS = 3;
const MOST_WORKLOADS = 6;

/** Only the part of the reference that changes. */
function imageText({ from, to, isMajor }: ImageChange): string {
  const [old, next] = [parseImage(from), parseImage(to)];
  const version = ({ tag, digest }: Image): string =>
    (old.tag === next.tag ? digest?.slice(0, 14) : tag) ?? tag ?? "latest";
  const [left, right] = old.repository === next.repository ? [version(old), version(next)] : [from, to];
  return `${code(left)} → ${code(right)}${isMajor ? ", a major version" : ""}`;
}

function reasonOf({ images, causes, hasVolume }: Restart): string {
  // A helper's image is named only where the application's stays.
  const running = images.filter(({ isInit }) => !isInit);
  const texts = (running.length > 0 ? running : images)
    .toSorted((a, b) => Number(b.isMajor) - Number(a.isMajor))
    .map(imageText);
  const why = texts.length > 0 ? `image ${listed(texts, 2)}` : listed(causes, 3);
  return hasVolume ? `${why}; has a volume` : why;
}

const isMajorJump = ({ images }: Restart): boolean => images.some(({ isMajor, isInit }) => isMajor && !isInit);
const weightOf = (restart: Restart): number =>
  4 * Number(isMajorJump(restart)) + 2 * Number(restart.hasVolume) + Number(restart.images.length > 0);

function restartSentence(verb: string, restarts: Restart[]): string | undefined {
  if (restarts.length === 0) return undefined;
  const gravest = restarts.toSorted((a, b) => weightOf(b) - weightOf(a));
  const groups = [...groupBy(gravest, reasonOf)];
  const parts = groups.slice(0, MOST_REASONS).map(
    ([reason, alike]) =>
      `${listed(
        alike.map(({ workload }) => code(workload)),
        MOST_WORKLOADS,
      )} (${reason})`,
  );
  const more = groups.slice(MOST_REASONS).flatMap(([, alike]) => alike).length;
  return `${verb} ${listed(more > 0 ? [...parts, `${more} more`] : parts)}.`;
}

const MOST_NAMED = 3;
/** New objects of these kinds run something, or decide who gets in. */
const MATTERS =
  /^(\w*NetworkPolicy|\w+WebhookConfiguration|Ingress|Gateway|\w+Route|Service|ClusterRoleBinding|Deployment|StatefulSet|DaemonSet|CronJob|PersistentVolumeClaim|PodDisruptionBudget|HorizontalPodAutoscaler)(\/|$)/;

function creationSentence(created: string[]): string | undefined {
  if (created.length === 0) return undefined;
  if (created.length <= MOST_NAMED) return `Creates ${listed(created.map(code))}.`;
  const named = created.filter((title) => MATTERS.test(title)).map(code);
  const all = count(created.length, "object");
  return named.length > 0 ? `Creates ${all}, among them ${listed(named, 7)}.` : `Creates ${all}.`;
}

function countSentence({ changed, deleted }: Effects): string | undefined {
  const counts = Object.entries({ changes: changed, deletes: deleted })
    .filter(([, objects]) => objects.length > 0)
    .map(([verb, objects]) => `${verb} ${objects.length}`);
  if (counts.length === 0) return undefined;
  const noun = [changed, deleted].findLast((objects) => objects.length > 0)?.length === 1 ? "object" : "objects";
  return `${counts.join(", ")} ${noun}.`.replace(/^./, (letter) => letter.toUpperCase());
}

/** Where part of a release went unjudged, that no change was seen does not mean that there is none. */
export function describeEffects(effects: Effects, isPartial = false): string {
  if (effects.fails) return "The deploy fails.";
  const counts = sentences(creationSentence(effects.created), countSentence(effects)) || undefined;
  const sure = restartSentence(
    "Restarts",
    effects.restarts.filter(({ certain }) => certain),
  );
  const possible = restartSentence(
    "May restart",
    effects.restarts.filter(({ certain, onEveryDeploy }) => !certain && !onEveryDeploy),
  );
  const hooks = effects.hooks.length > 0 && `Runs ${listed(effects.hooks.map(code), 2)}.`;
  const stops = effects.stopped.length > 0 && `Stops ${listed(effects.stopped.map(code), 3)}.`;
  const recreates = effects.recreated && `Deletes and creates ${listed(effects.recreated.map(code), 3)}.`;
  const nothingRestarts =
    counts &&
    !stops &&
    !recreates &&
    effects.restarts.length === 0 &&
    effects.changed.length > 0 &&
    "Restarts nothing.";
  const nothing = isPartial ? "No change is seen in what could be checked." : "Changes nothing.";
  return sentences(
    stops,
    recreates,
    sure,
    possible,
    nothingRestarts,
    counts ?? (possible ? "Changes nothing else." : nothing),
    hooks,
  );
}

type Predicted = ReleaseSummary & { effects: Effects; isPartial: boolean };

/** What a release does, less the names that follow from its own. */
function behaviourOf({ effects, isPartial }: Predicted): string {
  const kindOf = (title: string): string => title.replace(/\/.*/, "");
  const restarts = effects.restarts.map((restart) => ({ ...restart, workload: kindOf(restart.workload) }));
  return describeEffects(
    {
      ...effects,
      restarts,
      created: effects.created.map(kindOf),
      stopped: effects.stopped.map(kindOf),
      recreated: effects.recreated?.map(kindOf),
      hooks: effects.hooks.map(kindOf),
    },
    isPartial,
  );
}

function gravityOf({ effects: { fails, restarts, stopped, created, changed, deleted } }: Predicted): number {
  const restart = Math.max(0, ...restarts.map((it) => (it.certain ? 2 + weightOf(it) : 0)));
  return (
    100 * Number(fails) +
    4 * Math.sign(deleted.length + stopped.length) +
    restart +
    Math.sign(created.length + changed.length)
  );
}

/** What "each" leaves out, as long as it is short. */
function namesIn(group: Predicted[]): string | false {
  const names = new Set(
    group.flatMap(({ effects: { restarts, created } }) => [
      ...restarts.filter(({ certain }) => certain).map(({ workload }) => workload),
      ...created,
    ]),
  );
  return names.size > 0 && names.size <= MOST_WORKLOADS && `That is ${listed([...names].map(code), MOST_WORKLOADS)}.`;
}

function effectItem(group: [Predicted, ...Predicted[]], report: ReviewReport): Item {
  const texts = new Set(group.map(({ effects, isPartial }) => describeEffects(effects, isPartial)));
  const { effects, isPartial } = group[0];
  return {
    tone: effects.restarts.some((it) => it.hasVolume && isMajorJump(it)) ? "warning" : undefined,
    label: scopeLabel(group.map(scopeOfSummary), report),
    text:
      texts.size === 1
        ? describeEffects(effects, isPartial)
        : sentences(`Each: ${behaviourOf(group[0])}`, namesIn(group)),
  };
}

/** What may restart whatever the change is. */
export function standingRestartItems(report: ReviewReport): Item[] {
  const all = report.releases.flatMap((release) => {
    const text = restartSentence("May restart", release.effects?.restarts.filter((it) => it.onEveryDeploy) ?? []);
    return text ? { text, scope: scopeOfSummary(release) } : [];
  });
  return [...groupBy(all, ({ text }) => text)].map(([text, group]) => ({
    label: scopeLabel(
      group.map(({ scope }) => scope),
      report,
    ),
    text,
  }));
}

/** A last revision that failed or is pending, whatever the change does. */
export function unfinishedItems(report: Report): Item[] {
  return report.releases.flatMap((release): Item[] => {
    const { unfinished, revision } = release.stored;
    if (!unfinished) return [];
    const state = unfinished.status === "failed" ? "failed" : `is ${code(unfinished.status)}`;
    const hasEarlier = revision !== undefined && revision !== unfinished.revision;
    const text = sentences(
      `The last revision, ${unfinished.revision}, ${state}.`,
      hasEarlier && `An upgrade starts from revision ${revision}, and the cluster may hold parts of both.`,
    );
    return [{ tone: "warning", label: scopeLabel([scopeOfSummary(release)], report), text }];
  });
}

export function effectItems(report: ReviewReport): { top: Item[]; folded: Item[] } {
  const { top, folded } = deployItems(report);
  return { top: [...top, ...unfinishedItems(report)], folded };
}

function deployItems(report: ReviewReport): { top: Item[]; folded: Item[] } {
  const gaps = report.notChecked.filter(({ rulesOutSuccess }) => rulesOutSuccess);
  const predicted = report.releases.flatMap(({ effects, ...release }): Predicted[] =>
    effects ? [{ ...release, effects, isPartial: gaps.some((gap) => isAbout(gap, release)) }] : [],
  );
  const groups = [...groupBy(predicted, behaviourOf).values()].sort(([a], [b]) => gravityOf(b) - gravityOf(a));
  const items = groups.map((group) => effectItem(group, report));
  if (items.length <= MOST_LINES) return { top: items, folded: [] };
  const rest = groups.slice(MOST_LINES - 1).flat();
  const restarts = rest.flatMap(({ effects }) => effects.restarts.filter(({ certain }) => certain));
  const deleted = rest.flatMap(({ effects }) => effects.deleted);
  const text = `Restart ${count(restarts.length, "workload")}, and delete ${count(deleted.length, "object")}.`;
  const summary = { label: count(rest.length, "more release"), text };
  return { top: [...items.slice(0, MOST_LINES - 1), summary], folded: items.slice(MOST_LINES - 1) };
}
