// `--write-objects`: what each release will hold, for policy tools.

import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import yaml from "js-yaml";
import { GivenValues, SUPPLIED } from "../gate/given.ts";
import { childrenOf } from "../kube/children.ts";
import { Hidden } from "../kube/hidden.ts";
import type { Json, Maybe } from "../kube/json.ts";
import { compare, isLeaf, mapAt, newMap } from "../kube/json.ts";
import type { Mask } from "../kube/mask.ts";
import { maskWith, SecretFinder } from "../kube/mask.ts";
import { isChecksumAnnotation } from "../kube/noise.ts";
import type { KubeObject } from "../kube/object.ts";
import { stepName } from "../kube/path.ts";
import type { Shape } from "../kube/shape.ts";
import { LAST_APPLIED } from "../model/deployers/kubectl.ts";
import type { ReleaseId } from "../model/release.ts";
import { withNamedStandIns } from "../model/stand-in.ts";
import type { Outcome } from "../pipeline/outcome.ts";
import { withHooks } from "../producers/output.ts";
import { ownObjects } from "../rules/model/scenario.ts";
import { errorCode, InputError } from "../sources/errors.ts";
import { code } from "../text/phrases.ts";

/** Escaped, so that no name leads out of the folder or to another release's file. */
function fileNameOf({ environment, namespace, name }: ReleaseId): string {
  const escaped = (part: string): string => encodeURIComponent(part).replaceAll("_", "%5F");
  return `${[environment ?? [], namespace, name].flat().map(escaped).join("_")}.yaml`;
}

function documentOf(object: KubeObject, rendered: KubeObject | undefined, mask: Mask, given: GivenValues): Json {
  function leaf(node: Json, stated: Maybe, name: string): Json {
    if (node instanceof Hidden && isChecksumAnnotation(name)) return String(node);
    if (given.isDerived(node)) return SUPPLIED;
    if (node instanceof Hidden && node.outline) return given.hide(node.outline);
    // Where nothing changes, the prediction may hold the cluster's copy of a committed value.
    const shown = mask(isLeaf(stated) && compare(node, stated) === "same" ? stated : node);
    return typeof shown === "string" ? given.hide(withNamedStandIns(shown)) : shown;
  }
  function walk(node: Json, stated: Maybe, shape: Shape, name: string): Json {
    if (isLeaf(node) || node === null) return leaf(node, stated, name);
    const entries = childrenOf(node, shape)
      .filter(({ step }) => step !== LAST_APPLIED)
      .map(({ step, value, shape: own, within }) => {
        const key = stepName(step);
        const child = walk(value, within(stated), own, typeof step === "string" ? key : "");
        return [shape.declares(key) ? key : given.hide(key), child] as const;
      });
    return Array.isArray(node) ? entries.map(([, child]) => child) : Object.fromEntries(entries);
  }
  const { apiVersion, kind, namespace, shape } = object;
  const { data, stringData, ...withoutData } = object.body;
  const body = mapAt(walk(kind === "Secret" ? newMap(withoutData) : object.body, rendered?.body, shape, ""));
  return { ...body, apiVersion, kind, metadata: { ...mapAt(body, "metadata"), ...(namespace && { namespace }) } };
}

export async function writeObjects(folder: string, outcomes: Outcome[], given = new GivenValues([])): Promise<void> {
  const secrets = new SecretFinder(outcomes.flatMap(({ manifest }) => withHooks(manifest)));
  const mask = maskWith("reviewers", secrets, (value) => value.secrecy === "inline-env");
  const unwritable = (error: unknown): never => {
    throw new InputError(`the objects cannot be written to ${code(folder)} (${errorCode(error)})`);
  };
  await mkdir(folder, { recursive: true }).catch(unwritable);
  for (const { scenario } of outcomes) {
    const documents = ownObjects(scenario).map((it) => documentOf(it, scenario.rendered.get(it.id), mask, given));
    const text = documents.map((document) => `---\n${yaml.dump(document, { lineWidth: -1, noRefs: true })}`).join("");
    await writeFile(join(folder, fileNameOf(scenario.release.id)), text).catch(unwritable);
  }
}
