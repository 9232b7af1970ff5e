import type { Path } from "./path.ts";

export const TEMPLATE_GENERATION = "deprecated.daemonset.template.generation";
const VERSION_LABELS = /^(helm\.sh\/chart|app\.kubernetes\.io\/version|chart|chartVersion|appVersion)$/;
/** In the middle of a name, as in `upstream-hash-by`, the word belongs to a setting. */
const CHECKSUMS = /checksum|(^|\/)(sha\d*|hash)[-_./]|(^|[-_./])(sha\d*|hash)($|\/)|[a-z](Hash|Sha\d*)$/;

export const isVersionLabel = (name: string): boolean => VERSION_LABELS.test(name);

export function isChecksumAnnotation(name: string): boolean {
  return CHECKSUMS.test(name) || /Checksum/.test(name);
}

/** Fields that follow from other changes and say nothing of their own: version labels and checksums. */
export function isNoise(path: Path): boolean {
  const [container, name] = path.slice(-2);
  if (typeof name !== "string" || path.at(-3) !== "metadata") return false;
  return (
    isVersionLabel(name) || name === TEMPLATE_GENERATION || (container === "annotations" && isChecksumAnnotation(name))
  );
}
