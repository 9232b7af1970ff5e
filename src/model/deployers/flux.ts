import type { Deployer } from "./deployer.ts";
import { HELM } from "./helm.ts";
import { marksOn, withMarks } from "./marks.ts";

const ORIGIN_LABELS = ["helm.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/namespace"];

/** Flux runs Helm's own upgrade, with other defaults. */
export const FLUX: Deployer = {
  ...HELM,
  title: "Flux",
  render: { ...HELM.render, refusesRepeatedKeys: true },
  crds: "creates",
  dependencies: "in-memory",
  mark: (body, release, current) =>
    withMarks(HELM.mark(body, release), { labels: marksOn(current, "labels", ORIGIN_LABELS) }),
  // Kustomize adds its labels, and takes no object twice.
  merge: {
    ...HELM.merge,
    forcesConflicts: true,
    takesOwnership: true,
    refusesRepeats: "always",
    replaces: (_, { replaces }) => replaces,
    replacesOnlyClientSide: true,
  },
  unlocksPending: true,
  runsByHand: false,
};
