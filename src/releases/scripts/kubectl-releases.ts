// Makes releases of the calls of `kubectl apply`. What is not followed is said, so that a change to it is unread.

import { append, groupBy } from "../../kube/json.ts";
import type { Filling } from "../../model/fillings.ts";
import type { StatedGap } from "../../model/gap.ts";
import type { ManifestRecipe, ManifestSource } from "../../model/object-sources.ts";
import type { DeletedFirst } from "../../model/options.ts";
import type { Release } from "../../model/release.ts";
import { newRelease, releaseKey } from "../../model/release.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { code } from "../../text/phrases.ts";
import { isWithin } from "../accounting/unmodelled.ts";
import type { Extraction, ExtractionContext } from "../extractor.ts";
import { combine, digestOf, extraction, unfollowedFile } from "../extractor.ts";
import { isTestInput } from "../fixtures.ts";
import { filesWithKind } from "../gitops/folders.ts";
import { guessEnvironment, releaseNameFor } from "../names.ts";
import { MANIFEST_FILE, nameForFolder } from "../plain-manifests.ts";
import { isOn } from "./arguments.ts";
import type { Edit } from "./edits.ts";
import { reaches } from "./edits.ts";
import { releasesOfInline } from "./inline-releases.ts";
import type { KubectlCall } from "./kubectl-calls.ts";
import {
  contextOf,
  definitionOf,
  destinationOf,
  gapsOfCall,
  isLocalCall,
  namespaceOf,
  scriptOf,
  unmodelledCall,
  withFilledCommand,
} from "./kubectl-calls.ts";
import { optionsOfApply, refusalOfFlags } from "./kubectl-command.ts";
import type { Applying } from "./kubectl-paths.ts";
import { isInlineCall, waysToApply } from "./kubectl-paths.ts";
import { distinctDeletions } from "./kubectl-targets.ts";
import { keepWithin, PastLimit } from "./limits.ts";

type Followed = Applying & { manifests: ManifestSource };
type Group = [Followed, ...Followed[]];

const OF_COPY = "its command names a place outside the repository, which is guessed to hold these files";

function editsOf({ call, manifests: { inputs, paths } }: Followed): Edit[] {
  const isApplied = (folder: string): boolean =>
    isOn(call.command, "recursive") ? isWithin(paths, folder) : paths.includes(folder);
  const addsFile = ({ place, start }: Edit): boolean => {
    if (place === undefined) return false;
    // With a variable in the file's name, `place` is its folder.
    if (start !== undefined) return isApplied(place);
    return MANIFEST_FILE.test(place) && isApplied(cleanPath(place, ".."));
  };
  return call.edits.filter((edit) => addsFile(edit) || inputs.some((path) => reaches(edit, path)));
}

function gapsOf(followed: Followed): string[] {
  const { call } = followed;
  return [
    ...gapsOfCall(call),
    ...editsOf(followed).map(({ tool }) => `the deploy first changes its files with ${code(tool)}`),
  ];
}

function folderOf({ paths: [path = ""], inputs, recipe }: ManifestSource): string {
  return recipe.kind === "files" && inputs.includes(path) ? cleanPath(path, "..") : path;
}

function environmentOf({ call, manifests }: Followed): string | undefined {
  const places = [namespaceOf(call) ?? "", destinationOf(call) ?? ""];
  const picked = Object.values(call.world.assumed).findLast((value) => folderOf(manifests).split("/").includes(value));
  return guessEnvironment(...manifests.paths, ...places) ?? picked ?? call.world.environment;
}

/** Where and how it applies. */
function placeOf(followed: Followed): string {
  const { call, manifests } = followed;
  const place = [
    folderOf(manifests),
    manifests.recipe.kind,
    namespaceOf(call),
    contextOf(call),
    environmentOf(followed),
  ];
  return JSON.stringify([place, optionsOfApply(call.command)]);
}

/** The files of one folder that a run applies one by one are one release. A command that prunes stands alone. */
function runOf({ call, manifests }: Followed): string {
  const prunes = optionsOfApply(call.command).prunes === "always";
  return JSON.stringify([call.lineage[0], call.labels, call.world.assumed, prunes && manifests.paths]);
}

const inputsOf = (group: Group): string[] => [...new Set(group.flatMap(({ manifests }) => manifests.inputs))];

/** Of runs that apply the same files or only some of them, the one with the most speaks for all. */
function widestRuns(inOnePlace: Followed[]): Group[] {
  const runs = [...groupBy(inOnePlace, runOf).values()].sort((a, b) => inputsOf(b).length - inputsOf(a).length);
  const kept: Group[] = [];
  for (const run of runs) {
    const wider = kept.find((other) => new Set([...inputsOf(other), ...inputsOf(run)]).size === inputsOf(other).length);
    if (wider) wider.push(...run);
    else kept.push(run);
  }
  return kept;
}

const fillingsIn = ({ manifests }: Followed): ManifestRecipe["fillings"] => manifests.recipe.fillings;

function fillingsAt({ manifests: { recipe } }: Followed, path: string): Filling[] | undefined {
  return recipe.kind === "files" ? recipe.fillings?.[path] : recipe.fillings;
}

function manifestsOf(group: Group): ManifestSource {
  const [{ manifests }] = group;
  if (manifests.recipe.kind !== "files") return manifests;
  const files = inputsOf(group);
  const paths = [...new Set(group.flatMap((it) => it.manifests.paths))];
  const fillings = group.some(fillingsIn) ? Object.assign(Object.create(null), ...group.map(fillingsIn)) : undefined;
  return { paths, recipe: { kind: "files", files, fillings }, inputs: files };
}

/** A template that is applied several times in one place, filled in differently, is no one release. */
function fillsAlike(inOnePlace: Followed[]): boolean {
  const uses = inOnePlace.flatMap((it) =>
    it.manifests.inputs.map((path) => ({ path, how: JSON.stringify(fillingsAt(it, path)) })),
  );
  return [...groupBy(uses, ({ path }) => path).values()].every(([first, ...rest]) =>
    rest.every(({ how }) => how === first.how),
  );
}

function deletedFirstIn(group: Group): DeletedFirst[] {
  const all = group.flatMap(({ call, manifests }) =>
    call.deleted.map((deleted) => {
      // A kustomization's objects come from other folders too.
      const isWhole =
        "path" in deleted && manifests.recipe.kind === "kustomization" && manifests.paths.includes(deleted.path);
      return isWhole ? { path: "" } : deleted;
    }),
  );
  return distinctDeletions(all);
}

function releaseOf(group: Group): Release {
  const [first] = group;
  const { call } = first;
  const file = scriptOf(call);
  const namespace = namespaceOf(call) ?? "default";
  const options = optionsOfApply(call.command);
  const refusal = refusalOfFlags(call.command);
  const isGuessed = group.every(({ isOfCopy }) => isOfCopy) || undefined;
  const gaps = [...group.flatMap(gapsOf), ...(isGuessed ? [OF_COPY] : [])];
  const digest = digestOf([...new Set(group.map((it) => digestOf([it.call.command.operands, it.call.command.flags])))]);
  return newRelease({
    id: { name: nameForFolder(folderOf(first.manifests), namespace), namespace, environment: environmentOf(first) },
    source: {
      definition: { ...definitionOf(call), isGuessed, digest },
      chart: { kind: "none" },
      manifests: manifestsOf(group),
      options: {
        ...options,
        restarts: call.restarts,
        kubectl: { ...options.kubectl, deletedFirst: deletedFirstIn(group) },
      },
      gaps: [...new Set(gaps)].map((reason) => ({ reason, inputs: [] })),
      refusals: refusal
        ? [{ file, reason: refusal, isCertain: true, remedy: "Correct the command's flags." }]
        : undefined,
    },
    policy: { deployer: "kubectl" },
    inputs: group.flatMap((it) => [...it.call.lineage, ...it.call.inputs]),
  });
}

/** Namesakes are told apart by their clusters, or else named after their whole paths. */
function toldApart(namesakes: Release[]): Release[] {
  if (namesakes.length === 1) return namesakes;
  const clusters = new Set(namesakes.map(({ source }) => source.definition.destination));
  return namesakes.map((release) => {
    const { id, source } = release;
    if (clusters.size === namesakes.length) {
      const environment = [id.environment, source.definition.destination].filter(Boolean).join("/") || undefined;
      return { ...release, id: { ...id, environment } };
    }
    const path = source.manifests?.paths[0]?.replace(/\.(ya?ml|json)$/, "") ?? "";
    return { ...release, id: { ...id, name: releaseNameFor(path) } };
  });
}

/** Placeholders would be taken for faults, so files that the deploy fills in are not predicted. */
function unfollowedEdit(followed: Followed): StatedGap[] {
  const { call, manifests } = followed;
  const edit = editsOf(followed).find(({ isOfImage }) => !isOfImage);
  if (!edit) return [];
  const reason = `${code(scriptOf(call))} changes the files with ${code(edit.tool)} before kubectl applies them`;
  return [{ path: scriptOf(call), reason, inputs: manifests.inputs, lineage: call.lineage }];
}

/** Said aloud, so that a release whose template becomes too free is not taken for dropped. */
function unfollowedFilters(call: KubectlCall, unfilled: string[] = []): StatedGap[] {
  if (!(call.saved ?? call.stdin)?.filters) return [];
  const reason = `what ${code(scriptOf(call))} fills in before kubectl applies it is known only when it runs`;
  return [{ path: scriptOf(call), reason, inputs: unfilled, lineage: call.lineage }];
}

async function releasesOfFiles(context: ExtractionContext, ways: Applying[]): Promise<Extraction> {
  const found = extraction();
  if (ways.length === 0) return found;
  // Argo CD and Flux are followed from their definitions, whoever applies those.
  const definitions = new Set(await filesWithKind(context, "Application|ApplicationSet|HelmRelease|Kustomization"));
  const followed: Followed[] = [];
  for (const { call, manifests, unfilled, isOfCopy } of ways) {
    if (manifests?.paths.some((path) => isTestInput(context, path))) continue;
    const isOwn = manifests !== undefined && !manifests.inputs.some((path) => definitions.has(path));
    const edited = isOwn ? unfollowedEdit({ call, manifests }) : [];
    found.unfollowed.push(...edited, ...(manifests ? [] : unfollowedFilters(call, unfilled)));
    if (isOwn && edited.length === 0) followed.push({ call, manifests, isOfCopy });
    else found.unmodelled.push(unmodelledCall(call));
  }
  const releases: Release[] = [];
  for (const inOnePlace of groupBy(followed, placeOf).values()) {
    const isFollowed = fillsAlike(inOnePlace) ? () => true : (it: Followed) => !fillingsIn(it);
    append(releases, widestRuns(inOnePlace.filter(isFollowed)).map(releaseOf));
    append(
      found.unmodelled,
      inOnePlace.filter((it) => !isFollowed(it)).map(({ call }) => unmodelledCall(call)),
    );
  }
  return { ...found, releases: [...groupBy(releases, releaseKey).values()].flatMap(toldApart) };
}

export async function releasesOfApplies(context: ExtractionContext, calls: KubectlCall[]): Promise<Extraction> {
  const unfollowed: StatedGap[] = [];
  const ways: Applying[] = [];
  let inlineSize = 0;
  for (const call of calls) {
    try {
      if (isInlineCall(call)) keepWithin("inline", inlineSize);
      const found = await waysToApply(context, call);
      inlineSize += JSON.stringify(found[0]?.inline ?? "").length;
      ways.push(...found.map((way) => ({ ...way, call: withFilledCommand(way.call) })));
    } catch (error) {
      if (!(error instanceof PastLimit)) throw error;
      unfollowed.push(unfollowedFile(scriptOf(call), error.message));
    }
  }
  const deploys = ways.filter(({ call }) => !isLocalCall(call));
  const ofFiles = deploys.filter(({ inline }) => !inline);
  const ofScripts = deploys.flatMap(({ call, inline }) => (inline ? { call, inline } : []));
  return combine([extraction({ unfollowed }), await releasesOfFiles(context, ofFiles), releasesOfInline(ofScripts)]);
}
