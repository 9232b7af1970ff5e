/**
 * Orders a merged list as both kinds of apply do: the chart's items in the chart's order, and each item that only the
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
