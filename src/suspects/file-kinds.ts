// What a file is, by its name and its place alone.

import { posix } from "node:path";
import { LRUCache } from "lru-cache";
import { oncePer } from "../kube/memo.ts";
import type { Entry, Tree } from "../sources/git/tree.ts";
import { cleanPath, foldersAround } from "../sources/git/tree.ts";

/**
 * - `prose`: docs and pictures.
 * - `code`: the application, which reaches a cluster only in an image.
 * - `build`: what makes that image.
 * - `tooling`: the settings of editors, linters and bots.
 * - `script`: what CI or a person runs, and Terraform.
 * - `data`: all else.
 */
export type FileKind = "prose" | "code" | "build" | "tooling" | "script" | "data";

/** The settings of a tool that also runs tasks. */
export const TASK_SETTINGS = /(^|\/)((\.?mise([./][\w.-]+)?|pyproject)\.toml|devbox\.json)$/;

/** The first that matches decides. */
const KINDS: [FileKind, RegExp][] = [
  ["build", /(^|\/)(requirements|constraints)([^/]*|\/.*)\.(txt|in)$/],
  [
    "prose",
    /\.(mdx?|markdown|rst|adoc|txt|pdf|png|jpe?g|gif|svg|ico|webp|drawio|puml|mmd|excalidraw|mp4|woff2?|ttf|dic)$/i,
  ],
  [
    "prose",
    /\.(example|sample|dist|bak|log|md\.\w+)$|(^|\/)(README|LICEN[CS]E|NOTICE|CHANGELOG|CODEOWNERS|OWNERS\w*|AUTHORS)$/,
  ],
  ["script", /(^|\/)\.github\/(workflows\/[^/]+|.*\/action)\.ya?ml$|(^|\/)action\.ya?ml$/],
  ["script", /(^|\/)\.(gitlab|circleci|buildkite|woodpecker|tekton|taskfiles|azure[\w-]*|gitea|forgejo)\/.*\.ya?ml$/],
  [
    "script",
    /(gitlab-ci|azure-pipelines?|bitbucket-pipelines|\.drone|\.woodpecker|\.travis|cloudbuild|buildspec)[^/]*\.ya?ml$/,
  ],
  ["script", /(^|\/)(Taskfile[^/]*\.ya?ml|package\.json|(GNU)?[Mm]akefile[^/]*|\.?[Jj]ustfile|Jenkinsfile[^/]*)$/],
  ["script", /\.(sh|bash|zsh|ps1|bat|cmd|mk|just|jenkinsfile|tf|tofu|tfvars(\.json)?)$|(^|\/)terragrunt\.hcl$/],
  ["script", TASK_SETTINGS],
  ["script", /(^|\/)\.?mise[/-]tasks\/[^.]+$/],
  ["build", /(^|\/)(Dockerfile|Containerfile|(docker-)?compose[.-]|docker-bake)[^/]*$|\.[Dd]ockerfile$/],
  ["build", /(^|\/)(go\.(mod|sum|work)|Gemfile|Pipfile|pom\.xml|Cargo\.toml|composer\.json|setup\.cfg)$/],
  ["build", /(?<!Chart|requirements|helmfile)\.lock$|(^|\/)(packages?|pnpm|\.terraform|conda)[.-]lock\.\w+$/],
  ["build", /\.(gradle(\.kts)?|[cf]sproj|sln|nix)$|(^|\/)gradle[/.]/],
  [
    "tooling",
    /(^|\/)\.(vscode|idea|zed|devcontainer|husky|renovate|changeset|claude|cursor|mise|yarn|mvn|kube\/cache)\//,
  ],
  ["tooling", /\.(tfstate(\.[\w.]+)?|http)$|(^|\/)\.(terraform|vagrant)\/(?!modules)/],
  ["tooling", /(^|\/)\.github\/([^/]+$|ISSUE_TEMPLATE|DISCUSSION|linters|renovate|codeql)|(^|\/)updatecli[/.]/],
  [
    "tooling",
    /(^|\/)\.(git\w+|editorconfig|[\w-]*(?<!helm|source)ignore|[\w-]+rc(\.\w+)?|[\w-]+-versions?|sops\.yaml)$/,
  ],
  [
    "tooling",
    /(^|\/)\.?([\w-]*lint[\w-]*|renovate|pre-commit-\w+|release-please[\w-]*|goreleaser|codecov|mergify)(\.\w+)*$/,
  ],
  [
    "tooling",
    /(^|\/)\.?(mkdocs|readthedocs|catalog-info|artifacthub-\w+|ct|cr|mise|aqua|devbox|lefthook|cliff|trivy)\.\w+$/,
  ],
  [
    "tooling",
    /(^|\/)\.?([tj]sconfig|openapi|swagger|biome|cspell|sonar-project|rubocop|gitleaks|secrets\.baseline|snyk|ansible\.cfg|Brewfile)[\w.-]*$/,
  ],
  [
    "code",
    /\.([cm]?[jt]sx?|py|go|rb|rs|java|kts?|scala|groovy|cs|php|[ch](pp)?|swift|exs?|dart|lua|pl|r|clj|vue|svelte)$/i,
  ],
  [
    "code",
    /\.(rake|ru|gemspec|rbs|jbuilder|pyi|pyx|erl|elm|hs|mli?|zig|nim|jl|mm?|vb|fsx?|cc|cxx|sol|coffee|clj[sc])$/,
  ],
  ["code", /\.(slim|pug|jsp|cshtml|razor|xaml|sass|styl|heex|prisma|gql)$/],
  ["code", /\.(html?|s?css|less|erb|haml|njk|ejs|twig|sql|proto|graphql|ipynb|feature|snap|po|csv|astro)$/],
];

/** Base and head have nearly all their paths in common. */
const knownKinds = new LRUCache<string, FileKind>({ maxSize: 200_000, sizeCalculation: () => 1 });

export function kindOf({ path, isExecutable }: Pick<Entry, "path" | "isExecutable">): FileKind {
  const kind = knownKinds.get(path) ?? KINDS.find(([, pattern]) => pattern.test(path))?.[0] ?? "data";
  knownKinds.set(path, kind);
  if (kind !== "data") return kind;
  const isProgram = isExecutable || /(^|\/)(bin|scripts?)\/[^/]+$/.test(path);
  return isProgram && !posix.extname(path) ? "script" : "data";
}

/** An application may be called `renovate` or `compose-api`, so the name of its YAML file proves nothing. */
export function mayBeMisnamed(file: Pick<Entry, "path" | "isExecutable">): boolean {
  return (
    kindOf(file) !== "data" && /\.ya?ml$/.test(file.path) && !/^\.(?!(k8s|kube|helm|deploy))|\/\.[^/]*$/.test(file.path)
  );
}

export const DOCKERFILE = /(^|[/.])([Dd]ockerfile|Containerfile)[^/]*$/;
const LEAST_SHARE_OF_CODE = 0.3;
const DEPLOY_FOLDER =
  /^\.?(k8s|k3s|kube(rnetes)?|helm[\w-]*|charts?|kustomize|manifests?|gitops|argo-?cd|flux(cd)?|clusters?|overlays|deploy(s|ments?)?|openshift)$/i;
const TEST_FOLDER =
  /^(tests?|__tests__|test-?data|(__)?fixtures(__)?|e2e|spec|examples?|samples?|docs?|documentation|node_modules)$/;
const STAGES = ["dev", "development", "staging", "stage", "uat", "qa", "preprod", "prod", "production", "live"];

/** Answers questions about the folders of one tree. */
class Folders {
  readonly #tree: Tree;
  #imageFolders: Set<string> | undefined;
  readonly #holdsCode = new Map<string, boolean>();

  constructor(tree: Tree) {
    this.#tree = tree;
  }

  isChart(folder: string): boolean {
    const has = (name: string): boolean => this.#tree.find(cleanPath(folder, name)) !== undefined;
    // werf and others take a chart without a Chart.yaml.
    return has("Chart.yaml") || (has("templates") && has("values.yaml"));
  }

  /** The innermost one. */
  chartAround(path: string): string | undefined {
    return foldersAround(path).findLast((folder) => this.isChart(folder));
  }

  holdsCode(folder: string): boolean {
    const known = this.#holdsCode.get(folder);
    if (known !== undefined) return known;
    const kinds = this.#tree.filesBelow(folder).map((path) => kindOf({ path }));
    const code = kinds.filter((kind) => kind === "code").length;
    const holdsCode = code > 0 && code >= LEAST_SHARE_OF_CODE * kinds.filter((kind) => kind !== "prose").length;
    this.#holdsCode.set(folder, holdsCode);
    return holdsCode;
  }

  /** What the nearest telling folder around the path is for. The root tells nothing. */
  surroundingsOf(path: string): "deploy" | "code" | undefined {
    const folders = foldersAround(path).slice(1).reverse();
    for (const folder of folders) {
      const name = posix.basename(folder);
      if (name === "src" || this.holdsCode(folder)) return "code";
      if (DEPLOY_FOLDER.test(name)) return "deploy";
    }
    return undefined;
  }

  /** Whether a Dockerfile lies in a folder around it, and it is not set apart for deploys. */
  goesIntoImage(path: string): boolean {
    const around = foldersAround(path);
    if (around.some((folder) => DEPLOY_FOLDER.test(posix.basename(folder)))) return false;
    this.#imageFolders ??= new Set(
      this.#tree.entries.flatMap((it) =>
        DOCKERFILE.test(it.path) ? cleanPath(it.path, "..").replace(/\/?(docker|build)$/, "") : [],
      ),
    );
    return around.some((folder) => this.#imageFolders?.has(folder));
  }

  /** `apps/test` may be an application or a stage, so a name counts only at the root, in a chart, or beside code. */
  #isTestFolder(folder: string): boolean {
    const name = posix.basename(folder);
    const parent = cleanPath(folder, "..");
    if (name === "ci") return this.isChart(parent);
    if (!TEST_FOLDER.test(name)) return false;
    if (/^(test-?data|_*fixtures_*|node_modules)$/.test(name)) return true;
    if (STAGES.some((stage) => this.#tree.folder(cleanPath(parent, stage)))) return false;
    return parent === "" || this.isChart(parent) || this.holdsCode(parent);
  }

  /** Tests, examples and docs. */
  isTestData(path: string): boolean {
    return foldersAround(path).some((folder) => this.#isTestFolder(folder));
  }
}

export const foldersOf = oncePer((tree: Tree) => new Folders(tree));
