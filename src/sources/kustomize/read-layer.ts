// Reads one kustomization, and resolves what it names in the repository.

import { posix } from "node:path";
import type { Json, JsonMap } from "../../kube/json.ts";
import { isMap, listAt, textAt } from "../../kube/json.ts";
import { oncePer } from "../../kube/memo.ts";
import type { YamlLimits } from "../../kube/yaml.ts";
import { parseYaml, YamlError } from "../../kube/yaml.ts";
import { code } from "../../text/phrases.ts";
import { InputError, OutOfReach, TransientError } from "../errors.ts";
import { isIgnored } from "../git/ignored.ts";
import type { Entry } from "../git/tree.ts";
import { cleanPath, type Tree } from "../git/tree.ts";
import { isKnownPath, pathAtLine } from "../known-path.ts";
import { decodeText } from "../text.ts";
import type { ChartEntry } from "./chart-entry.ts";
import { chartPathOf } from "./chart-entry.ts";
import type { Resolver } from "./kustomization.ts";
import {
  checkedKustomization,
  isOverlayOfFlux,
  statesNothing,
  transforms,
  withOverlay,
  withoutUnknownFields,
} from "./kustomization.ts";
import type { Layer } from "./layer.ts";
import { COMPONENT, KUSTOMIZATION_FILES, kustomizationIn, kustomizationText } from "./layer.ts";
import { LOOKS_REMOTE, parseRemoteAddress } from "./remote-address.ts";

const NEVER_FETCHED = "it names a URL, which is never fetched";

/** Both commits get the same buffer for a file that they share. */
const MOST_IGNORED = 20;

const parsedWithin = oncePer((_limits: YamlLimits) => new WeakMap<Buffer, JsonMap[]>());

class LayerReader implements Resolver {
  readonly layer: Layer;
  readonly #tree: Tree;
  readonly #ignored = new Set<string>();
  readonly #limits: YamlLimits;
  #text = "";

  constructor(tree: Tree, folder: string, path: string, limits: YamlLimits) {
    this.#tree = tree;
    this.#limits = limits;
    const lists = { listed: [], copied: [], verbatim: [], leftOut: [], remoteBases: [], charts: [] };
    this.layer = {
      ...lists,
      folder,
      path,
      written: new Map(),
      inputs: new Set(),
      isComponent: false,
      transforms: false,
    };
  }

  async read(path: string): Promise<JsonMap[]> {
    this.layer.inputs.add(path).add(this.#tree.file(path)?.path ?? path);
    const content = await this.#tree.bytes(path);
    const text = decodeText(content, path);
    if (path === this.layer.path) this.#text = text;
    const parsed = parsedWithin(this.#limits);
    const documents = parsed.get(content) ?? parseYaml(text, this.#limits).filter(isMap);
    parsed.set(content, documents);
    return documents;
  }

  /** A manifest that git is told to ignore, as one of secrets is, may lie on the machine that deploys. */
  async noteIgnored(resources: Json[]): Promise<void> {
    const pathOf = (reference: string): string => cleanPath(this.layer.folder, reference);
    const missing = resources.map(String).filter((it) => /^[\w./-]+\.ya?ml$/.test(it) && !this.#tree.find(pathOf(it)));
    for (const reference of missing.slice(0, MOST_IGNORED)) {
      if (await isIgnored(this.#tree, pathOf(reference))) this.#ignored.add(reference);
    }
  }

  #whyMissing(reference: string): string {
    const { folder } = this.layer;
    if (isKnownPath(this.#tree, folder, reference)) return this.#tree.whyMissing(cleanPath(folder, reference));
    return `${pathAtLine(this.#text, reference)} does not exist`;
  }

  #find(reference: string): Entry {
    const { folder, inputs } = this.layer;
    const path = cleanPath(folder, reference);
    const entry = posix.isAbsolute(reference) ? "outside" : this.#tree.find(path);
    if (entry === "outside") {
      const subject = isKnownPath(this.#tree, folder, reference) ? code(reference) : pathAtLine(this.#text, reference);
      throw new InputError(`${subject} leads outside the repository`);
    }
    if (!entry && LOOKS_REMOTE.test(reference)) throw new OutOfReach(NEVER_FETCHED);
    if (entry?.type !== "folder") inputs.add(path).add(entry?.path ?? path);
    if (entry?.type === "submodule") throw new OutOfReach(this.#tree.whyMissing(path));
    if (!entry) throw new InputError(this.#whyMissing(reference));
    return entry;
  }

  /** With this start, Kustomize takes no name for a URL. */
  #relative(target: string): string {
    const { folder } = this.layer;
    if (target.startsWith(`${folder}/`)) return `.${target.slice(folder.length)}`;
    return `./${posix.relative(`/${folder}`, `/${target}`)}`;
  }

  #requireFile(entry: Entry): Entry {
    if (entry.type !== "file") throw new InputError(this.#tree.whyMissing(entry.path));
    return entry;
  }

  #copy(entry: Entry): string {
    this.layer.copied.push(this.#requireFile(entry));
    if (KUSTOMIZATION_FILES.includes(posix.basename(entry.path)))
      throw new OutOfReach("it names a kustomization's own file");
    return this.#relative(entry.path);
  }

  #newName(stem: string): string {
    return cleanPath(this.layer.folder, `.${stem}-${this.layer.written.size}`);
  }

  file(reference: string): string {
    return this.#copy(this.#find(reference));
  }

  content(reference: string): string {
    const entry = this.#find(reference);
    this.layer.verbatim.push(entry.path);
    return this.#copy(entry);
  }

  async documents(text: string): Promise<JsonMap[]> {
    if (/\n|^\{/.test(text)) return parseYaml(text, this.#limits).filter(isMap);
    return this.read(this.#find(text).path);
  }

  leaveOut(reason: string, references: string[]): void {
    const { path, folder, leftOut } = this.layer;
    const ids = references.map((reference) => this.#tree.entry(cleanPath(folder, reference))?.id ?? reference);
    leftOut.push({ path, reason, inputs: [folder || path], identity: ids.join() });
  }

  leaveOutFiles(reason: string, references: string[]): void {
    const { path, folder, leftOut, inputs } = this.layer;
    const files = references.flatMap((reference) => this.#tree.file(cleanPath(folder, reference)) ?? []);
    for (const file of files) inputs.add(file.path);
    const identity = JSON.stringify([references, files.map(({ id }) => id)]);
    leftOut.push({ path, reason, inputs: files.map((file) => file.path), identity });
  }

  leavesOutRemote(generator: Json, references: string[]): boolean {
    const { path, folder, leftOut } = this.layer;
    const local = references.flatMap((reference) => this.#tree.entry(cleanPath(folder, reference)) ?? []);
    if (!references.some((it) => LOOKS_REMOTE.test(it) && !this.#tree.find(cleanPath(folder, it)))) return false;
    const identity = JSON.stringify([generator, local.map(({ id }) => id)]);
    leftOut.push({ path, reason: NEVER_FETCHED, inputs: [path, ...local.map((entry) => entry.path)], identity });
    return true;
  }

  leavesOutUncommitted(entry: Json, references: string[], what = "a file of its `secretGenerator`"): boolean {
    const { path, folder, leftOut, inputs } = this.layer;
    const isMissing = (it: string): boolean => !posix.isAbsolute(it) && !this.#tree.find(cleanPath(folder, it));
    const missing = references.find(isMissing);
    if (missing === undefined) return false;
    const local = references.flatMap((reference) => this.#tree.file(cleanPath(folder, reference)) ?? []);
    for (const reference of references) inputs.add(cleanPath(folder, reference));
    const identity = JSON.stringify([entry, local.map(({ id }) => id)]);
    const reason = `${what} is not in the repository`;
    leftOut.push({ path, reason, inputs: local.map((file) => file.path), identity });
    this.layer.uncommitted ??= { path, reason: this.#whyMissing(missing), isRefusal: true, isUncommitted: true };
    return true;
  }

  written(text: string): string {
    const name = `${this.#newName("inline")}.yaml`;
    this.layer.written.set(name, text);
    return this.#relative(name);
  }

  #remote(reference: string, isComponent: boolean): string | undefined {
    const { path, leftOut, remoteBases, written } = this.layer;
    const address = parseRemoteAddress(reference);
    if (!address) {
      leftOut.push({ path, reason: NEVER_FETCHED, inputs: [path], identity: reference });
      return undefined;
    }
    const slot = this.#newName("remote");
    written.set(`${slot}/kustomization.yaml`, kustomizationText(isComponent ? COMPONENT : {}));
    remoteBases.push({ ...address, path, slot, reference, isComponent });
    return this.#relative(slot);
  }

  resource(reference: string, isComponent: boolean): string | undefined {
    if (LOOKS_REMOTE.test(reference) && !this.#tree.find(cleanPath(this.layer.folder, reference)))
      return this.#remote(reference, isComponent);
    if (this.#ignored.has(reference) && this.leavesOutUncommitted(reference, [reference], "a file that it lists"))
      return undefined;
    const entry = this.#find(reference);
    this.layer.listed.push(entry);
    return entry.type === "folder" ? this.#relative(entry.path) : this.#copy(entry);
  }

  #valuesFile(reference: string): string {
    const { path } = this.#requireFile(this.#find(reference));
    this.layer.verbatim.push(path);
    return path;
  }

  #chartFolder(entry: ChartEntry, chartHome: string): string | undefined {
    const reference = chartPathOf(entry, chartHome);
    const isHere = !posix.isAbsolute(reference) && this.#tree.folder(cleanPath(this.layer.folder, reference));
    if (entry.repo && !isHere) return undefined;
    const { path } = this.#find(reference);
    this.layer.inputs.add(path);
    return path;
  }

  chart(entry: ChartEntry, chartHome: string): string | undefined {
    const { path, charts, leftOut, written } = this.layer;
    try {
      const valuesFile = entry.valuesFile && this.#valuesFile(entry.valuesFile);
      const additionalValuesFiles = entry.additionalValuesFiles.map((it) => this.#valuesFile(it));
      const folder = this.#chartFolder(entry, chartHome);
      const slot = `${this.#newName("chart")}.yaml`;
      written.set(slot, "");
      charts.push({ ...entry, valuesFile, additionalValuesFiles, folder, tree: this.#tree, path, slot });
      return this.#relative(slot);
    } catch (error) {
      if (!(error instanceof OutOfReach)) throw error;
      const reason = `its chart ${code(entry.name)} is not rendered: ${error.message}`;
      leftOut.push({ path, reason, inputs: [this.layer.folder || path], identity: JSON.stringify(entry) });
      return undefined;
    }
  }
}

/** `overlay` is added to the folder's kustomization, or stands for it where there is none. */
export async function readLayer(tree: Tree, folder: string, overlay: JsonMap, limits: YamlLimits): Promise<Layer> {
  const path = kustomizationIn(tree, folder);
  const reader = new LayerReader(tree, folder, path ?? folder, limits);
  const { layer } = reader;
  try {
    const [written = {}] = path ? await reader.read(path) : [];
    const stated = isOverlayOfFlux(overlay) ? withoutUnknownFields(written) : written;
    await reader.noteIgnored(listAt(stated, "resources"));
    const checked = await checkedKustomization(withOverlay(stated, overlay), reader);
    layer.text = kustomizationText(checked);
    layer.namespace = textAt(checked, "namespace");
    layer.isComponent = checked.kind === "Component";
    layer.transforms = transforms(checked);
    layer.isEmpty = path !== undefined && statesNothing(withOverlay(stated, overlay));
  } catch (error) {
    if (error instanceof TransientError || !(error instanceof InputError || error instanceof YamlError)) throw error;
    const line = error instanceof YamlError ? error.line : undefined;
    layer.fault = { path: layer.path, line, reason: error.message, isRefusal: !(error instanceof OutOfReach) };
  }
  return layer;
}
