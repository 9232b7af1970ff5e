import type { JsonMap } from "../../kube/json.ts";
import { at, leafHolds } from "../../kube/json.ts";
import { isBuiltIn } from "../../kube/object.ts";
import type { Deployer } from "./deployer.ts";
import { marksOn, withMarks } from "./marks.ts";

const GROUP = "kustomize.toolkit.fluxcd.io";
const BY_HAND = /^(kubectl|before-first-apply)/;
const OWNER_LABELS = [`${GROUP}/name`, `${GROUP}/namespace`];

/** Flux takes a label or an annotation, in any case. */
function hasMark(body: JsonMap | undefined, name: string, value: string): boolean {
  return ["labels", "annotations"].some((field) =>
    leafHolds(at(body, "metadata", field, `${GROUP}/${name}`), (text) => text.toLowerCase() === value),
  );
}

const isExcluded = (body: JsonMap | undefined): boolean =>
  hasMark(body, "reconcile", "disabled") || hasMark(body, "ssa", "ignore");

export const isNeverUpdated = (body: JsonMap): boolean => isExcluded(body) || hasMark(body, "ssa", "ifnotpresent");

export const isSpared = (body: JsonMap): boolean => hasMark(body, "prune", "disabled") || isExcluded(body);

/** Flux's kustomize-controller applies server-side, and prunes by its inventory. */
export const FLUX_KUSTOMIZE: Deployer = {
  title: "Flux",
  render: { asUpgrade: false, withCrds: true },
  crds: "applies",
  dependencies: "unknown",
  isHook: () => false,
  hooks: { runOf: () => undefined, runInTurn: false },
  keep: {
    applies: ({ body }, { prunes }) => prunes === "never" || isSpared(body),
    survivesRemoval: ({ body }) => isSpared(body),
    annotation: `${GROUP}/prune: disabled`,
    remark: () => undefined,
  },
  mark: (body, _, current) => withMarks(body, { labels: marksOn(current, "labels", OWNER_LABELS) }),
  merge: {
    methodFor: () => "server-force",
    twoWayForCustomKinds: false,
    ownsByManagedFields: true,
    forcesConflicts: true,
    takesOwnership: true,
    keepsCopy: false,
    deletesFirst: false,
    refusesRepeats: "always",
    recreates: (object, { recreates = false }, current) =>
      recreates || [object, current].some((it) => hasMark(it?.body, "force", "enabled")),
    recreatesIfInvalid: true,
    // It passes each kind that its client knows through that kind's Go type.
    dropsUnknownFields: (object) => isBuiltIn(object) && !/^(CustomResourceDefinition|APIService)$/.test(object.kind),
    skips: ({ body }, exists, live) => (exists ? isNeverUpdated(body) : isExcluded(body)) || isExcluded(live?.body),
    absorbs: ({ name, subresource }, ...both) =>
      !subresource && BY_HAND.test(name) && !both.some(({ body }) => hasMark(body, "ssa", "merge")),
  },
  writer: /^kustomize-controller$/,
  state: "inventory",
  runsByHand: false,
};
