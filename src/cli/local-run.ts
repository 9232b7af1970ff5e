import { posix } from "node:path";
import type { ClusterAccess, OperatorSettings } from "../config/operator.ts";
import type { Assignment, Release } from "../config/release.ts";
import { Clusters } from "../review/clusters.ts";
import { liveFromFile, stateFromFile } from "../review/deployed.ts";
import { Engine, type NamedText, type Overrides, type Run } from "../review/engine.ts";
import { releaseNameFor } from "../sources/discovery/conventions.ts";
import { InputError } from "../sources/errors.ts";
import { LocalRepository } from "../sources/git/local.ts";
import { readOperatorSettings } from "../sources/settings.ts";
import { readTextFile } from "../sources/text.ts";
import { code } from "../text/phrases.ts";
import { type Format, progress } from "./output.ts";

export interface ReleaseFlags {
  repo: string;
  config?: string;
  settings?: string;
  chart?: string;
  values?: string[];
  set?: Assignment[];
  setString?: Assignment[];
  release?: string;
  namespace?: string;
  environment?: string;
  kubeVersion?: string;
  apiVersions?: string[];
  manifest?: string;
  live?: string;
  kubeContext?: string;
  apply?: Release["apply"];
  format: Format;
  showValues?: boolean;
  allowNewRepositories?: boolean;
}

export const readNamed = async (name: string): Promise<NamedText> => ({ name, text: await readTextFile(name) });

/** At a terminal the user is the operator: a cluster's name is a kubeconfig context, unless the settings say more. */
export function ownAccess({ clusters }: OperatorSettings, name: string | undefined): ClusterAccess {
  const known = new Map(Object.entries(clusters)).get(name ?? "");
  return { context: name || undefined, excludeKinds: [], ...known, namespaces: ["*"], clusterScoped: true };
}

function releaseFrom(flags: ReleaseFlags, repository: LocalRepository): Release | undefined {
  const { chart, values = [], set = [], setString = [], apiVersions = [], kubeVersion } = flags;
  if (chart === undefined) {
    if (values.length + set.length + setString.length + apiVersions.length > 0 || kubeVersion) {
      throw new InputError("-f, --set, --kube-version and --api-versions describe a release, so they need --chart");
    }
    return undefined;
  }
  const folder = repository.relative(chart);
  return {
    name: flags.release ?? releaseNameFor(posix.basename(folder)),
    namespace: flags.namespace ?? "default",
    environment: flags.environment,
    chart: folder,
    values: values.map((file) => ({ file: repository.relative(file) })),
    set: [...set, ...setString],
    kubeVersion,
    apiVersions,
    deployer: "helm",
  };
}

async function overridesFrom(flags: ReleaseFlags, repository: LocalRepository): Promise<Overrides> {
  const [config, manifest, live] = await Promise.all(
    [flags.config, flags.manifest, flags.live].map((name) => (name === undefined ? undefined : readNamed(name))),
  );
  if (live && !manifest && !flags.kubeContext)
    throw new InputError("--live needs the stored release too; pass --manifest");
  const only = { name: flags.release, namespace: flags.namespace, environment: flags.environment };
  return {
    release: releaseFrom(flags, repository),
    config,
    manifest,
    live,
    only,
    cluster: flags.kubeContext,
    apply: flags.apply,
    showValues: flags.showValues,
  };
}

/** Sets up a run on the user's own clone, and clears it away afterwards, also on Ctrl-C. */
export async function withLocalRun<Result>(
  flags: ReleaseFlags,
  use: (run: Run, repository: LocalRepository) => Promise<Result>,
): Promise<Result> {
  const stop = new AbortController();
  for (const [signal, status] of [
    ["SIGINT", 130],
    ["SIGTERM", 143],
  ] as const) {
    process.once(signal, () => {
      stop.abort();
      process.exit(status);
    });
  }
  const settings = await readOperatorSettings(flags.settings);
  const repository = await LocalRepository.open(flags.repo);
  const clusters = new Clusters((name) => ownAccess(settings, name), settings.limits);
  const run: Run = {
    engine: new Engine(settings),
    store: repository.store,
    overrides: await overridesFrom(flags, repository),
    commit: (ref) => repository.commit(ref),
    foreignFile: (name) =>
      Promise.reject(
        new InputError(
          `only the App reads state from another repository, such as ${code(name)}; pass the file with --manifest`,
        ),
      ),
    cluster: (name) => clusters.open(name),
    chartRepositories: settings.chartRepositories,
    mayReadState: true,
    mayUseNewRepositories: flags.allowNewRepositories ?? false,
    signal: stop.signal,
    progress,
  };
  try {
    return await use(run, repository);
  } finally {
    await clusters.close();
  }
}

/** A named file that is empty or broken is a bad call, even where no release turns out to need it. */
export function validateNamedState({ engine, overrides: { manifest, live, release } }: Run): void {
  if (manifest && release) stateFromFile(engine, manifest, release);
  if (live) liveFromFile(engine, live, release?.namespace ?? "default");
}
