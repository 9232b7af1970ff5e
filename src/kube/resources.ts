// What a pod asks for, as limit ranges and quotas count it.

import { Hidden } from "./hidden.ts";
import type { JsonMap, Maybe } from "./json.ts";
import { leavesOf, mapAt } from "./json.ts";
import { formatQuantity, parseQuantity } from "./quantity.ts";
import type { Container, Pod } from "./workload.ts";

export type Bound = "requests" | "limits";

/** In billionths, by the resource's name. */
export type Amounts = Map<string, bigint>;

export interface Sized {
  container: Container;
  requests: Amounts;
  limits: Amounts;
}

export function amountsIn(quantities: Maybe): Amounts {
  const entries = Object.entries(mapAt(quantities)).flatMap(([name, value]) => {
    const quantity = parseQuantity(value);
    return quantity ? [[name, quantity.nanos] as const] : [];
  });
  return new Map(entries);
}

/** The later ones win. */
const layered = (...layers: Maybe[]): Amounts => new Map(layers.flatMap((layer) => [...amountsIn(layer)]));

/** The containers with the namespace's defaults. Undefined where an amount is not known. */
export function sizedContainers(pod: Pod, rangeItems: JsonMap[]): Sized[] | undefined {
  const stated = pod.containers.flatMap(({ spec }) => [...leavesOf(spec.resources)]);
  if (pod.spec.resources || stated.some((leaf) => leaf instanceof Hidden)) return undefined;
  const items = rangeItems.filter(({ type }) => type === "Container").toReversed();
  const defaultLimits = items.flatMap((item) => [item.max, item.default]);
  const defaultRequests = items.flatMap((item) => [item.min, item.max, item.default, item.defaultRequest]);
  return pod.containers.map((container) => {
    const { requests, limits } = mapAt(container.spec, "resources");
    return {
      container,
      requests: layered(...defaultRequests, limits, requests),
      limits: layered(...defaultLimits, limits),
    };
  });
}

/** Init containers run one at a time, beside the sidecars that started ahead of them. */
export function podTotal(containers: Sized[], bound: Bound, resource: string): bigint {
  let running = 0n;
  let peak = 0n;
  for (const sized of containers) {
    const amount = sized[bound].get(resource) ?? 0n;
    const { isInit, spec } = sized.container;
    if (running + amount > peak) peak = running + amount;
    if (!isInit || spec.restartPolicy === "Always") running += amount;
  }
  return peak;
}

export function formatAmount(nanos: bigint, resource: string): string {
  return formatQuantity({ nanos, format: /memory|storage|hugepages/.test(resource) ? "binary" : "decimal" });
}
