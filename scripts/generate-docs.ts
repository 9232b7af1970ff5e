import { writeFile } from "node:fs/promises";
import { GENERATED } from "./generated-docs.ts";

for (const [path, text] of Object.entries(GENERATED)) await writeFile(path, text);
