import { assignedPaths, type Release } from "../config/release.ts";
import { renderReceipt } from "../report/receipt.ts";
import type { Receipt, ReleaseSummary } from "../report/report.ts";
import { fixedArguments } from "../sources/helm/template.ts";
import type { State } from "./deployed.ts";
import type { Rendering } from "./render.ts";
import { applyMethodOf } from "./scenarios.ts";
import type { Settled } from "./settle.ts";

export const everything = ({ objects, hooks }: Pick<Settled, "objects" | "hooks">): Settled["objects"] => [
  ...objects,
  ...hooks,
];

export function summaryOf(release: Release, state: State): ReleaseSummary {
  const { name, namespace, environment } = release;
  const stored = { source: state.source, revision: state.stored?.revision, takenAt: state.takenAt };
  return { name, namespace, environment, stored, live: state.live !== undefined, apply: applyMethodOf(release, state) };
}

export async function receiptOf({ request }: Rendering, settled: Settled): Promise<Receipt> {
  const { chart, values, helm, release, apiVersions } = request;
  return {
    chart: { name: chart.metadata.name, version: chart.metadata.version },
    valuesFiles: values.flatMap(({ path, gitId }) => (gitId ? { path, gitId } : [])),
    helm: {
      version: await helm.version(),
      arguments: fixedArguments(request),
      setPaths: release.set.flatMap(assignedPaths),
      apiVersions: apiVersions.length,
    },
    ...renderReceipt(everything(settled)),
  };
}
