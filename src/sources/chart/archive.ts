import { gunzipSync } from "node:zlib";
import type { TarHeader } from "modern-tar";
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
  const pathOf = (header: TarHeader): string => header.name.replace(/^(\.\/)?[^/]*\//, "");
  const filter = (header: TarHeader): boolean => {
    budget.spend(1, header.size);
    if (header.type !== "file") return false;
    if (!isSafePath(pathOf(header))) throw new ChartError(`${code(name)} holds a path that leaves its folder`);
    return true;
  };
  const { unpackTar } = await import("modern-tar");
  try {
    const tarball = gunzipSync(archive, { maxOutputLength: budget.bytesLeft + TAR_OVERHEAD });
    const entries = await unpackTar(tarball, { strict: true, filter });
    return new Map(entries.map(({ header, data }) => [pathOf(header), Buffer.from(data ?? [])]));
  } catch (error) {
    if (error instanceof ChartError) throw error;
    if (errorCode(error) === "ERR_BUFFER_TOO_LARGE") throw budget.tooLarge();
    throw new ChartError(`${code(name)} is ${placeholderKind(archive) ?? "not a valid chart archive"}`);
  }
}
