// Runs the rules on objects, without Helm or git.
import { repositoryConfigSchema } from "../../src/config/repository.ts";
import { judgeChange } from "../../src/review/findings.ts";
import { Upgrades } from "../../src/review/scenarios.ts";
import { read } from "./objects.ts";

const RELEASE = { name: "web", namespace: "shop", environment: "prod", deployer: "helm" };
const settled = (objects) => ({ objects: read(objects, "repository"), hooks: [], uncertain: new Set() });

export function judge({
  base,
  head = base,
  stored = base,
  live,
  apply = "client",
  release = {},
  intent = [],
  contract,
}) {
  const state = {
    source: "file",
    stored: { objects: read(stored), hooks: [] },
    live: live && { objects: read(live), absent: "all" },
    caveats: [],
  };
  const config = repositoryConfigSchema.parse({ intent, releases: [{ chart: "chart", env: contract }] });
  const policy = { intent: config.intent, contract: config.releases[0].env };
  const subject = { ...RELEASE, apply, ...release };
  const [old, next] = [settled(base), settled(head)];
  const upgrades = new Upgrades(subject, state, state.stored, [...old.objects, ...next.objects]);
  const { judged, unchecked } = judgeChange({
    release: subject,
    head: upgrades.to(next, policy, upgrades.to(old, policy)),
  });
  const findings = judged.map(({ finding }) => finding);
  return {
    unchecked,
    /** Such as `introduced error MODE`, for one rule. */
    of: (rule) =>
      findings
        .filter((it) => it.rule === rule)
        .map(({ origin, severity, key, object }) => [origin, severity, key ?? object?.name].filter(Boolean).join(" ")),
    messages: (rule) =>
      findings
        .filter((it) => it.rule === rule)
        .map(({ message }) => message)
        .join("\n"),
  };
}

/** The object as the cluster has it, with `manager` holding the field at `path`. */
export function written(object, manager, path, more = {}) {
  const fieldsV1 = path.reduceRight(
    (inner, step) => ({ [typeof step === "string" ? `f:${step}` : `k:${JSON.stringify(step)}`]: inner }),
    {},
  );
  return {
    ...object,
    metadata: {
      ...object.metadata,
      managedFields: [{ manager, operation: "Update", time: "2026-01-02T03:04:05Z", fieldsV1, ...more }],
    },
  };
}

export const APP = ["spec", "template", "spec", "containers", { name: "app" }];
