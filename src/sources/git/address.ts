import type { GitRepositorySetting } from "../../config/operator.ts";
import type { Remote } from "./ask.ts";

export interface GitAddress {
  host: string;
  /** `owner/name`, in lower case. */
  fullName: string;
  name: string;
}

/** Reads `https://host/…`, `git@host:…` and `git@host/…` alike, with or without `.git`. */
export function parseGitAddress(url: string): GitAddress {
  const bare = url
    .trim()
    .toLowerCase()
    .replace(/^[a-z+]+:\/\//, "")
    .replace(/^[^/]*@/, "")
    .replace(/(\.git)?\/*$/, "");
  const [host = "", ...path] = bare.split(/[:/]+/);
  return { host, fullName: path.slice(-2).join("/"), name: path.at(-1) ?? "" };
}

export function isSameRepository(a: string, b: string): boolean {
  const [one, other] = [parseGitAddress(a), parseGitAddress(b)];
  return one.host === other.host && one.fullName === other.fullName;
}

/** The way into a repository that the operator has listed. */
export function listedRemote(listed: GitRepositorySetting[], address: string): Remote | undefined {
  const setting = listed.find(({ url }) => isSameRepository(url, address));
  return setting && { url: setting.url, token: process.env[setting.tokenEnv ?? ""] };
}
