import type { JsonMap } from "../../kube/json.ts";
import { at, mapsAt } from "../../kube/json.ts";
import type { Amounts, Bound, Sized } from "../../kube/resources.ts";
import { amountsIn, formatAmount, podTotal } from "../../kube/resources.ts";
import { code } from "../../text/phrases.ts";
import { ownWorkloads } from "../model/graph.ts";
import type { Scenario } from "../model/scenario.ts";
import { named } from "../model/wording.ts";
import type { Results } from "../rule.ts";
import { policiesIn, refusedPods, sizesOf } from "./surroundings.ts";

type Breach = [resource: string, fault: string];

function* breachesOf(item: JsonMap, { requests, limits }: Pick<Sized, Bound>): Generator<Breach> {
  for (const [resource, least] of amountsIn(item.min)) {
    const request = requests.get(resource) ?? 0n;
    if (request < least)
      yield [resource, `must request at least ${formatAmount(least, resource)} of ${code(resource)}`];
  }
  for (const [resource, most] of amountsIn(item.max)) {
    const limit = limits.get(resource);
    if (limit === undefined || limit > most || (requests.get(resource) ?? 0n) > most) {
      yield [resource, `must have a ${code(resource)} limit of at most ${formatAmount(most, resource)}`];
    }
  }
  for (const [resource, ratio] of amountsIn(item.maxLimitRequestRatio)) {
    const limit = limits.get(resource);
    if (!limit || limit * 10n ** 9n > ratio * (requests.get(resource) ?? 0n)) {
      yield [resource, `must have a ${code(resource)} limit of at most ${Number(ratio) / 1e9} times its request`];
    }
  }
}

/** A default limit below the stated request makes the pod invalid. */
function* belowRequest(item: JsonMap, { container, requests, limits }: Sized): Generator<Breach> {
  for (const [resource, limit] of limits) {
    const isDefault = at(container.spec, "resources", "limits", resource) === undefined;
    const isFromHere = (at(item, "default", resource) ?? at(item, "max", resource)) !== undefined;
    if (isDefault && isFromHere && (requests.get(resource) ?? 0n) > limit) {
      yield [
        resource,
        `gets a ${code(resource)} limit of ${formatAmount(limit, resource)}, which is below its request`,
      ];
    }
  }
}

function wholePod(containers: Sized[]): Pick<Sized, Bound> {
  const totals = (bound: Bound): Amounts => {
    const resources = containers.flatMap((sized) => [...sized[bound].keys()]);
    return new Map(resources.map((resource) => [resource, podTotal(containers, bound, resource)]));
  };
  return { requests: totals("requests"), limits: totals("limits") };
}

function breachesBy(item: JsonMap, containers: Sized[]): Breach[] {
  const of = (place: string, breaches: Breach[]): Breach[] =>
    breaches.map(([resource, fault]) => [resource, `${place} ${fault}`]);
  if (item.type === "Pod") return of("the pod", [...breachesOf(item, wholePod(containers))]);
  if (item.type !== "Container") return [];
  return containers.flatMap((sized) =>
    of(`container ${code(sized.container.name)}`, [...breachesOf(item, sized), ...belowRequest(item, sized)]),
  );
}

export function* refusedByRanges(scenario: Scenario): Results {
  for (const { workload } of ownWorkloads(scenario)) {
    for (const range of policiesIn(scenario, "LimitRange", workload.namespace)) {
      const containers = sizesOf(scenario, workload) ?? [];
      const items = containers.length > 0 ? mapsAt(range.body, "spec", "limits") : [];
      for (const [key, fault] of items.flatMap((item) => breachesBy(item, containers))) {
        const remedy = "Set `resources` within the range, or widen it.";
        yield refusedPods(scenario, workload, {
          kind: "limit-range",
          key,
          cause: `by ${named(range)}, ${fault}`,
          remedy,
        });
      }
    }
  }
}
