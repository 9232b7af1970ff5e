import { posix } from "node:path";
import type { JsonMap } from "../../kube/json.ts";
import { isMap } from "../../kube/json.ts";
import type { YamlLimits } from "../../kube/yaml.ts";
import { parseYaml, YamlError } from "../../kube/yaml.ts";
import { code } from "../../text/phrases.ts";
import { InputError, OutOfReach } from "../errors.ts";
import type { Entry } from "../git/tree.ts";
import { cleanPath, type Tree } from "../git/tree.ts";
import { isKnownPath, pathAtLine } from "../known-path.ts";
import type { Resolver } from "./kustomization.ts";
import { checkedKustomization, transforms, withOverlay } from "./kustomization.ts";

export const KUSTOMIZATION_FILES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
const LOOKS_REMOTE = /:\/\/|^[\w-]+@|^git::|^[\w-]+(\.[\w-]+)+[/:].*\/|\?(ref|version)=/;
const MOST_FOLDERS = 5000;

export function kustomizationIn(tree: Tree, folder: string): string | undefined {
  return KUSTOMIZATION_FILES.map((name) => cleanPath(folder, name)).find((path) => tree.file(path));
}

export interface FileFault {
  path: string;
  line?: number;
  reason: string;
  hint?: string;
  /** The real tool fails on it too. Otherwise it is only out of our reach. */
  isRefusal: boolean;
}

/** All that one build reads. */
export interface Closure {
  folder: string;
  /** Taken from the repository as they are. */
  copied: Map<string, Entry>;
  /** Written by us, by path. */
  written: Map<string, string>;
  /** The files that hold its objects, in order. */
  manifests: string[];
  /** Every path that it names, whether or not that exists. */
  inputs: Set<string>;
  /** `inputs` may alter what is left out. */
  leftOut: { path: string; reason: string; inputs: string[] }[];
  /** It does more than list files, or may be refused, so it takes Kustomize. */
  transforms: boolean;
  fault?: FileFault;
}

class Walk {
  readonly closure: Closure;
  readonly #tree: Tree;
  readonly #limits: YamlLimits;
  readonly #done = new Set<string>();
  readonly #listed = new Set<string>();
  readonly #texts = new Map<string, string>();

  constructor(tree: Tree, folder: string, limits: YamlLimits) {
    this.#tree = tree;
    this.#limits = limits;
    const empty = { copied: new Map(), written: new Map(), manifests: [], leftOut: [] };
    this.closure = { ...empty, folder, inputs: new Set(), transforms: false };
  }

  #parse(text: string): JsonMap[] {
    return parseYaml(text, this.#limits).filter(isMap);
  }

  async read(path: string): Promise<JsonMap[]> {
    this.closure.inputs.add(path).add(this.#tree.file(path)?.path ?? path);
    const text = await this.#tree.text(path);
    this.#texts.set(path, text);
    return this.#parse(text);
  }

  /** `file` is the kustomization that states the reference. */
  #find(folder: string, reference: string, file: string): Entry {
    const path = cleanPath(folder, reference);
    const entry = posix.isAbsolute(reference) ? "outside" : this.#tree.find(path);
    const isPath = isKnownPath(this.#tree, folder, reference);
    const subject = (): string => (isPath ? code(reference) : pathAtLine(this.#texts.get(file) ?? "", reference));
    if (entry === "outside") throw new InputError(`${subject()} leads outside the repository`);
    if (!entry && LOOKS_REMOTE.test(reference)) throw new OutOfReach("it names a URL, which is never fetched");
    if (entry?.type !== "folder") this.closure.inputs.add(path).add(entry?.path ?? path);
    if (!entry && !isPath) throw new InputError(`${subject()} does not exist`);
    if (entry?.type === "submodule") throw new OutOfReach(this.#tree.whyMissing(path));
    if (!entry) throw new InputError(this.#tree.whyMissing(path));
    return entry;
  }

  #resolver(folder: string, path: string, ancestors: string[]): Resolver {
    const { copied, written, manifests, leftOut } = this.closure;
    // With this start, Kustomize takes no name for a URL.
    const relative = (target: string): string => `./${posix.relative(`/${folder}`, `/${target}`)}`;
    const copy = (entry: Entry): string => {
      if (entry.type !== "file") throw new InputError(this.#tree.whyMissing(entry.path));
      if (KUSTOMIZATION_FILES.includes(posix.basename(entry.path)))
        throw new OutOfReach("it names a kustomization's own file");
      copied.set(entry.path, entry);
      return relative(entry.path);
    };
    return {
      file: (reference) => copy(this.#find(folder, reference, path)),
      documents: async (text) =>
        /\n|^\{/.test(text) ? this.#parse(text) : this.read(this.#find(folder, text, path).path),
      leaveOut: (reason) => leftOut.push({ path, reason, inputs: [folder || path] }),
      written(text) {
        const name = cleanPath(folder, `.inline-${written.size}.yaml`);
        written.set(name, text);
        return relative(name);
      },
      resource: async (reference) => {
        if (LOOKS_REMOTE.test(reference) && !this.#tree.find(cleanPath(folder, reference))) {
          leftOut.push({ path, reason: "it names a URL, which is never fetched", inputs: [path] });
          return undefined;
        }
        const entry = this.#find(folder, reference, path);
        // Whether Kustomize refuses it hangs on the objects in it.
        if (this.#listed.has(entry.path)) this.closure.transforms = true;
        this.#listed.add(entry.path);
        if (entry.type === "folder") await this.#include(entry.path, [...ancestors, folder]);
        else manifests.push(entry.path);
        return entry.type === "folder" ? relative(entry.path) : copy(entry);
      },
    };
  }

  async #include(folder: string, ancestors: string[]): Promise<void> {
    if (ancestors.includes(folder)) throw new InputError(`it leads back to ${code(folder || ".")}`);
    if (this.#done.has(folder)) return;
    if (this.#done.add(folder).size > MOST_FOLDERS)
      throw new OutOfReach(`it reaches more than ${MOST_FOLDERS} folders`);
    const path = kustomizationIn(this.#tree, folder);
    if (!path) this.closure.inputs.add(folder);
    if (!path) throw new InputError(`${code(folder)} has no kustomization`);
    await this.visit(folder, path, async () => (await this.read(path))[0] ?? {}, ancestors);
  }

  /** A fault is noted for the innermost file that has it. */
  async visit(folder: string, path: string, read: () => Promise<JsonMap>, ancestors: string[]): Promise<void> {
    try {
      const checked = await checkedKustomization(await read(), this.#resolver(folder, path, ancestors));
      this.closure.transforms ||= transforms(checked);
      // Without `resources`, Kustomize refuses one that has nothing left.
      const complete = { resources: [], ...checked, buildMetadata: ["originAnnotations"] };
      this.closure.written.set(cleanPath(folder, "kustomization.yaml"), JSON.stringify(complete));
    } catch (error) {
      if (!(error instanceof InputError || error instanceof YamlError)) throw error;
      const line = error instanceof YamlError ? error.line : undefined;
      this.closure.fault ??= { path, line, reason: error.message, isRefusal: !(error instanceof OutOfReach) };
    }
  }
}

const preloaded = new WeakMap<Tree, Promise<unknown>>();

/** One call to git for all kustomizations; the walk then finds them cached. */
function preload(tree: Tree): Promise<unknown> {
  const isKustomization = ({ path, type }: Entry): boolean =>
    type === "file" && KUSTOMIZATION_FILES.includes(posix.basename(path));
  const reading = preloaded.get(tree) ?? tree.readAll(tree.entries.filter(isKustomization)).then(() => undefined);
  preloaded.set(tree, reading);
  return reading;
}

/** `overlay` is added to the folder's kustomization, or stands for it where there is none. */
export async function closureOf(tree: Tree, folder: string, overlay: JsonMap, limits: YamlLimits): Promise<Closure> {
  await preload(tree);
  const real = tree.folder(folder)?.path ?? folder;
  const walk = new Walk(tree, real, limits);
  const path = kustomizationIn(tree, real);
  const read = async (): Promise<JsonMap> => withOverlay((path && (await walk.read(path))[0]) || {}, overlay);
  await walk.visit(real, path ?? real, read, []);
  return walk.closure;
}
