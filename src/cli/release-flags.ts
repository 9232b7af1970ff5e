// Flags become releases and sources here, so that nothing further on knows of them.

import { posix } from "node:path";
import type { Assignment } from "../model/assignment.ts";
import { keysOfPath } from "../model/assignment.ts";
import type { ApplyMethod } from "../model/options.ts";
import type { NamedText, Release, ReleasePolicy } from "../model/release.ts";
import { newRelease } from "../model/release.ts";
import type { KubeContext, Selection } from "../pipeline/run.ts";
import type { ReleaseOrigin } from "../releases/catalog-context.ts";
import { releaseNameFor } from "../releases/names.ts";
import { serversByContext } from "../sources/cluster/kubeconfig.ts";
import { InputError } from "../sources/errors.ts";
import type { LocalRepository } from "../sources/git/local.ts";
import { readTextFile } from "../sources/text.ts";

export interface ReleaseFlags {
  repo: string;
  config?: string;
  settings?: string;
  chart?: string;
  values?: string[];
  set?: Assignment[];
  setString?: Assignment[];
  supplied?: string[];
  release?: string;
  namespace?: string;
  environment?: string;
  kubeVersion?: string;
  apiVersions?: string[];
  manifest?: string;
  live?: string;
  kubeContext?: string;
  apply?: ApplyMethod;

  showValues?: boolean;
  allowNewRepositories?: boolean;
}

export const readNamed = async (name: string): Promise<NamedText> => ({ name, text: await readTextFile(name) });

export function requireNoChartFlags({ chart, values, set, setString, supplied, apiVersions }: ReleaseFlags): void {
  if ([chart, values, set, setString, supplied, apiVersions].every((flag) => flag === undefined)) return;
  throw new InputError(
    "--rendered gives finished objects, so it cannot go with --chart, -f, --set, --supplied or --api-versions",
  );
}

function describedRelease(flags: ReleaseFlags, repository: LocalRepository): Release | undefined {
  const { chart, values = [], set = [], setString = [], apiVersions = [], kubeVersion } = flags;
  if (chart === undefined) {
    if (values.length + set.length + setString.length + apiVersions.length > 0 || kubeVersion) {
      throw new InputError("-f, --set, --kube-version and --api-versions describe a release, so they need --chart");
    }
    return undefined;
  }
  const folder = repository.relative(chart);
  return newRelease({
    id: {
      name: flags.release ?? releaseNameFor(posix.basename(folder)),
      namespace: flags.namespace ?? "default",
      environment: flags.environment,
    },
    source: {
      definition: { describedIn: "flags", lineage: [] },
      chart: { kind: "folder", path: folder },
      values: values.map((file) => ({ kind: "file", path: repository.relative(file) })),
      set: [...set, ...setString],
      target: { kubeVersion, apiVersions },
    },
  });
}

export async function originFrom(flags: ReleaseFlags, repository: LocalRepository): Promise<ReleaseOrigin> {
  const release = describedRelease(flags, repository);
  const file = flags.config === undefined ? undefined : await readNamed(flags.config);
  if (release) return { kind: "flags", release, file };
  return file ? { kind: "configuration", file } : { kind: "repository" };
}

/** Only the keys that the flags state. */
async function policyFrom({ manifest, live, kubeContext, apply }: ReleaseFlags): Promise<Partial<ReleasePolicy>> {
  if (live && !manifest && !kubeContext) throw new InputError("--live needs the stored release too; pass --manifest");
  const policy: Partial<ReleasePolicy> = apply ? { apply } : {};
  if (kubeContext !== undefined)
    policy[manifest === undefined ? "stored" : "live"] = { kind: "cluster", name: kubeContext };
  if (manifest !== undefined) policy.stored = { kind: "given", file: await readNamed(manifest) };
  if (live !== undefined) policy.live = { kind: "given", file: await readNamed(live) };
  return policy;
}

/** With `--environment` or `--chart`, the user has said which releases go to the cluster. */
function contextFrom({ kubeContext: name, environment, chart }: ReleaseFlags): KubeContext | undefined {
  if (name === undefined || environment !== undefined || chart !== undefined) return undefined;
  let servers: ReturnType<KubeContext["servers"]> | undefined;
  return { name, servers: () => (servers ??= serversByContext()) };
}

export async function selectionFrom(flags: ReleaseFlags): Promise<Selection> {
  const policy = await policyFrom(flags);
  const supplied = (flags.supplied ?? []).map((path) => ({ path: keysOfPath(path) }));
  const adjust = (release: Release): Release => ({
    ...release,
    source: { ...release.source, supplied: [...release.source.supplied, ...supplied] },
    policy: { ...release.policy, ...policy },
  });
  const only = { name: flags.release, namespace: flags.namespace, environment: flags.environment };
  return { only: flags.chart === undefined ? only : {}, adjust, context: contextFrom(flags) };
}
