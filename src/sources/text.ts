import { readFile } from "node:fs/promises";
import { code } from "../text/phrases.ts";
import { errorCode, InputError } from "./errors.ts";

export function encryptionOf(content: Buffer): "git-crypt" | "SOPS" | undefined {
  if (content.toString("latin1", 0, 9) === "\0GITCRYPT") return "git-crypt";
  return content.includes("ENC[AES256_GCM,") && /^\s*"?sops"?:/m.test(content.toString()) ? "SOPS" : undefined;
}

/** Why these bytes are not the file that their name promises, if they are not. */
export function placeholderKind(content: Buffer): string | undefined {
  if (content.toString("latin1", 0, 64).startsWith("version https://git-lfs."))
    return "a Git LFS pointer, not the file itself";
  const encryption = encryptionOf(content);
  return encryption && `encrypted with ${encryption}`;
}

export function decodeText(content: Buffer, name: string): string {
  const placeholder = placeholderKind(content);
  if (placeholder) throw new InputError(`${code(name)} is ${placeholder}`);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(content);
  } catch {
    throw new InputError(`${code(name)} is not UTF-8 text; save it as UTF-8`);
  }
}

export async function readTextFile(path: string): Promise<string> {
  const content = await readFile(path).catch((error: unknown) => {
    throw unreadableFile(path, error);
  });
  return decodeText(content, path);
}

export function unreadableFile(path: string, error: unknown): InputError {
  const reasons: Record<string, string> = { ENOENT: "does not exist", EISDIR: "is a folder, not a file" };
  return new InputError(`${code(path)} ${reasons[errorCode(error)] ?? `cannot be read (${errorCode(error)})`}`);
}
