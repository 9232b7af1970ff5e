// Plain JavaScript with no imports from npm: this runs straight after `git clone`.
import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json")) {
  const install = spawnSync("npm ci --include=dev --ignore-scripts", { shell: true, stdio: ["ignore", 2, 2] });
  process.exit(install.status ?? 1);
}
