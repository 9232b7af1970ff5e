import type { Risk } from "../config/risk.ts";
import { NO_EARLIER_RELEASE } from "../model/unchecked.ts";
import { count } from "../text/phrases.ts";
import type { Tone } from "./blocks.ts";
import type { AtDeploy, Finding, ReviewReport } from "./report.ts";
import { conclude, isAbout, isIncomplete } from "./report.ts";
import { rowsOf } from "./rows.ts";

export interface Verdict {
  text: string;
  tone: Tone;
}

export const isOpen = ({ origin, acknowledged }: Finding): boolean => origin === "introduced" && !acknowledged;

/** What the next deploy runs into, whoever caused it. A deploy that fails gets to nothing else. */
export function troublesOf({ findings, releases }: ReviewReport): Finding[] {
  const failing = releases.filter(({ effects }) => effects?.fails);
  return findings.filter(
    (it) =>
      it.atDeploy !== undefined &&
      it.origin !== "resolved" &&
      (it.atDeploy === "fails" || !failing.some((release) => isAbout(it, release))),
  );
}

const TROUBLES: Record<AtDeploy, string> = {
  fails: "the next deploy fails",
  stalls: "the next deploy will not come up",
  "undoes-edit": "the next deploy undoes a hand edit",
};

function tallyOf(report: ReviewReport): string {
  const rowsWhere = (test: (finding: Finding) => boolean): number => rowsOf(report.findings.filter(test)).length;
  const counts = (["error", "warning", "notice"] as const).flatMap((severity) => {
    const amount = rowsWhere((it) => isOpen(it) && it.severity === severity);
    return amount > 0 ? count(amount, severity) : [];
  });
  const accepted =
    rowsWhere(({ acknowledged }) => acknowledged !== undefined) +
    report.errors.filter(({ acknowledged }) => acknowledged).length;
  const pending = rowsWhere(({ origin, severity }) => origin === "existing" && severity === "error");
  return [
    ...counts,
    accepted > 0 && `${accepted} accepted`,
    pending > 0 && `${count(pending, "error")} already pending`,
  ]
    .filter(Boolean)
    .join(", ");
}

/** What observe mode has let through. */
function observedLead(report: ReviewReport): Verdict | undefined {
  const enforced = report.mode === "observe" ? conclude(report) : undefined;
  if (enforced === "failure") return { text: "Observe mode, or this would be blocked", tone: "warning" };
  if (enforced === "action_required")
    return { text: "Observe mode, or this would wait for a maintainer", tone: "waiting" };
  return undefined;
}

function isFirstInstall({ releases, notChecked }: ReviewReport): boolean {
  const installs = notChecked.filter(({ what }) => what === NO_EARLIER_RELEASE);
  return installs.length > 0 && installs.length === releases.length;
}

function leadOf(report: ReviewReport): Verdict {
  if (report.errors.some(({ acknowledged }) => !acknowledged))
    return { text: "Could not check everything", tone: "error" };
  if (report.conclusion === "failure") return { text: "Blocked", tone: "error" };
  if (report.conclusion === "action_required") return { text: "Waiting for a maintainer", tone: "waiting" };

  const troubles = troublesOf(report);
  const trouble = Object.entries(TROUBLES).find(([kind]) => troubles.some(({ atDeploy }) => atDeploy === kind));
  if (trouble) return { text: `This change is not blocked, but ${trouble[1]}`, tone: "warning" };

  const hasWarnings = report.findings.some((it) => isOpen(it) && it.severity === "warning");
  const tone = hasWarnings ? "warning" : "waiting";
  if (isIncomplete(report)) return { text: "Nothing blocks, but not everything was checked", tone };
  if (isFirstInstall(report)) return { text: "Nothing blocks this first install", tone };
  if (report.conclusion === "neutral") return { text: "Nothing blocks, but no release was consulted", tone };
  if (report.releases.length === 0 && !tallyOf(report)) {
    if (report.policyChanges) return { text: "No release is touched, but the policy changes", tone: "notice" };
    return { text: "No release is touched", tone: "good" };
  }
  const isPending = report.findings.some(({ origin, severity }) => origin === "existing" && severity === "error");
  const isUnfinished = report.releases.some(({ stored }) => stored.unfinished);
  return { text: "Nothing blocks", tone: hasWarnings || isPending || isUnfinished ? "warning" : "good" };
}

const BUMPS: Partial<Record<Risk, string>> = {
  none: "only version labels change",
  routine: "a routine bump",
  review: "a bump to review",
};

export function verdictOf(report: ReviewReport): Verdict {
  const { text, tone } = observedLead(report) ?? leadOf(report);
  const tally = tallyOf(report);
  const ofBump = report.releases.some(({ bump }) => bump) && BUMPS[report.risk];
  return { text: [tally ? `${text}: ${tally}` : text, ofBump].filter(Boolean).join(" · "), tone };
}
