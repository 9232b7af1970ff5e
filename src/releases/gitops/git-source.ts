// Tells which commit a definition's git source stands for.

import maxSatisfying from "semver/ranges/max-satisfying.js";
import validRange from "semver/ranges/valid.js";
import type { Gap } from "../../model/gap.ts";
import type { ChartSource, Revision } from "../../model/object-sources.ts";
import { asInputFault, InputError, withoutCredentials } from "../../sources/errors.ts";
import { parseGitAddress } from "../../sources/git/address.ts";
import type { Tree } from "../../sources/git/tree.ts";
import { code } from "../../text/phrases.ts";
import type { ExtractionContext } from "../extractor.ts";

export interface GitSource {
  url: string;
  ref: string;
  /** A path that it is read for. It tells a mirror of this repository from another one. */
  probe: string;
  /** `flux bootstrap` writes it into the repository that it names, which may have been renamed since. */
  isOfBootstrap?: boolean;
}

export type SourcePlace =
  { kind: "found"; tree: Tree; at?: Revision; gaps: Gap[]; isFixed?: boolean } | { kind: "unknown"; reason: string };

const USUAL_BRANCHES = ["", "HEAD", "main", "master"];
const isCommitId = (ref: string): boolean => /^[\da-f]{7,64}$/.test(ref);

export async function isThisRepository(
  context: ExtractionContext,
  { url, probe, isOfBootstrap }: Omit<GitSource, "ref">,
): Promise<boolean> {
  const { address } = await context.home();
  const hasPath = typeof context.tree.find(probe) === "object";
  if (address === undefined || url === "") return hasPath;
  const [own, named] = [parseGitAddress(address), parseGitAddress(url)];
  if (own.fullName === named.fullName) return true;
  // A fork keeps the name. A mirror on another host need not.
  const mayHaveOtherName = (own.host !== named.host || isOfBootstrap === true) && probe !== "";
  return hasPath && (own.name === named.name || mayHaveOtherName);
}

async function pinned(
  { outside }: ExtractionContext,
  repository: string | undefined,
  stated: string,
): Promise<SourcePlace> {
  const tags = await outside.tags(repository);
  const isRange = /[*<>=^~ ]|\.x$/.test(stated) && validRange(stated) !== null;
  const ref = isRange ? maxSatisfying(tags, stated) : stated || "HEAD";
  if (ref === null) throw new InputError(`no tag matches ${code(stated)}`);
  const tree = await outside.treeAt({ repository, ref });
  const isFixed = tags.includes(ref) || isCommitId(ref);
  return { kind: "found", tree, at: { repository, ref, commit: tree.revision }, gaps: [], isFixed };
}

export async function placeOf(context: ExtractionContext, source: GitSource): Promise<SourcePlace> {
  const { tree } = context;
  const ref = source.ref.replace(/^refs\/(heads|tags)\//, "");
  const isOwn = await isThisRepository(context, source);
  const { branches } = await context.home();
  if (isOwn && [...USUAL_BRANCHES, ...branches].includes(ref)) return { kind: "found", tree, gaps: [] };
  try {
    return await pinned(context, isOwn ? undefined : source.url, ref);
  } catch (error) {
    const { message } = asInputFault(error);
    if (!isOwn)
      return { kind: "unknown", reason: `it lies in ${code(withoutCredentials(source.url))}, and ${message}` };
    if (isCommitId(ref) || /^\D?\d|[*<>=^~]/.test(ref)) return { kind: "unknown", reason: message };
    const reason = `the branch ${code(ref)} was not found, so this commit stands in for it`;
    return { kind: "found", tree, gaps: [{ reason, inputs: [] }] };
  }
}

export function chartAt(place: SourcePlace, path: string): ChartSource {
  if (place.kind === "found") return { kind: "folder", path, at: place.at };
  return { kind: "unknown", name: path, reason: `its chart is not read: ${place.reason}` };
}

/** A change to these files deploys nothing until the pin moves, so they count as read. */
export function pinnedInputs(place: SourcePlace, paths: string[]): string[] {
  return place.kind === "found" && place.isFixed && !place.at?.repository ? paths : [];
}
