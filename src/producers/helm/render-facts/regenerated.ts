// Tells a credential that the chart makes anew on every deploy from one that it keeps through `lookup`.

import { compare, leafHolds } from "../../../kube/json.ts";
import type { KubeObject } from "../../../kube/object.ts";
import { indexById } from "../../../kube/object.ts";
import { dataOf } from "../../../kube/references.ts";
import { deployerOf } from "../../../model/deployers/registry.ts";
import type { RenderTools } from "../../../render/engine.ts";
import type { Rendering } from "../../../render/render.ts";
import { attempt, parseOutput } from "../../../render/render.ts";
import { PROBE_KEY } from "../../../render/template-source.ts";
import type { Regenerated } from "../../../rules/model/render-facts.ts";
import { ChartError } from "../../../sources/errors.ts";

/** A password's hash gets a new salt and still matches, and a time is no credential. */
const HARMLESS = /\$2[aby]\$\d\d\$|^\d{4}-\d\d-\d\d/;

function keysThatDiffer(secrets: KubeObject[], others: KubeObject[]): Regenerated[] {
  const twins = indexById(others);
  return secrets.flatMap((secret) => {
    const twin = twins.get(secret.id);
    const other = twin ? dataOf(twin) : dataOf(secret);
    const keys = Object.entries(dataOf(secret)).flatMap(([key, value]) =>
      other[key] !== undefined &&
      compare(value, other[key]) === "different" &&
      !leafHolds(value, (text) => HARMLESS.test(text))
        ? key
        : [],
    );
    return keys.length > 0 ? { id: secret.id, keys } : [];
  });
}

export async function findRegenerated(tools: RenderTools, rendering: Rendering): Promise<Regenerated[]> {
  const { release, request, objects, probe, lookupKeys, traits } = rendering;
  if (!probe) return [];
  const secrets = probe.filter(({ kind, apiVersion }) => kind === "Secret" && apiVersion === "v1");
  const unstable = keysThatDiffer(secrets, objects);
  const canLookUp = traits.usesLookup && deployerOf(release).render.asUpgrade;
  if (!canLookUp) return unstable;
  if (!lookupKeys) return [];

  const isLookedUp = (id: string, key: string): boolean =>
    secrets.some((secret) => secret.id === id && leafHolds(dataOf(secret)[key], (text) => text === PROBE_KEY));
  if (unstable.every(({ id, keys }) => keys.every((key) => isLookedUp(id, key)))) return [];
  // What differs between two renders with the same answers does not come from them.
  const again = await attempt(tools, { ...request, probe: { lookupKeys, round: 2 } });
  return again instanceof ChartError ? [] : keysThatDiffer(secrets, parseOutput(tools, request, again));
}
