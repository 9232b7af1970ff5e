// Reads a reference to a folder in another git repository, as Kustomize spells it.

export const LOOKS_REMOTE = /:\/\/|^[\w-]+@|^git::|^[\w-]+(\.[\w-]+)+[/:].*\/|\?(ref|version)=/;

const ADDRESS = /^(?:git::)?((?:https?|ssh):\/\/[^/]+\/|[\w-]+@[\w.-]+[:/]|github\.com[:/])([^?]+)(?:\?(.*))?$/i;
/** Where the repository's name ends, in the order in which Kustomize tries them. */
const REPOSITORY_ENDS = [/^.*_git\/[^/]+/, /^.+?(?=\/\/)/, /^.+?\.git(?=\/|$)/, /^[^/]+\/[^/]+/];

export interface RemoteAddress {
  repository: string;
  /** Empty for the default branch. */
  ref: string;
  folder: string;
}

/** Undefined for the URL of a plain file. */
export function parseRemoteAddress(reference: string): RemoteAddress | undefined {
  const [, host = "", path = "", query] = ADDRESS.exec(reference) ?? [];
  const name = REPOSITORY_ENDS.map((end) => end.exec(path)?.[0]).find(Boolean);
  if (!name || /\.(ya?ml|json)$/.test(path)) return undefined;
  const parameters = new URLSearchParams(query);
  const start = /^github\.com/i.test(host) ? "https://github.com/" : host;
  return {
    repository: `${start}${name}`,
    ref: parameters.get("ref") || parameters.get("version") || "",
    folder: path.slice(name.length).replace(/^\/+|\/+$/g, ""),
  };
}
