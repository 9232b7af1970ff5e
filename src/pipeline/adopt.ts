import { objectDifferences } from "../kube/difference.ts";
import { formatPath } from "../kube/path.ts";
import type { HandEdit } from "../producers/producer.ts";
import type { Finding } from "../report/report.ts";
import type { Scenario } from "../rules/model/scenario.ts";
import type { PredictedRelease } from "./prepare.ts";

/** Each costs up to a few renders. */
const MOST_EDITS = 8;

function editOf({ rendered, before, installed }: Scenario, { object, path }: Finding): HandEdit | undefined {
  const own = [...rendered.values()].find(
    ({ kind, namespace, name }) => kind === object?.kind && namespace === object.namespace && name === object.name,
  );
  const live = own && before.get(own.id);
  // A Secret's value does not belong in a values file.
  if (!own || !live || own.kind === "Secret") return undefined;
  const difference = objectDifferences(live, installed(own)).find((it) => formatPath(it.path) === path);
  return difference && { id: own.id, path: difference.path, live: difference.before };
}

/** Sets `adopt` on those of the hand edits for which a render proves it. */
export async function addAdoptions({ scenario, insight }: PredictedRelease, handEdits: Finding[]): Promise<void> {
  for (const finding of handEdits.filter(({ path }) => path).slice(0, MOST_EDITS)) {
    const edit = insight.adoption && editOf(scenario, finding);
    if (edit) finding.adopt = await insight.adoption?.(edit);
  }
}
