// Puts the pinned programs into a folder, as helm3, helm4 and kustomize.
import { cp } from "node:fs/promises";
import { join } from "node:path";
import { pinnedHelm, pinnedKustomize } from "./tools.ts";

const [folder = "."] = process.argv.slice(2);
const programs = { helm3: await pinnedHelm(3), helm4: await pinnedHelm(4), kustomize: await pinnedKustomize() };
for (const [name, path] of Object.entries(programs)) await cp(path, join(folder, name), { dereference: true });
