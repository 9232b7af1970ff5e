import { matchesAny } from "../config/glob.ts";
import type { EnvContract } from "../config/repository.ts";
import { groupOfRelease } from "../model/release.ts";
import { nearestName } from "../text/nearest.ts";
import { code, sentences } from "../text/phrases.ts";
import type { RunningContainer, Scenario } from "./model/scenario.ts";
import { containersAfter } from "./model/scenario.ts";
import { named, whereIn } from "./model/wording.ts";
import type { Observation, Results, Rule } from "./rule.ts";

function* judge(
  { release }: Scenario,
  contract: EnvContract,
  running: RunningContainer,
  isApplication: boolean,
): Results {
  const { workload, container, environment } = running;
  const breach = (
    kind: "forbidden" | "unknown" | "missing",
    name: string,
    message: string,
    remedy: string,
  ): Observation => ({
    statement: [kind],
    object: workload,
    path: [...container.path, "env", { name }],
    key: name,
    severity: "error",
    message,
    remedy,
  });
  const known = [...contract.allowed, ...contract.required];
  for (const [name, layers] of environment.variables) {
    const source = layers.at(-1)?.source;
    const subject = `${code(name)}${source ? ` from ${named(source)}` : ""} in ${whereIn(running)}`;
    const ban = contract.forbidden.find(
      ({ names, environments }) =>
        matchesAny(names, name) && matchesAny(environments, release.id.environment ?? "", groupOfRelease(release)),
    );
    if (ban) {
      yield breach(
        "forbidden",
        name,
        sentences(`${subject} is forbidden in this environment.`, ban.reason && `Reason: ${code(ban.reason)}`),
        "Remove it here.",
      );
    } else if (contract.prefixes.some((prefix) => name.startsWith(prefix)) && !matchesAny(known, name)) {
      const near = nearestName(name, known);
      yield breach(
        "unknown",
        name,
        `${subject} is not a variable that the application accepts.`,
        near ? `Did you mean ${code(near)}?` : "Remove it, or add it to the contract.",
      );
    }
  }
  for (const name of isApplication
    ? contract.required.filter((required) => !environment.variables.has(required))
    : []) {
    if (environment.unreadSources.length > 0)
      yield { what: `whether ${code(name)} is set`, reason: "a source's keys are not known" };
    else yield breach("missing", name, `${code(name)} is required, but not set in ${whereIn(running)}.`, "Set it.");
  }
}

export const envContract: Rule = {
  name: "env-contract",
  finds: "An unknown prefixed variable, a missing required one, or one that is forbidden in this environment.",
  severity: "Error.",
  example: "`SHOP_TIMEOUT_SECS` is set, and the application's schema knows only `SHOP_TIMEOUT_SECONDS`.",
  remedy: "Correct the name, or update the contract.",
  *check(scenario) {
    const { contract } = scenario;
    if (!contract) return;
    const { containers: chosen, prefixes, required } = contract;
    const containers = containersAfter(scenario).filter(
      ({ container }) => !chosen || matchesAny(chosen, container.name),
    );
    const main = containers.filter(({ container }) => !container.isInit);
    // Unless the contract names containers, sidecars are told from the application by having none of its variables.
    const isOwn = (name: string): boolean =>
      required.includes(name) || prefixes.some((prefix) => name.startsWith(prefix));
    const recognised = main.filter(({ environment }) => [...environment.variables.keys()].some(isOwn));
    const application = chosen ? containers : recognised.length > 0 ? recognised : main;
    for (const running of containers) yield* judge(scenario, contract, running, application.includes(running));
  },
};
