// A restart counts for the deploys that it surely follows.

import { isDeepStrictEqual } from "node:util";
import type { ObjectsCalled } from "../../model/options.ts";
import type { Call } from "./call.ts";
import { keepWithin } from "./limits.ts";

/** A call, and the context that it goes to. */
export interface CallTo {
  call: Call;
  context: string | undefined;
}

function surelyFollows(restart: CallTo, deploy: CallTo): boolean {
  const branchOf = ({ world }: Call): unknown => [world.assumed, world.excluded];
  return (
    restart.context === deploy.context &&
    isDeepStrictEqual(branchOf(restart.call), branchOf(deploy.call)) &&
    restart.call.conditions.every((condition) => deploy.call.conditions.includes(condition))
  );
}

export function noteRestart(restart: CallTo, targets: ObjectsCalled[], earlier: CallTo[]): void {
  for (const { call } of earlier.filter((deploy) => surelyFollows(restart, deploy))) {
    const isNew = (target: ObjectsCalled): boolean => !call.restarts?.some((it) => isDeepStrictEqual(it, target));
    call.restarts = [...(call.restarts ?? []), ...targets.filter(isNew)];
    keepWithin("restarts", call.restarts.length);
  }
}
