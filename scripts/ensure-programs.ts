// Prints where Helm, each of its majors, and Kustomize are, as a step's outputs, after installing what is missing.
import { execa } from "execa";
import { ensureHelm, ensureKustomize, pinnedHelm } from "./tools.ts";

const helm = await ensureHelm();
const { stdout: version } = await execa(helm, ["version", "--short"]);

/** A runner that cannot download the other major can still review the releases that do not ask for it. */
async function helmOfMajor(major: 3 | 4): Promise<string> {
  const variable = `HELM${major}_BIN`;
  const named = process.env[variable];
  if (named) return named;
  if (version.startsWith(`v${major}.`)) return helm;
  return pinnedHelm(major).catch(() => {
    console.error(`::warning title=Chart Drift::Helm ${major} could not be installed. Name it in ${variable}.`);
    return "";
  });
}

console.log(`helm=${helm}`);
console.log(`helm3=${await helmOfMajor(3)}`);
console.log(`helm4=${await helmOfMajor(4)}`);
console.log(`kustomize=${await ensureKustomize()}`);
