// Says what became of each changed file. A suspect is unread unless there is evidence of what its change does.

import { liesUnder } from "../../config/glob.ts";
import { CONFIG_FILES } from "../../config/repository.ts";
import { groupBy } from "../../kube/json.ts";
import type { Release } from "../../model/release.ts";
import { chartFolderOf, isOnlyParent, releaseTitle, valuesFilesOf } from "../../model/release.ts";
import type { FileFate, Unread } from "../../model/unread.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { closureOf, kustomizationIn } from "../../sources/kustomize/closure.ts";
import { SuspectChanges } from "../../suspects/changes.ts";
import type { Deployer } from "../../suspects/deployers.ts";
import { leavesDeployToOthers } from "../../suspects/deployers.ts";
import type { Suspicion } from "../../suspects/net.ts";
import { CONTROLLERS } from "../../suspects/signs.ts";
import { code, listed } from "../../text/phrases.ts";
import type { Catalog } from "../catalog.ts";
import type { CatalogContext } from "../catalog-context.ts";
import type { Pairing } from "../pairing.ts";
import { Evidence } from "./evidence.ts";
import { objectionToGuess, secondDeployerOf } from "./other-deployers.ts";
import { reportedChanges, unlistedChanges } from "./reported.ts";
import { isShownBy } from "./scripts.ts";
import { isWithin } from "./unmodelled.ts";
import { asRelease, BY_RENDERING, leftOut, notFollowedReason, unreadSuspect } from "./wording.ts";

export interface Accounting {
  base: Catalog;
  head: Catalog;
  pairing: Pairing;
  /** The patterns of `unrelated`, from the base branch. */
  unrelated: string[];
  isSelected(release: Release): boolean;
}

/** What is seen to apply a file: nothing, or a script or a tool that is not followed. */
export type Applier = "nothing" | "unfollowed";

export interface Account {
  files: FileFate[];
  unread: Unread[];
  /** The guesses that may well be deployed in some other way. */
  doubted: Release[];
  /** Undefined for a file that bears no sign of a deploy, or that a definition has to do with. */
  applierOf(path: string): Promise<Applier | undefined>;
}

type Verdict = FileFate | (Unread & { fate: "unread" });

const read = (path: string, reason: string): Verdict => ({ path, fate: "read", reason });
const unrelated = (path: string, reason: string): Verdict => ({ path, fate: "unrelated", reason });
const unread = (file: Unread): Verdict => ({ ...file, fate: "unread" });
const titles = (releases: Release[]): string => listed(releases.map(({ id }) => code(releaseTitle(id))));
const isController = (deployer: Deployer): boolean => CONTROLLERS.some(([tool]) => tool === deployer.tool);
const leavesDeployOpen = (it: Deployer): boolean =>
  Boolean(it.isFaint || it.onlyCommits || leavesDeployToOthers(it) || it.tool === "Kustomize");
const isGuessAtKubectl = ({ source: { definition } }: Release): boolean =>
  definition.tool === "kubectl" && definition.isGuessed === true;
const isDescribed = ({ source: { definition } }: Release): boolean => !definition.file && !definition.isGuessed;

class Accountant {
  readonly #context: CatalogContext;
  readonly #accounting: Accounting;
  readonly #evidence: Evidence;
  readonly #suspects: SuspectChanges;
  readonly #releases: Release[];
  readonly #valuesByFolder: Map<string, string[]>;
  readonly doubted = new Map<Release, string>();

  constructor(context: CatalogContext, accounting: Accounting, evidence: Evidence) {
    const { base, head } = accounting;
    this.#context = context;
    this.#accounting = accounting;
    this.#evidence = evidence;
    this.#suspects = new SuspectChanges(base.charts, head.charts, context.engine.limits, (path) =>
      this.#isIgnored(path),
    );
    this.#releases = [...base.releases.values(), ...head.releases.values()];
    const values = new Set(this.#releases.flatMap(({ source }) => valuesFilesOf(source)));
    this.#valuesByFolder = groupBy(values, (path) => cleanPath(path, ".."));
  }

  #isIgnored(path: string): boolean {
    return liesUnder(
      this.#accounting.unrelated.map((pattern) => cleanPath(pattern)),
      path,
    );
  }

  async doubtGuesses(): Promise<void> {
    const { pairing, head } = this.#accounting;
    for (const { head: release } of pairing.pairs.filter(({ isTouched }) => isTouched)) {
      const objection = await objectionToGuess(head, this.#suspects.head, release);
      if (objection) this.doubted.set(release, objection);
    }
  }

  /** The configuration, and what it says of a file. */
  async byConfiguration(path: string): Promise<Verdict | undefined> {
    if (CONFIG_FILES.some((name) => name === path)) return read(path, "it is the configuration");
    const stating = this.#releases.filter(({ policy: { stored } }) => stored?.kind === "file" && stored.path === path);
    if (stating.length > 0) return read(path, `it records what is deployed of ${titles(stating)}`);
    if (!this.#isIgnored(path)) return undefined;
    const using = [...(await this.#evidence.rendering(path)), ...this.#evidence.redefining(path)];
    return using.length > 0 ? read(path, `it goes into ${titles(using)}`) : unrelated(path, "`unrelated` names it");
  }

  /** Only base can tell who reads a file that is deleted. */
  #secondDeployer(path: string, known?: Release[]): Promise<Deployer | undefined> {
    const side = this.#accounting.head.tree.file(path) ? "head" : "base";
    return secondDeployerOf(this.#accounting[side], this.#suspects[side], path, known);
  }

  async #rendered(path: string, releases: Release[]): Promise<Verdict> {
    const { isSelected } = this.#accounting;
    if (!releases.some(isSelected))
      return unrelated(path, `it goes into ${titles(releases)}, which this run leaves out`);
    const guess = releases.find((release) => this.doubted.has(release));
    if (guess) {
      const way = asRelease(chartFolderOf(guess.source) ?? "", valuesFilesOf(guess.source));
      return unread({ path, reason: this.doubted.get(guess) ?? "", ...way });
    }
    const isDefined = releases.every(({ source }) => source.definition.file !== undefined);
    const second = isDefined ? await this.#secondDeployer(path, releases) : undefined;
    if (second) return unread({ path, reason: notFollowedReason(second), ...BY_RENDERING });
    return read(path, `it goes into the render of ${titles(releases)}`);
  }

  /** A file that an extractor newly cannot read has changed in more than its comments. */
  #breaks(path: string): boolean {
    const { base, head } = this.#accounting;
    const faultsOf = ({ unfollowed }: Catalog): string[] =>
      unfollowed.flatMap((it) => (it.path === path ? it.reason : []));
    return faultsOf(head).length > faultsOf(base).length;
  }

  /** Undefined where no release speaks for the change. `reported` is what an extractor says against it. */
  async byEvidence(path: string, reported: Unread | undefined): Promise<Verdict | undefined> {
    const rendering = await this.#evidence.rendering(path);
    const redefined = this.#evidence.redefining(path);
    if (rendering.length > 0 && !this.#suspects.isToolsOwn(path)) {
      return reported ? unread(reported) : this.#rendered(path, rendering);
    }
    if (redefined.length === 0 && !this.#breaks(path)) {
      const proof = await this.#suspects.whyIdle(path);
      if (proof) return unrelated(path, proof);
    }
    if (reported) return unread(reported);
    if (redefined.length > 0) {
      const { changed, all } = await this.#suspects.statementsOf(path);
      return isShownBy(redefined, changed, all)
        ? read(path, `it changes the definition of ${titles(redefined)}`)
        : undefined;
    }
    const pinning = this.#evidence.pinning(path);
    if (pinning.length === 0 || (await this.#secondDeployer(path))) return undefined;
    return unrelated(path, `${titles(pinning)} reads it from a fixed revision, which stays`);
  }

  /** `isReported` where an extractor has something to say against the file, so that something does apply it. */
  async applierOf(path: string, isReported: boolean): Promise<Applier | undefined> {
    const suspicion = await this.#suspects.suspicionOf(path);
    if (!suspicion || this.#evidence.listing(path).length > 0) return undefined;
    const { deployer } = suspicion;
    if (!deployer || leavesDeployOpen(deployer)) return isReported ? undefined : "nothing";
    // A controller's definitions were followed, and do not lead to it.
    return isController(deployer) ? undefined : "unfollowed";
  }

  /** The releases of the controller that names a manifest's folder, all of which was followed. */
  #leavingOut(path: string, { sign, deployer }: Suspicion): Release[] {
    if (sign !== "object" || !deployer || !isController(deployer)) return [];
    const isOfFolder = ({ source }: Release): boolean =>
      source.definition.file === deployer.path && isWithin(source.manifests?.paths ?? [], path);
    const releases = [...this.#accounting.head.releases.values()].filter(isOfFolder);
    return releases.every(({ source }) => source.gaps.length === 0 && !source.manifests?.at) ? releases : [];
  }

  /** The kustomization beside a manifest that nothing names. */
  async #kustomizationLeavingOut(path: string, { sign, deployer }: Suspicion): Promise<string | undefined> {
    const { tree, limits } = this.#accounting.head;
    const folder = cleanPath(path, "..");
    const kustomization = kustomizationIn(tree, folder);
    if (sign !== "object" || deployer || !tree.file(path) || !kustomization || kustomization === path) return undefined;
    const { inputs, fault } = await closureOf(tree, folder, {}, limits);
    return fault || inputs.has(path) ? undefined : kustomization;
  }

  async bySuspicion(path: string): Promise<Verdict> {
    const valuesBeside = this.#valuesByFolder.get(cleanPath(path, ".."));
    const suspicion = await this.#suspects.suspicionOf(path, valuesBeside);
    const listing = this.#evidence.listing(path);
    const isMute = !suspicion?.deployer || suspicion.sign === "object";
    if (listing.length > 0 && isMute) {
      const parents = listing.filter(isOnlyParent).filter(({ source }) => source.definition.file === path);
      const reason =
        parents.length > 0
          ? `it changes ${titles(parents)}, and what that does to the definitions below is not predicted`
          : `it goes into the definition of ${titles(listing)}, and changes nothing of it that is followed`;
      return unread({ path, reason, ...BY_RENDERING });
    }
    if (!suspicion) return unrelated(path, this.#suspects.whyClear(path));
    const leavingOut = this.#leavingOut(path, suspicion);
    const isDeleted = !this.#accounting.head.tree.file(path);
    if (leavingOut.length > 0) return unread(leftOut(path, titles(leavingOut), isDeleted));
    const unlisting = await this.#kustomizationLeavingOut(path, suspicion);
    if (unlisting) return unread(leftOut(path, code(unlisting), false));
    const describedCharts = this.#releases.filter(isDescribed).flatMap(({ source }) => chartFolderOf(source) ?? []);
    const isOfOtherRelease = this.#context.origin.kind === "flags" && !describedCharts.includes(suspicion.chart ?? "/");
    if (isOfOtherRelease) return unrelated(path, "it has nothing to do with the chart that this run is about");
    return unread(unreadSuspect(path, suspicion, describedCharts));
  }
}

export async function accountForFiles(context: CatalogContext, accounting: Accounting): Promise<Account> {
  const { base, head, pairing, isSelected } = accounting;
  const changed = head.tree.changedSince(base.tree).sort();
  if (base.fault || head.fault) {
    const reason = "the configuration cannot be read";
    const files = changed.map((path): FileFate => ({ path, fate: "unread", reason }));
    return { files, unread: [], doubted: [], applierOf: async () => undefined };
  }
  const accountant = new Accountant(context, accounting, await Evidence.of(base, head, pairing));
  await accountant.doubtGuesses();
  const reported = await reportedChanges(changed, [base, head], isSelected);
  const settled = new Map<string, Verdict | undefined>();
  for (const path of changed) {
    settled.set(
      path,
      (await accountant.byConfiguration(path)) ?? (await accountant.byEvidence(path, reported.get(path))),
    );
  }
  const unlisted = await unlistedChanges(
    context,
    changed.filter((path) => !settled.get(path)),
    [base, head],
  );
  const verdicts: Verdict[] = [];
  // What an extractor says is the most exact, so it comes first.
  for (const path of new Set([...reported.keys(), ...changed])) {
    const verdict = settled.get(path);
    const found = unlisted.get(path);
    verdicts.push(verdict ?? (found ? unread(found) : await accountant.bySuspicion(path)));
  }
  return {
    files: verdicts.map(({ path, fate, reason }) => ({ path, fate, reason })),
    unread: verdicts.flatMap(({ fate: _, ...file }) => ("settleWith" in file ? file : [])),
    doubted: [...accountant.doubted.keys(), ...pairing.pairs.map((pair) => pair.head).filter(isGuessAtKubectl)],
    applierOf: (path) => accountant.applierOf(path, reported.has(path)),
  };
}
