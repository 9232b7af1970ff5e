import { posix } from "node:path";
import type { Limits } from "../../config/operator.ts";
import { type Release, releaseKey } from "../../config/release.ts";
import { CONFIG_FILES } from "../../config/repository.ts";
import { isMap } from "../../kube/json.ts";
import { parseYaml, YamlError } from "../../kube/yaml.ts";
import type { ChartIndex } from "../chart/inputs.ts";
import { followArgoCd } from "./argocd.ts";
import { guessReleases } from "./conventions.ts";
import type { Definition, Unfollowed } from "./definition.ts";
import { followFlux } from "./flux.ts";
import { followHelmfile } from "./helmfile.ts";

export interface Discovery {
  releases: Release[];
  unfollowed: Unfollowed[];
}

const DEFINES_RELEASES =
  "argoproj\\.io/v1alpha1|(helm|source)\\.toolkit\\.fluxcd\\.io/|^[^ ]{0,3}(releases|repositories):";
const FIXTURE = /(^|\/)(tests?|test-?data|__tests__|(__)?fixtures(__)?|e2e|node_modules|vendor|\.github)(\/|$)/;

/** Releases that Argo CD, Flux or helmfile define, found by content. */
export async function definedReleases(charts: ChartIndex, limits: Limits): Promise<Discovery> {
  const { tree } = charts;
  const isOurs = (path: string): boolean => CONFIG_FILES.some((name) => name === path);
  const files = (await tree.search(DEFINES_RELEASES)).filter(({ path }) => !FIXTURE.test(path) && !isOurs(path));
  const definitions: Definition[] = [];
  const found: Discovery = { releases: [], unfollowed: [] };
  for (const [{ path: file }, content] of await tree.readAll(files)) {
    const text = content.toString();
    const looksLikeOne = /^kind: *["']?(Application|HelmRelease)|^releases:/m.test(text);
    const isTemplate = file.endsWith(".gotmpl") || (/(^|\/)templates\//.test(file) && text.includes("{{"));
    try {
      if (isTemplate) throw new YamlError("");
      definitions.push(
        ...parseYaml(text, limits)
          .filter(isMap)
          .map((document) => ({ file, document })),
      );
    } catch (error) {
      if (!(error instanceof YamlError)) throw error;
      if (looksLikeOne)
        found.unfollowed.push({
          file,
          reason: text.includes("{{") ? "it is a template, which is not run" : error.message,
        });
    }
  }
  for (const definition of definitions) {
    for (const result of [followArgoCd, followFlux, followHelmfile].flatMap((follow) => [
      ...follow(definition, tree, definitions),
    ])) {
      if ("reason" in result) found.unfollowed.push(result);
      else found.releases.push(result);
    }
  }
  return found;
}

/** Two releases that would share a name are told apart by where they are defined. */
function distinct(releases: Release[]): Release[] {
  const taken = new Set<string>();
  return releases.map((release) => {
    const home = release.definedIn?.replace(/\.ya?ml$/, "") ?? String(release.chart);
    let unique = release;
    for (let attempt = 1; taken.has(releaseKey(unique)); attempt++) {
      unique = {
        ...release,
        environment: [release.environment, home, attempt > 1 && attempt].filter(Boolean).join("/"),
      };
    }
    taken.add(releaseKey(unique));
    return unique;
  });
}

export async function discover(charts: ChartIndex, limits: Limits): Promise<Discovery> {
  const defined = await definedReleases(charts, limits);
  const folders = new Set(charts.folders);
  const isSubchart = (folder: string): boolean =>
    /(^|\/)charts\/[^/]+$/.test(folder) && folders.has(folder.replace(/\/?charts\/[^/]+$/, ""));
  const candidates = [...folders]
    .filter((folder) => !FIXTURE.test(folder) && !isSubchart(folder))
    .map((folder) => ({ folder, metadata: charts.metadata(folder) }))
    .filter(({ metadata }) => metadata?.type !== "library");
  const guessed = candidates
    .filter(({ folder }) => !defined.releases.some(({ chart }) => chart === folder))
    .flatMap(({ folder, metadata }) =>
      guessReleases(charts.tree, folder, metadata?.name ?? posix.basename(folder), candidates.length === 1),
    );
  return { ...defined, releases: distinct([...defined.releases, ...guessed]) };
}
