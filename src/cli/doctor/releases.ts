import pMap from "p-map";
import { matchesAny } from "../../config/glob.ts";
import type { OperatorSettings } from "../../config/operator.ts";
import { accessFor } from "../../config/operator.ts";
import { CONFIG_FILES } from "../../config/repository.ts";
import type { Release } from "../../model/release.ts";
import { hasChart, releaseTitle } from "../../model/release.ts";
import { prepareRelease } from "../../pipeline/prepare.ts";
import { recordNamespaceOf } from "../../pipeline/records.ts";
import type { Run } from "../../pipeline/run.ts";
import { RELEASES_AT_ONCE } from "../../pipeline/run.ts";
import type { Catalog } from "../../releases/catalog.ts";
import { chartFetcher } from "../../releases/outside.ts";
import { code, listed } from "../../text/phrases.ts";
import { unfollowedIn } from "../releases.ts";
import type { Diagnosis } from "./diagnosis.ts";
import { ailing, well } from "./diagnosis.ts";

const SOURCES = {
  cluster: "the cluster",
  snapshot: "a snapshot",
  file: "a manifest",
  ref: "the deployed ref",
  base: "nothing",
};

/** What the App would be refused, although the user at this terminal is not. */
function grantFault(settings: OperatorSettings, repository: string, release: Release): Diagnosis | undefined {
  const { stored } = release.policy;
  if (stored?.kind !== "cluster") return undefined;
  const granted = accessFor(settings, stored.name, repository)?.namespaces ?? [];
  const lacking = [release.id.namespace, recordNamespaceOf(release)].filter(
    (namespace) => !matchesAny(granted, namespace),
  );
  if (lacking.length === 0) return undefined;
  return {
    subject: code(releaseTitle(release.id)),
    status: "error",
    message: `the settings do not grant ${code(repository)} ${listed(lacking.map(code))} in the cluster ${code(stored.name)}`,
    remedy: `Add that to ${code(`clusters.${stored.name}.grants`)}.`,
  };
}

async function diagnoseRelease(run: Run, catalog: Catalog, release: Release): Promise<Diagnosis> {
  const subject = code(releaseTitle(release.id));
  const head = { release, tree: catalog.tree };
  const request = { purpose: "explain", head, policy: catalog, fetchChart: chartFetcher(run, catalog) } as const;
  const prepared = await prepareRelease(run, request);
  const [fault] = prepared.faults;
  if (fault) return ailing(subject, "Correct `deployed`, or give the reader the Role in docs/operating.md.")(fault);
  if (prepared.outcome === "does-not-render") {
    const remedy = hasChart(release)
      ? "Name its values files, and under `supplied` what the deploy passes."
      : "Correct that file.";
    return ailing(subject, remedy)(prepared.error);
  }
  if (prepared.outcome === "passed-over")
    return {
      subject,
      status: "warning",
      message: prepared.unchecked[0]?.reason ?? "",
      remedy: "Until then it is never green.",
    };
  const { source, caveats } = prepared.state;
  if (source !== "base") return well(subject, `it renders, and is compared with ${SOURCES[source]}`);
  if (release.policy.stored)
    return { subject, status: "warning", message: caveats[0]?.reason ?? "", remedy: "Check its name and namespace." };
  const remedy = "Say where it is `deployed`; until then its check is neutral at best.";
  return { subject, status: "warning", message: "it renders, and no deployed release is consulted", remedy };
}

/** With `repository`, the App's grants are checked too. */
export async function diagnoseReleases(
  run: Run,
  catalog: Catalog,
  settings: OperatorSettings,
  repository?: string,
): Promise<Diagnosis[]> {
  if (catalog.fault) return [ailing("Configuration", "Correct that file.")(catalog.fault)];
  const unfollowed = unfollowedIn(catalog).map(
    ({ path, reason }): Diagnosis => ({
      subject: code(path),
      status: "warning",
      message: `it is not followed: ${reason}`,
      remedy: "Describe its releases in the configuration, or list it under `unrelated`.",
    }),
  );
  if (catalog.releases.size + unfollowed.length === 0)
    return [
      {
        subject: "Releases",
        status: "warning",
        message: "none was found",
        remedy: `Describe them in ${code(CONFIG_FILES[0])}.`,
      },
    ];
  const diagnose = async (release: Release): Promise<Diagnosis> =>
    (repository && grantFault(settings, repository, release)) ||
    diagnoseRelease(run, catalog, release).catch(
      ailing(code(releaseTitle(release.id)), "Check the chart's address, and `chartRepositories` in the settings."),
    );
  return [...(await pMap(catalog.releases.values(), diagnose, { concurrency: RELEASES_AT_ONCE })), ...unfollowed];
}
