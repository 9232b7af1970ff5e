// What a run does after a deploy counts for that deploy, if it follows on the same branch.

import { isDeepStrictEqual } from "node:util";
import type { ObjectsCalled } from "../../model/options.ts";
import type { Arguments } from "./arguments.ts";
import type { Call } from "./call.ts";
import { deletedBy, restartedBy } from "./kubectl-targets.ts";
import { keepWithin } from "./limits.ts";

/** A call, and the context that it goes to. */
export interface CallTo {
  call: Call;
  context: string | undefined;
}

function follows(later: CallTo, deploy: CallTo): boolean {
  const branchOf = ({ world }: Call): unknown => [world.assumed, world.excluded];
  return (
    later.context === deploy.context &&
    isDeepStrictEqual(branchOf(later.call), branchOf(deploy.call)) &&
    later.call.conditions.every((condition) => deploy.call.conditions.includes(condition))
  );
}

function joined(known: ObjectsCalled[] | undefined, more: ObjectsCalled[]): ObjectsCalled[] | undefined {
  const isNew = (target: ObjectsCalled): boolean => !known?.some((it) => isDeepStrictEqual(it, target));
  const all = [...(known ?? []), ...more.filter(isNew)];
  keepWithin("restarts", all.length);
  return all.length > 0 ? all : undefined;
}

/** `command` is kubectl's, in the `later` call. */
export function noteAftermath(command: Arguments, later: CallTo, deploys: CallTo[]): void {
  const { world } = later.call;
  const restarted = restartedBy(command, world);
  const cleared = deletedBy(command, world.folder).flatMap((it) =>
    "kind" in it && /^(job|pod)$/.test(it.kind) ? it : [],
  );
  if (restarted.length + cleared.length === 0) return;
  for (const { call } of deploys.filter((deploy) => follows(later, deploy))) {
    call.restarts = joined(call.restarts, restarted);
    call.cleared = joined(call.cleared, cleared);
  }
}
