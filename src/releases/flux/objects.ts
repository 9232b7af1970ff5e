import { at, mapAt, textAt } from "../../kube/json.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { isSopsValue } from "../../values/encrypted.ts";
import type { Stated } from "../extractor.ts";

export interface Reference {
  kind: string;
  name: string;
  namespace?: string;
}

/** The objects of one cluster that Flux's definitions refer to. */
export class ClusterObjects {
  readonly #byName = new Map<string, Stated[]>();
  readonly #fallback: ClusterObjects | undefined;
  readonly #isLoose: boolean;
  /** A change to one of these shows in what refers to it. */
  readonly used = new Set<Stated>();
  /** Only the keys of these go into a release, so no render shows what a new value does. */
  readonly usedSecrets = new Set<Stated>();

  /** Among loose files, namespaces are often left to a kustomization that was not built. */
  constructor(
    documents: Stated[],
    { fallback, isLoose = false }: { fallback?: ClusterObjects; isLoose?: boolean } = {},
  ) {
    this.#fallback = fallback;
    this.#isLoose = isLoose;
    this.add(documents);
  }

  add(documents: Stated[]): void {
    for (const stated of documents) {
      const key = `${stated.document.kind}/${at(stated.document, "metadata", "name")}`;
      this.#byName.set(key, [...(this.#byName.get(key) ?? []), stated]);
    }
  }

  use(holder: Stated): void {
    const isSecret = holder.document.kind === "Secret" || holder.document.sops !== undefined;
    (isSecret ? this.usedSecrets : this.used).add(holder);
  }

  all(kind: string): Stated[] {
    return [...this.#byName].flatMap(([key, documents]) => (key.startsWith(`${kind}/`) ? documents : []));
  }

  /** Without a namespace, a reference is to that of the object that holds it. */
  find(reference: Reference, from: Stated): Stated | undefined {
    const namespaceOf = ({ document }: Stated): string | undefined => textAt(document, "metadata", "namespace");
    const wanted = reference.namespace ?? namespaceOf(from);
    const named = this.#byName.get(`${reference.kind}/${reference.name}`) ?? [];
    const exact = named.filter((stated) => namespaceOf(stated) === wanted);
    const possible =
      exact.length > 0 ? exact : named.filter((stated) => this.#isLoose || !wanted || !namespaceOf(stated));
    const isBeside = ({ path }: Stated): boolean => cleanPath(path, "..") === cleanPath(from.path, "..");
    return possible.find(isBeside) ?? possible.at(-1) ?? this.#fallback?.find(reference, from);
  }
}

/** The entries of a ConfigMap or Secret. What SOPS encrypted stays as it is. */
export function entriesOf({ document }: Stated): Map<string, string> {
  const decoded = (text: string): string =>
    document.kind === "Secret" && !isSopsValue(text) ? Buffer.from(text, "base64").toString() : text;
  return new Map([
    ...Object.entries(mapAt(document, "data")).map(([key, value]): [string, string] => [
      key,
      decoded(String(value ?? "")),
    ]),
    ...Object.entries(mapAt(document, "stringData")).map(([key, value]): [string, string] => [
      key,
      String(value ?? ""),
    ]),
  ]);
}
