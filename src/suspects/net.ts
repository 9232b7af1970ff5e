// Tells, by plain signs and without any extractor, whether a file could alter a deploy.

import { posix } from "node:path";
import { once } from "../kube/memo.ts";
import type { YamlLimits } from "../kube/yaml.ts";
import type { ChartIndex } from "../sources/chart/inputs.ts";
import { ChartKeys } from "../sources/chart/keys.ts";
import type { Entry } from "../sources/git/tree.ts";
import { cleanPath, foldersAround } from "../sources/git/tree.ts";
import { encryptionOf } from "../sources/text.ts";
import { findDefinitions } from "./definitions.ts";
import type { Deployer } from "./deployers.ts";
import { findDeployers, leavesDeployToOthers } from "./deployers.ts";
import { foldersOf, kindOf, mayBeMisnamed } from "./file-kinds.ts";
import { KUSTOMIZATION, Library, smallTexts } from "./library.ts";
import { hasParts } from "./parts.ts";
import type { LiveStatements } from "./reach.ts";
import { Reach } from "./reach.ts";
import * as signs from "./signs.ts";
import { statesClusterObject } from "./signs.ts";
import type { Statement } from "./statements.ts";
import { linesOf, statementsOfData } from "./statements.ts";

export type Sign =
  /** It deploys, or something that deploys leads to it. */
  | "deploys"
  | "named"
  | "object"
  /** It is one of the files that Helm reads of a chart. */
  | "chart"
  | "values"
  /** Only its place or its format speaks for it. */
  | "place"
  | "too-large";

export interface Suspicion {
  sign: Sign;
  deployer?: Deployer;
  /** The chart that it belongs to, or that its deployer names. */
  chart?: string;
  /** Set where only these statements of the file bear on a deploy. */
  statements?: Statement[];
}

const CHARTS_OWN =
  /^(Chart\.(yaml|lock)|requirements\.(yaml|lock)|values\.(yaml|schema\.json)|\.helmignore|(templates|charts|crds)\/.*)$/s;
const CONFIG_LANGUAGE = /\.(jsonnet|libsonnet|cue|k|dhall|pkl|gotmpl)$|(^|\/)jsonnetfile(\.lock)?\.json$/;
/** At the top of a document, unlike an example within a schema. */
const STARTS_OBJECT = /^(\{\s*)?"?apiVersion"?:/m;
const YAML = /\.(ya?ml|json)(\.\w+)?$/;

const isShellScript = (path: string, text = ""): boolean => /\.(ba|z)?sh$/.test(path) || text.startsWith("#!");

export class Net {
  readonly #charts: ChartIndex;
  readonly #keys: ChartKeys;
  readonly #library: () => Promise<Library>;
  readonly #scripts: () => Promise<Reach>;
  readonly #definitions: () => Promise<Reach>;

  /** `isIgnored` tells the files that the configuration calls unrelated. They deploy nothing. */
  constructor(charts: ChartIndex, limits: YamlLimits, isIgnored: (path: string) => boolean) {
    const folders = foldersOf(charts.tree);
    const counted = <Key>(found: Map<Key, Deployer>): Map<Key, Deployer> =>
      new Map([...found].filter(([, { path }]) => !isIgnored(path)));
    this.#charts = charts;
    this.#keys = new ChartKeys(
      charts,
      charts.folders.filter((chart) => !folders.isTestData(`${chart}/`)),
      limits,
    );
    this.#library = once(() => Library.open(charts.tree, limits));
    this.#scripts = once(async () => {
      const library = await this.#library();
      return Reach.ofScripts(library, counted(await findDeployers(library)));
    });
    this.#definitions = once(async () => {
      const library = await this.#library();
      return Reach.ofDefinitions(library, counted(await findDefinitions(library)));
    });
  }

  /** Undefined for a file that the commit lacks, or that is too large to open. */
  async textOf(path: string): Promise<string | undefined> {
    const { tree } = this.#charts;
    const entry = tree.entry(path);
    return entry && (await smallTexts(tree, [entry])).get(path);
  }

  /** The scripts and tools that name the file, or a folder around it that is not above `top`. */
  async deployersNaming(path: string, top = ""): Promise<Deployer[]> {
    const entry = this.#charts.tree.file(path);
    return entry ? (await this.#scripts()).deployersNaming(entry, top) : [];
  }

  /** One that takes any of these from its environment. */
  async deployerReading(variables: string[]): Promise<Deployer | undefined> {
    const reach = await this.#scripts();
    return variables.map((name) => reach.deployerReading(name)).find(Boolean);
  }

  async liveExcerpts(path: string): Promise<LiveStatements> {
    return (await this.#scripts()).liveExcerpts(path);
  }

  async mayBeEmbedded(path: string): Promise<boolean> {
    const { tree } = this.#charts;
    const entry = tree.file(path);
    if (!entry || foldersOf(tree).chartAround(path) !== undefined) return true;
    return (await this.#scripts()).mayEmbed(entry) || (await this.#definitions()).mayEmbed(entry);
  }

  /** Those that install some chart, and do not say which. */
  async deployersOfAnyChart(): Promise<Deployer[]> {
    const reach = await this.#scripts();
    const folders = foldersOf(this.#charts.tree);
    const naming = new Set(reach.namings.flatMap(([path, by]) => (folders.isChart(path) ? by.path : [])));
    return reach.deployers.filter(({ path, findsCharts }) => findsCharts && !naming.has(path));
  }

  async #chartNamedBy(deployer: Deployer | undefined): Promise<string | undefined> {
    const folders = foldersOf(this.#charts.tree);
    const { namings } = await this.#scripts();
    const charts = namings.flatMap(([path, by]) => (by.path === deployer?.path && folders.isChart(path) ? path : []));
    const around = deployer && folders.chartAround(deployer.path);
    return new Set(charts).size > 1 ? undefined : (charts[0] ?? (around || undefined));
  }

  async #asValues(path: string, text: string): Promise<Suspicion | undefined> {
    const folders = foldersOf(this.#charts.tree);
    const around = folders.chartAround(path) || undefined;
    const surroundings = folders.surroundingsOf(path);
    const fit = await this.#keys.bestFit(text);
    const chart = around ?? fit?.chart;
    const isEncrypted = encryptionOf(Buffer.from(text)) !== undefined;
    const isNamedSo = signs.NAMED_LIKE_VALUES.test(path);
    if (around !== undefined || isEncrypted || isNamedSo) return { sign: "values", chart };
    const isNear = surroundings === "deploy" || (surroundings !== "code" && signs.NAMES_STAGE.test(path));
    return fit && fit.share >= (isNear ? 0.5 : 0.8) ? { sign: "values", chart } : undefined;
  }

  /** Away from code, it speaks of deploys or of a stage, or lies in a folder that does, or beside objects at any depth. */
  async #liesAmongDeploys(path: string, text: string): Promise<boolean> {
    const { objectFiles } = await this.#library();
    const surroundings = foldersOf(this.#charts.tree).surroundingsOf(path);
    if (surroundings !== undefined) return surroundings === "deploy";
    const isDeveloperEnv = /(^|\/)\.env[^/]*$/.test(path);
    if (!isDeveloperEnv && (signs.USUAL_VALUES.test(text) || signs.NAMES_STAGE.test(path))) return true;
    const around = foldersAround(path).slice(1);
    return [...objectFiles].some((other) => around.includes(cleanPath(other, "..")));
  }

  #mayBeInstalled(chart: string): boolean {
    const charts = this.#charts;
    const { name = "", type } = charts.metadata(chart) ?? {};
    if (foldersOf(charts.tree).isTestData(`${chart}/`)) return false;
    return type !== "library" || charts.folders.some((other) => charts.dependsOn(other, name));
  }

  /** Whether the file has a top-level key in common with any of the others. */
  async sharesKeys(path: string, others: string[]): Promise<boolean> {
    const texts = await this.#charts.tree.texts(others);
    const known = new Set([...texts.values()].flatMap((text) => this.#keys.keysIn(text)));
    return known.size > 0 && this.#keys.keysIn((await this.textOf(path)) ?? "").some((key) => known.has(key));
  }

  /** What the file's own text and place say. */
  async #ownSign(entry: Entry, text: string): Promise<Suspicion | undefined> {
    const { path } = entry;
    const folders = foldersOf(this.#charts.tree);
    const chart = foldersAround(path).find(
      (it) => folders.isChart(it) && CHARTS_OWN.test(posix.relative(`/${it}`, `/${path}`)),
    );
    if (chart !== undefined) return this.#mayBeInstalled(chart) ? { sign: "chart", chart } : undefined;
    if (folders.isTestData(path)) return undefined;
    if (mayBeMisnamed(entry) && STARTS_OBJECT.test(text) && statesClusterObject(text)) return { sign: "object" };
    if (kindOf(entry) === "script" && /values\.ya?ml$/.test(path) && !path.includes("workflows/"))
      return { sign: "values" };
    if (kindOf(entry) !== "data") return undefined;
    if (KUSTOMIZATION.test(path)) return { sign: "object" };
    const isObject = statesClusterObject(text);
    if (isObject !== undefined) return isObject ? { sign: "object" } : undefined;
    if (signs.SETS_UP_MACHINES.test(path)) return undefined;
    const values = YAML.test(path) && (await this.#asValues(path, text));
    if (values) return values;
    const isInChart = Boolean(folders.chartAround(path));
    return isInChart || CONFIG_LANGUAGE.test(path) || (await this.#liesAmongDeploys(path, text))
      ? { sign: "place" }
      : undefined;
  }

  /** Undefined for a file that nothing speaks for, and for one that the commit lacks. */
  async suspicionOf(path: string): Promise<Suspicion | undefined> {
    const entry = this.#charts.tree.entry(path);
    if (!entry) return undefined;
    const library = await this.#library();
    await library.load([entry]);
    const text = library.textOf(path);
    const scripts = await this.#scripts();
    const own = await this.#ownSign(entry, text ?? "");
    const live = scripts.liveStatements(entry);
    const isCutUp = hasParts(entry);
    const capturing = scripts.deployerCapturing(entry);
    if (capturing && isCutUp && isShellScript(path, text) && live.deployer?.path !== path) {
      return { sign: "named", deployer: capturing, statements: statementsOfData(linesOf(text ?? "")) };
    }
    if (live.deployer && (isCutUp || live.deployer.path === path) && own?.sign !== "chart") {
      const statements = isCutUp ? live.statements : undefined;
      return { sign: "deploys", deployer: live.deployer, chart: await this.#chartNamedBy(live.deployer), statements };
    }
    if (text === undefined && !own && this.#mayHideSign(entry)) return { sign: "too-large" };

    // A script that a deploy runs, and that has no live part, does nothing that bears on it.
    const isIdle = isCutUp && !own;
    const naming = (): Deployer[] =>
      own?.sign === "object" ? scripts.deployersOfManifest(entry) : scripts.deployersNaming(entry);
    const deployer = await this.#mostTelling(isIdle ? [] : naming(), entry);
    const isPlain = own !== undefined && own.sign !== "place";
    if (!deployer) return own;
    const isChecker =
      /^(code|script)$/.test(kindOf(entry)) && !capturing && signs.SAYS_OTHER_WORK.test(posix.basename(path));
    if (deployer.isFaint && (isPlain || isChecker || statesClusterObject(text ?? "") === false)) return own;
    const sign = isPlain ? own.sign : "named";
    return {
      sign,
      deployer,
      chart: own?.chart ?? (sign === "object" ? undefined : await this.#chartNamedBy(deployer)),
    };
  }

  #mayHideSign(entry: Entry): boolean {
    const folders = foldersOf(this.#charts.tree);
    const isYaml = /\.ya?ml$/.test(entry.path) && kindOf(entry) === "data";
    return entry.type === "file" && (isYaml || kindOf(entry) === "script") && !folders.isTestData(entry.path);
  }

  /** A known tool says more than a controller, that more than a kustomization, and that more than a mere name. */
  async #mostTelling(naming: Deployer[], entry: Entry): Promise<Deployer | undefined> {
    const known = naming.find((it) => it.tool && !leavesDeployToOthers(it));
    if (known) return known;
    const definitions = await this.#definitions();
    const defining = [definitions.liveStatements(entry).deployer ?? [], definitions.deployersNaming(entry)].flat();
    const controller = defining.find(({ tool }) => tool !== "Kustomize");
    const firm = naming.filter(({ isFaint }) => !isFaint);
    return controller ?? firm.find((it) => !leavesDeployToOthers(it)) ?? firm[0] ?? defining[0] ?? naming[0];
  }
}
