// Prints where Helm and Kustomize are, as a step's outputs, after installing what is missing.
import { ensureHelm, ensureKustomize } from "./tools.ts";

console.log(`helm=${await ensureHelm()}`);
console.log(`kustomize=${await ensureKustomize()}`);
