// Compiling the code that every command loads would take a tenth of a large check. V8 can do it ahead of time, but only
// for a script, so the chunk becomes one, and a module of the same name loads it.
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";
import { build } from "esbuild";

const SCRIPT = "core.js";

const lazyChunksStayOutside = {
  name: "lazy-chunks-stay-outside",
  setup(bundler) {
    bundler.onResolve({ filter: /./ }, ({ kind }) => (kind === "dynamic-import" ? { external: true } : undefined));
  },
};

/** The chunk as one function. A script cannot call `import()`, so its loader does that for it. */
async function asScript(chunk, options) {
  const { outputFiles } = await build({
    ...options,
    entryPoints: [chunk],
    format: "cjs",
    banner: { js: '(function (module, require, importLater, chunkUrl) { "use strict";' },
    footer: { js: "})" },
    define: { "import.meta.url": "chunkUrl" },
    plugins: [lazyChunksStayOutside],
    splitting: false,
    write: false,
  });
  return outputFiles[0].text.replaceAll('import("', 'importLater("');
}

function compiled(source) {
  // Otherwise a function is compiled only once it is called.
  setFlagsFromString("--no-lazy");
  const script = new Script(source);
  setFlagsFromString("--lazy");
  return script.createCachedData();
}

/** Any other Node than the one that built it finds no file of its name, and compiles as usual. */
const loaderOf = (exports) => `
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { Script } from "node:vm";
const filename = fileURLToPath(new URL("${SCRIPT}", import.meta.url));
const cache = [filename, process.version, process.arch].join(".");
const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
const script = new Script(readFileSync(filename, "utf8"), { filename, cachedData });
const core = {};
script.runInThisContext()(core, createRequire(filename), (name) => import(name), import.meta.url);
export const { ${exports.join(", ")} } = core.exports;
`;

export async function precompile(chunk, exports, options) {
  const filename = join(dirname(chunk), SCRIPT);
  const source = await asScript(chunk, options);
  writeFileSync(filename, source);
  writeFileSync([filename, process.version, process.arch].join("."), compiled(source));
  writeFileSync(chunk, loaderOf(exports));
}
