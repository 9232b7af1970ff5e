import { surelyDiffer } from "../kube/difference.ts";
import { numberAt } from "../kube/json.ts";
import type { KubeObject } from "../kube/object.ts";
import { type Container, containerOf, podOf } from "../kube/workload.ts";
import { code, duration, listed } from "../text/phrases.ts";
import { DEFAULT_PROGRESS_DEADLINE, PROBE_DEFAULTS } from "../upgrade/defaults.ts";
import type { Scenario } from "./model/scenario.ts";
import { containersAfter, ownObjects } from "./model/scenario.ts";
import { isHiddenValueEdited, shadowsIn } from "./model/shadows.ts";
import { named, whereIn } from "./model/wording.ts";
import type { Results, Rule } from "./rule.ts";

const DEADLINE = ["spec", "progressDeadlineSeconds"];
const SLOW_TO_SHOW = 30 * 60;

interface Allowance {
  seconds: number;
  arithmetic: string;
}

function containerAllowance({ spec }: Container): Allowance | undefined {
  if (!spec.startupProbe) return undefined;
  const delay = numberAt(spec, "startupProbe", "initialDelaySeconds") ?? 0;
  const period = numberAt(spec, "startupProbe", "periodSeconds") || PROBE_DEFAULTS.periodSeconds;
  const failures = numberAt(spec, "startupProbe", "failureThreshold") || PROBE_DEFAULTS.failureThreshold;
  return { seconds: delay + failures * period, arithmetic: `${delay ? `${delay} s + ` : ""}${failures} × ${period} s` };
}

/** Native sidecars start in turn; then the containers start together, and the slowest counts. */
function podAllowance(workload: KubeObject | undefined): Allowance {
  const allowances = (isInit: boolean): Allowance[] =>
    podOf(workload)?.containers.flatMap(
      (container) => (container.isInit === isInit && containerAllowance(container)) || [],
    ) ?? [];
  const steps = [
    ...allowances(true),
    ...allowances(false)
      .sort((a, b) => b.seconds - a.seconds)
      .slice(0, 1),
  ];
  return {
    seconds: steps.reduce((sum, step) => sum + step.seconds, 0),
    arithmetic: steps.map((step) => step.arithmetic).join(" + "),
  };
}

const deadlineOf = (workload: KubeObject): number => numberAt(workload.body, ...DEADLINE) ?? DEFAULT_PROGRESS_DEADLINE;

function* againstDeadline(scenario: Scenario, workload: KubeObject): Results {
  const before = scenario.before.get(workload.id);
  const [allowance, oldAllowance] = [podAllowance(workload), podAllowance(before).seconds];
  const [deadline, oldDeadline] = [deadlineOf(workload), deadlineOf(before ?? workload)];
  const place = { object: workload, path: DEADLINE };
  if (allowance.seconds >= deadline) {
    const isUnset =
      numberAt(scenario.rendered.get(workload.id)?.body, ...DEADLINE) === undefined &&
      deadline === DEFAULT_PROGRESS_DEADLINE;
    const was = oldAllowance > 0 && oldAllowance !== allowance.seconds ? `; was ${duration(oldAllowance)}` : "";
    const setting = `\`progressDeadlineSeconds\` is ${isUnset ? "unset" : deadline}${oldDeadline === deadline ? "" : `; was ${duration(oldDeadline)}`}`;
    yield {
      ...place,
      severity: "error",
      statement: [allowance.arithmetic, oldAllowance, deadline, oldDeadline, isUnset],
      message: `${named(workload)} may take ${duration(allowance.seconds)} to start (${allowance.arithmetic}${was}), but the rollout is declared failed after ${duration(deadline)} (${setting}).`,
      remedy: `Raise the deadline above ${allowance.seconds}, or shorten the startup probe.`,
      measure: allowance.seconds / deadline,
    };
  } else if (deadline >= 2 * oldDeadline && deadline > SLOW_TO_SHOW) {
    const startup =
      allowance.seconds > 0 ? ` Startup may take ${duration(allowance.seconds)} (${allowance.arithmetic}).` : "";
    yield {
      ...place,
      severity: "warning",
      statement: [allowance.arithmetic, deadline, oldDeadline],
      message: `A broken rollout of ${named(workload)} takes ${duration(deadline)} to be declared failed (was ${duration(oldDeadline)}).${startup}`,
      remedy: "Watch for crash loops some other way, and check the deploy job's own timeout.",
      measure: deadline,
    };
  }
}

function* halfChanges(scenario: Scenario): Results {
  for (const running of containersAfter(scenario)) {
    const { workload, container } = running;
    const old = containerOf(scenario.before.get(workload.id), container.name);
    const moves = (name: string): boolean => surelyDiffer(old?.spec[name], container.spec[name]);
    const probe = old && ["startupProbe", "readinessProbe", "livenessProbe"].find(moves);
    if (!probe) continue;
    const stuck = [...shadowsIn(running)].filter(
      (shadow) => shadow.isInline && shadow.verdict !== "same" && isHiddenValueEdited(scenario, running, shadow),
    );
    if (stuck.length === 0) continue;
    const [was, now] = [old, container].map((side) => containerAllowance(side)?.seconds ?? 0);
    const startup =
      now && now !== was ? ` (startup may take ${duration(now)}${was ? `, was ${duration(was)}` : ""})` : "";
    const names = listed(stuck.map(({ name }) => code(name)));
    yield {
      object: workload,
      path: [...container.path, probe],
      key: stuck[0]?.name,
      statement: ["half", was, now],
      severity: "error",
      message: `Only half of this change takes effect in ${whereIn(running)}: the new ${code(probe)} lands${startup}, while the new ${names} stays hidden under an inline entry.`,
      remedy: "Remove the inline entry with this change, or hold the probe back until it is gone.",
      fingerprint: `${names} ${now}`,
    };
  }
}

export const probeDeadline: Rule = {
  name: "probe-deadline",
  finds:
    "The startup allowance against `progressDeadlineSeconds`, and a probe that moves together with a shadowed setting.",
  severity:
    "Error if the allowance reaches the deadline, or the setting is shadowed. Warning if a failed rollout now takes twice as long, and over 30 minutes, to show.",
  example: "`failureThreshold` goes to 1080 at 10 s, and the deadline stays at its default of 600 s.",
  remedy: "Raise the deadline above the allowance, or shorten the probe.",
  *check(scenario) {
    for (const workload of ownObjects(scenario)) {
      if (workload.shape.field("spec").name === "DeploymentSpec") yield* againstDeadline(scenario, workload);
    }
    yield* halfChanges(scenario);
  },
};
