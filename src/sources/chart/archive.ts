import { gunzipSync } from "node:zlib";
import { code } from "../../text/phrases.ts";
import { ChartError, errorCode } from "../errors.ts";
import { placeholderKind } from "../text.ts";
import type { Budget } from "./budget.ts";

export type Files = Map<string, Buffer>;

/** Room for tar's own headers and padding. */
const TAR_OVERHEAD = 16 * 2 ** 20;

export const isSafePath = (path: string): boolean => path.split("/").every((name) => !/^\.{0,2}$|\\/.test(name));

/** A chart archive's regular files, in memory and without its top folder. Links are left out. */
export async function expandArchive(archive: Buffer, name: string, budget: Budget): Promise<Files> {
  const invalid = new ChartError(`${code(name)} is ${placeholderKind(archive) ?? "not a valid chart archive"}`);
  let tarball: Buffer;
  try {
    tarball = gunzipSync(archive, { maxOutputLength: budget.bytesLeft + TAR_OVERHEAD });
  } catch (error) {
    throw errorCode(error) === "ERR_BUFFER_TOO_LARGE" ? budget.tooLarge() : invalid;
  }
  // The parser would unpack a second layer of compression, outside the budget.
  if (tarball.toString("latin1", 257, 262) !== "ustar") throw invalid;
  const { Parser } = await import("tar");
  const files: Files = new Map();
  return new Promise((resolve, reject) => {
    const parser = new Parser({ strict: true });
    parser.on("entry", (entry: import("tar").ReadEntry) => {
      const path = entry.path.replace(/^(\.\/)?[^/]*\//, "");
      const chunks: Buffer[] = [];
      const isFile = /File$/.test(entry.type);
      try {
        if (isFile && !isSafePath(path)) throw new ChartError(`${code(name)} holds a path that leaves its folder`);
        budget.spend(1, entry.size);
      } catch (error) {
        return reject(error);
      }
      if (isFile) entry.on("end", () => files.set(path, Buffer.concat(chunks)));
      entry.on("data", (chunk) => chunks.push(chunk));
    });
    parser.on("error", () => reject(invalid));
    parser.on("end", () => resolve(files));
    parser.end(tarball);
  });
}
