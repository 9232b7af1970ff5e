// Puts the files of each remote base into its slot, so that Kustomize finds them as a local folder.

import type { JsonMap } from "../../kube/json.ts";
import type { YamlLimits } from "../../kube/yaml.ts";
import { code } from "../../text/phrases.ts";
import { asInputFault, InputError, withoutCredentials } from "../errors.ts";
import type { Tree } from "../git/tree.ts";
import type { Closure } from "./closure.ts";
import { closureOf, kustomizationIn } from "./closure.ts";
import type { RemoteBase } from "./layer.ts";
import { COMPONENT, kustomizationText } from "./layer.ts";

const MOST_REMOTE_BASES = 100;
const DEEPEST_REMOTE_BASE = 5;
const FILES = "files";

/** Throws an `InputError` for one that is not within reach. */
export type OpenRemoteBase = (base: RemoteBase) => Promise<Tree>;

/** The file of the commit under review that stands for a path of the build. */
export function fileStating({ filled }: Closure, path: string): string {
  const slot = [...filled.keys()].findLast((it) => path === it || path.startsWith(`${it}/`));
  return slot === undefined ? path : (filled.get(slot) ?? path.slice(`${slot}/${FILES}/`.length));
}

async function closureOfBase(tree: Tree, base: Closure["remoteBases"][number], limits: YamlLimits): Promise<Closure> {
  if (base.slot.split("/.remote-").length > DEEPEST_REMOTE_BASE + 1)
    throw new InputError(`it lies more than ${DEEPEST_REMOTE_BASE} remote bases deep`);
  if (!kustomizationIn(tree, base.folder)) throw new InputError("it has no kustomization");
  const closure = await closureOf(tree, base.folder, {}, limits, base.namespace);
  if (closure.fault) throw new InputError(`in its ${code(closure.fault.path)}, ${closure.fault.reason}`);
  return closure;
}

async function withFilled(
  outer: Closure,
  base: RemoteBase,
  inner: Closure,
  tree: Tree,
  isOwn: boolean,
): Promise<Closure> {
  const placed = (path: string): string => `${base.slot}/${FILES}/${path}`;
  const stating = (path: string): string => (isOwn ? path : base.path);
  const moved = <Part extends { path: string; slot: string }>(part: Part): Part => ({
    ...part,
    path: stating(part.path),
    slot: placed(part.slot),
  });
  const written = new Map(outer.written);
  for (const [{ path }, content] of await tree.readAll([...inner.copied.values()])) written.set(placed(path), content);
  for (const [path, text] of inner.written) written.set(placed(path), text);
  const folders = [`./${FILES}/${inner.folder}`];
  const fields: JsonMap = base.isComponent ? { ...COMPONENT, components: folders } : { resources: folders };
  written.set(`${base.slot}/kustomization.yaml`, kustomizationText(fields));
  const leftOut = inner.leftOut.map((part) => (isOwn ? part : { ...part, path: base.path, inputs: [base.path] }));
  return {
    ...outer,
    written,
    manifests: [...outer.manifests, ...inner.manifests.map(placed)],
    inputs: isOwn ? new Set([...outer.inputs, ...inner.inputs]) : outer.inputs,
    verbatim: isOwn ? [...outer.verbatim, ...inner.verbatim] : outer.verbatim,
    leftOut: [...outer.leftOut, ...leftOut],
    remoteBases: [...outer.remoteBases, ...inner.remoteBases.map(moved)],
    charts: [...outer.charts, ...inner.charts.map(moved)],
    filled: new Map(outer.filled).set(base.slot, isOwn ? undefined : base.path),
    transforms: true,
  };
}

function withLeftOut(closure: Closure, { path, repository, reference }: RemoteBase, why: string): Closure {
  const reason = `its remote base in ${code(withoutCredentials(repository))} is not read: ${why}`;
  return { ...closure, leftOut: [...closure.leftOut, { path, reason, inputs: [path], identity: reference }] };
}

/** Each remote base is either filled in or left out. `own` is the commit under review, which one may name too. */
export async function withRemoteBases(
  start: Closure,
  own: Tree,
  open: OpenRemoteBase,
  limits: YamlLimits,
): Promise<Closure> {
  let closure = start;
  while (!closure.fault) {
    const [base, ...remoteBases] = closure.remoteBases;
    if (!base) break;
    closure = { ...closure, remoteBases };
    try {
      if (closure.filled.size >= MOST_REMOTE_BASES)
        throw new InputError(`the build has more than ${MOST_REMOTE_BASES} of them`);
      const tree = await open(base);
      closure = await withFilled(closure, base, await closureOfBase(tree, base, limits), tree, tree === own);
    } catch (error) {
      closure = withLeftOut(closure, base, asInputFault(error).message);
    }
  }
  return closure;
}
