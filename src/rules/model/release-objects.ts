import type { KubeObject } from "../../kube/object.ts";
import type { Moment, Scenario } from "./scenario.ts";
import { remembered } from "./scenario.ts";

const objectsBefore = remembered(({ deployed, before }) =>
  [...deployed.stored.keys()].flatMap((id) => before.get(id) ?? []),
);
const objectsAfter = remembered(({ rendered, after }) => [...rendered.keys()].flatMap((id) => after.get(id) ?? []));

/** The release's own objects, without its hooks. */
export function releaseObjects(scenario: Scenario, moment: Moment): KubeObject[] {
  return (moment === "before" ? objectsBefore : objectsAfter)(scenario);
}
