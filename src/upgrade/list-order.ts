/**
 * Orders a merged list as a client-side patch does: the chart's items in the chart's order, and each item that only the
 * cluster has ahead of the first chart item that used to follow it.
 */
export function interleave<Item>(
  items: Item[],
  keyOf: (item: Item) => string,
  chart: string[],
  live: string[],
): Item[] {
  const positions = (keys: string[]): Map<string, number> =>
    new Map(keys.map((key, index) => [key, index] as const).reverse());
  const [inChart, inLive] = [positions(chart), positions(live)];
  const rank = (order: Map<string, number>, item: Item): number => order.get(keyOf(item)) ?? -1;
  const others = items.filter((item) => !inChart.has(keyOf(item)));
  const own = items.filter((item) => inChart.has(keyOf(item))).sort((a, b) => rank(inChart, a) - rank(inChart, b));
  const result: Item[] = [];
  for (const item of own) {
    while (others[0] !== undefined && rank(inLive, others[0]) < rank(inLive, item)) result.push(...others.splice(0, 1));
    result.push(item);
  }
  return [...result, ...others];
}

/** The order of keys after a server-side apply, which leaves the cluster's own items ahead of new ones. */
export function appliedOrder(chart: string[], live: string[]): string[] {
  const [inChart, inLive] = [new Set(chart), new Set(live)];
  const shared = chart.filter((key) => inLive.has(key));
  const order: string[] = [];
  let [position, placed] = [0, 0];
  for (const key of chart) {
    for (let next = live[position]; next !== undefined && next !== shared[placed]; next = live[++position]) {
      if (!inChart.has(next)) order.push(next);
    }
    order.push(key);
    if (key === shared[placed]) placed++;
  }
  return [...order, ...live.slice(position).filter((key) => !inChart.has(key))];
}
