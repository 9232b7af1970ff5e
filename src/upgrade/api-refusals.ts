import type { KubeObject } from "../kube/object.ts";
import { apiOf, isBuiltIn } from "../kube/object.ts";
import { DEPLOYERS } from "../model/deployers/registry.ts";
import type { LateDefinition } from "./definitions.ts";
import { definitionOfKind, undefinedKind } from "./definitions.ts";
import type { Deployed } from "./deployed.ts";
import { operationOf } from "./hooks.ts";
import type { Refusal } from "./refusal.ts";
import { unservedApi } from "./served-apis.ts";

function lateDefinitionOf(
  object: KubeObject,
  own: KubeObject[],
  unapplied: readonly LateDefinition[],
): LateDefinition | undefined {
  const definition = definitionOfKind(object, own);
  if (definition) return { definition, isNew: true, place: "templates" };
  return unapplied.find((late) => late.definition.schemas?.has(apiOf(object)));
}

function liveDefinition({ live, stored, unread }: Deployed, id: string): KubeObject | "absent" | "unknown" {
  if (live && !unread?.(id)) return live.get(id) ?? "absent";
  return stored.get(id) ?? "unknown";
}

/** APIs that the upgrade, or the release's record, needs and that the cluster does not serve. */
export function* apiRefusals(
  deployed: Deployed,
  written: readonly KubeObject[],
  unapplied: readonly LateDefinition[],
): Generator<Refusal> {
  const { stored, live, served } = deployed;
  const deployer = DEPLOYERS[deployed.deployer];
  const proven = new Set([...stored.values(), ...(live?.values() ?? [])].map(apiOf));
  const unserved = (reason: Refusal["reason"], object: KubeObject): Refusal | undefined => {
    const { detail, assumed } = unservedApi(object, deployed, proven) ?? {};
    const doubt = assumed ? "unknown-version" : undefined;
    return detail ? { reason, object, path: ["apiVersion"], detail, doubt } : undefined;
  };
  const definitions = written.filter(({ schemas }) => schemas);
  const refusalOf = (object: KubeObject): Refusal | undefined => {
    const late = isBuiltIn(object) ? undefined : lateDefinitionOf(object, definitions, unapplied);
    if (!late) return unserved("unserved-api", object);
    const installsCrds =
      (deployer.crds === "creates" && !deployed.options?.skipsCrds) || operationOf(deployed) === "install";
    if (deployer.crds === "applies" || (installsCrds && late.place === "crds")) return undefined;
    // A hook is built only when its turn comes.
    if (late.place === "templates" && deployer.isHook(object)) return undefined;
    if ((served ?? proven).has(apiOf(object))) return undefined;
    return undefinedKind(object, late, served ? "absent" : liveDefinition(deployed, late.definition.id));
  };
  for (const object of written) yield* [refusalOf(object) ?? []].flat();
  if (deployer.state !== "helm-record") return;
  for (const object of stored.values()) yield* [unserved("stored-api", object) ?? []].flat();
}
