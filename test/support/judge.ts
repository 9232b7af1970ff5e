// Runs the rules on objects, without Helm or git.
import { RULE_NAMES, repositoryConfigSchema } from "../../src/config/repository.ts";
import { ARGO_CD } from "../../src/model/deployers/argocd.ts";
import { PLAIN_UPGRADE } from "../../src/model/options.ts";
import { newRelease } from "../../src/model/release.ts";
import { judgeChange } from "../../src/pipeline/findings.ts";
import { Upgrades } from "../../src/pipeline/upgrades.ts";
import { schemaRefusals } from "../../src/upgrade/custom-schema.ts";
import { read } from "./objects.ts";

function apart(all) {
  return { objects: all.filter((it) => !ARGO_CD.isHook(it)), hooks: all.filter(ARGO_CD.isHook) };
}

const settled = (objects) => ({ ...apart(read(objects, "repository")), uncertain: new Set() });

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
    stored: apart(read(stored)),
    live: live && { objects: read(live), absent: "all" },
    caveats: [],
  };
  const config = repositoryConfigSchema.parse({ intent, releases: [{ chart: "chart", env: contract }] });
  const policy = { intent: config.intent, contract: config.releases[0].env };
  const { deployer = "helm", environment = "prod", kubeVersion, options } = release;
  const subject = newRelease({
    id: { name: "web", namespace: "shop", environment },
    source: {
      definition: { describedIn: "flags", lineage: [] },
      chart: { kind: "folder", path: "chart" },
      target: { kubeVersion, apiVersions: [] },
      options: { ...PLAIN_UPGRADE, ...options },
    },
    policy: { deployer, apply },
  });
  const [old, next] = [settled(base), settled(head)];
  const renders = [...old.objects, ...next.objects];
  const upgrades = new Upgrades({ release: subject, state, renders, checkSchema: schemaRefusals });
  const { judged, unchecked } = judgeChange({
    release: subject,
    head: upgrades.to(next, policy, upgrades.to(old, policy)),
  });
  const findingsOf = (rule) => {
    if (!RULE_NAMES.includes(rule)) throw new Error(`there is no rule ${rule}`);
    return judged.map(({ finding }) => finding).filter((it) => it.rule === rule);
  };
  return {
    unchecked,
    /** Every introduced warning and error, such as `error env-shadow`. */
    loud: judged
      .filter(({ finding }) => finding.origin === "introduced" && finding.severity !== "notice")
      .map(({ finding }) => `${finding.severity} ${finding.rule}`),
    /** Such as `introduced error MODE`, for one rule. */
    of: (rule) =>
      findingsOf(rule).map(({ origin, severity, key, object }) =>
        [origin, severity, key ?? object?.name].filter(Boolean).join(" "),
      ),
    messages: (rule) =>
      findingsOf(rule)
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
