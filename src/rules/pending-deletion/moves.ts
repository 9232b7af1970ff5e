// An object that leaves one release while another applies it. The two are deployed in no fixed order.

import type { KubeObject } from "../../kube/object.ts";
import { deployerKeyOf, deployerOf } from "../../model/deployers/registry.ts";
import type { Release } from "../../model/release.ts";
import { code, listed, sentences } from "../../text/phrases.ts";
import type { Neighbour } from "../model/neighbours.ts";
import { neighbourNamed } from "../model/neighbours.ts";
import { named } from "../model/wording.ts";
import type { Observation } from "../rule.ts";

interface Move {
  object: KubeObject;
  from: Release;
  to: Neighbour;
  /** What is lost if it is deleted, even for a moment. */
  loss?: string;
  users: string[];
  /** The mark that would keep it from being deleted. */
  mark?: string;
}

export function describeMove(object: KubeObject, to: Neighbour): string {
  return `${named(object)} ${to.isTouched ? "moves to" : "is left to"} ${neighbourNamed(to)}`;
}

/** Argo CD and Flux's kustomize-controller prune only what still carries their owner's mark. Helm does not look. */
function passesByMark({ from, to }: Move): boolean {
  return deployerKeyOf(from) === deployerKeyOf(to.release) && /^(application|inventory)$/.test(deployerOf(from).state);
}

export function adoptsObjects(release: Release): boolean {
  const { ownership } = release.source.options;
  return ownership === "usual" ? deployerOf(release).merge.takesOwnership : ownership === "takes";
}

function fateOf(move: Move): string {
  const { from, to } = move;
  const deletes = `${deployerOf(from).title} deletes it from ${code(from.id.name)}`;
  const heir = code(to.release.id.name);
  if (passesByMark(move)) return `${deletes}, unless ${heir} has taken it over by then.`;
  if (!adoptsObjects(to.release)) return `${deletes}, and until then Helm refuses to deploy ${heir} over it.`;
  return `${deletes} even if ${heir} has taken it over, and it is then gone until that applies it again.`;
}

export function judgeMove(move: Move): Observation {
  const { object, from, to, loss, users, mark } = move;
  const comesBack = passesByMark(move) || !adoptsObjects(to.release) || to.release.source.options.selfHeals;
  const isMissed = users.length > 0 && !comesBack;
  const inOrder = passesByMark(move)
    ? `Add it to ${code(to.release.id.name)} in one change, and remove it here in a later one.`
    : `Deploy ${code(from.id.name)} first, and ${code(to.release.id.name)} right after.`;
  return {
    object,
    severity: loss || isMissed ? "error" : "warning",
    statement: ["moves", deployerKeyOf(from), deployerKeyOf(to.release), to.isTouched, loss, isMissed],
    message: sentences(
      `${describeMove(object, to)}.`,
      fateOf(move),
      loss,
      isMissed && `It is required by ${listed(users)}.`,
      deployerOf(from).keep.remark(from.source.options),
    ),
    remedy: mark && (loss || isMissed) ? `Annotate it ${code(mark)} and deploy that first; then move it.` : inOrder,
  };
}
