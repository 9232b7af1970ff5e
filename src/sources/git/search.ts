import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import PQueue from "p-queue";
import { matchesAny } from "../../config/glob.ts";
import { MIB } from "../../config/operator.ts";
import type { Entry, Tree } from "./tree.ts";

/** Up to so many files are named to git one by one. */
const MOST_NAMED = 200;
const MOST_ENDINGS = 50;
const MOST_READ = 500;
const MOST_BYTES_READ = 12 * MIB;

/** By pattern and blob. Base and head share most files, and so do one push and the next. */
const verdicts = new LRUCache<string, boolean>({ max: 100_000 });
const searches = new PQueue({ concurrency: 1 });

/** Of git's pathspecs, we use globs, `:!glob` and `:(literal)path`. */
function filesNamedBy({ entries }: Tree, pathspecs: string[]): Entry[] {
  const excluded = pathspecs.flatMap((spec) => (spec.startsWith(":!") ? spec.slice(2) : []));
  const literal = new Set(pathspecs.flatMap((spec) => /^:\(literal\)(.*)/s.exec(spec)?.[1] ?? []));
  const globs = pathspecs.filter((spec) => !spec.startsWith(":"));
  const isExcluded = (path: string): boolean => excluded.some((glob) => matchesAny([glob, `${glob}/*`], path));
  return entries.filter(
    ({ path, type }) => type === "file" && (literal.has(path) || matchesAny(globs, path)) && !isExcluded(path),
  );
}

/** As few files as one chart has are likely to be read anyway, and then git unpacks them only once. */
async function pathsByReading(tree: Tree, files: Entry[], wanted: string | string[]): Promise<Set<string> | undefined> {
  if (files.length === 0) return new Set();
  if (typeof wanted === "string" || files.length > MOST_READ) return undefined;
  // Git's own search passes over a blob that it lacks, which then costs only those who read it.
  const blobs = await tree.store
    .read(
      files.map(({ id }) => id),
      MOST_BYTES_READ,
    )
    .catch(() => undefined);
  const holdsWord = (blob?: Buffer): boolean =>
    !blob?.subarray(0, 8000).includes(0) && wanted.some((word) => blob?.includes(word));
  return blobs && new Set(files.flatMap(({ id, path }) => (holdsWord(blobs.get(id)) ? path : [])));
}

async function pathsByGit(tree: Tree, files: Entry[], patterns: string[], pathspecs: string[]): Promise<Set<string>> {
  const scope = files.length > MOST_NAMED ? pathspecs : files.map(({ path }) => `:(literal)${path}`);
  const listing = await tree.store.run(["grep", "-lzI", ...patterns, tree.revision, "--", ...scope], {}, [1]);
  return new Set(listing.split("\0").map((name) => name.slice(tree.revision.length + 1)));
}

/** The text files, among those that the pathspecs name, that hold one of the words or match an extended regular expression. */
export function searchTree(tree: Tree, wanted: string | string[], pathspecs: string[]): Promise<Entry[]> {
  return search(tree, wanted, filesNamedBy(tree, pathspecs), pathspecs);
}

/** The same, among these files. */
export function searchFiles(tree: Tree, wanted: string[], files: Entry[]): Promise<Entry[]> {
  const endings = new Set(files.map(({ path }) => `*${/\.\w+$|\w*$/.exec(path)?.[0]}`));
  return search(tree, wanted, files, endings.size > MOST_ENDINGS ? ["*"] : [...endings]);
}

/** `pathspecs` take in at least the candidates. */
function search(tree: Tree, wanted: string | string[], candidates: Entry[], pathspecs: string[]): Promise<Entry[]> {
  const patterns =
    typeof wanted === "string" ? ["-E", "-e", wanted] : ["-F", ...wanted.flatMap((word) => ["-e", word])];
  const prefix = shortDigest(patterns.join("\n"));
  const find = async (): Promise<Entry[]> => {
    const files = new Map(candidates.map((entry) => [entry, verdicts.get(prefix + entry.id)]));
    const unknown = [...files.keys()].filter((entry) => files.get(entry) === undefined);
    const found =
      (await pathsByReading(tree, unknown, wanted)) ?? (await pathsByGit(tree, unknown, patterns, pathspecs));
    for (const { id, path } of unknown) verdicts.set(prefix + id, found.has(path));
    return [...files].flatMap(([entry, verdict]) => ((verdict ?? found.has(entry.path)) ? entry : []));
  };
  return searches.add(find, { throwOnTimeout: true });
}

const shortDigest = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 12);
