import { at, leafHolds } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import type { Deployer } from "./deployer.ts";
import { marksOn, withMarks } from "./marks.ts";

const GROUP = "kustomize.toolkit.fluxcd.io";
const OWNER_LABELS = [`${GROUP}/name`, `${GROUP}/namespace`];

/** Flux takes a label or an annotation, in any case. */
function hasMark({ body }: KubeObject, name: string, value: string): boolean {
  return ["labels", "annotations"].some((field) =>
    leafHolds(at(body, "metadata", field, `${GROUP}/${name}`), (text) => text.toLowerCase() === value),
  );
}

const isSpared = (object: KubeObject): boolean =>
  hasMark(object, "prune", "disabled") || hasMark(object, "reconcile", "disabled") || hasMark(object, "ssa", "ignore");

/** Flux's kustomize-controller applies server-side, and prunes by its inventory. */
export const FLUX_KUSTOMIZE: Deployer = {
  title: "Flux",
  render: { asUpgrade: false, withCrds: true },
  crds: "applies",
  dependencies: "unknown",
  isHook: () => false,
  hooks: { runOf: () => undefined, runInTurn: false },
  keep: {
    applies: (object, { prunes }) => prunes === "never" || isSpared(object),
    survivesRemoval: isSpared,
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
    recreates: (object, { recreates = false }) => recreates || hasMark(object, "force", "enabled"),
  },
  writer: /^kustomize-controller$/,
  state: "inventory",
  runsByHand: false,
};
