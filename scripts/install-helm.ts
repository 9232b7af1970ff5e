// Puts both pinned Helm majors into a folder, as helm3 and helm4.
import { cp } from "node:fs/promises";
import { join } from "node:path";
import { pinnedHelm } from "./tools.ts";

const [folder = "."] = process.argv.slice(2);
for (const major of [3, 4] as const)
  await cp(await pinnedHelm(major), join(folder, `helm${major}`), { dereference: true });
