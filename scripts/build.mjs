import { chmodSync, rmSync } from "node:fs";
import { relative, resolve } from "node:path";
import { build } from "esbuild";

// Bundling keeps a cold start short. The large packages stay outside and load only when a command needs them.
const external = ["probot", "bullmq", "ioredis", "pino", "prom-client", "@octokit/*", "bottleneck", "undici"];

/**
 * Left alone, esbuild cuts what every command loads into dozens of chunks, one for each set of lazy modules that share
 * a file, and loading them is a third of the start. Here each lazy module imports all of it, so it stays one chunk.
 */
const oneCoreChunk = {
  name: "one-core-chunk",
  setup(bundler) {
    bundler.onResolve({ filter: /^\./ }, ({ kind, path, resolveDir }) =>
      kind === "dynamic-import" ? { path: relative(".", resolve(resolveDir, path)), namespace: "lazy" } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: "lazy" }, ({ path }) => ({
      contents: `import "./src/cli/program.ts"; export * from ${JSON.stringify(`./${path}`)};`,
      resolveDir: ".",
    }));
  },
};

/** Leaves out each module of which nothing is used, with the libraries that it imports. */
const onlyWhatIsUsed = {
  name: "only-what-is-used",
  setup(bundler) {
    bundler.onResolve({ filter: /^\..*\.ts$/ }, ({ path, resolveDir }) => ({
      path: resolve(resolveDir, path),
      sideEffects: false,
    }));
  },
};

const options = {
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.18",
  minifyWhitespace: true,
  minifySyntax: true,
  external,
  banner: {
    js: 'import { createRequire as bundleRequire } from "node:module"; const require = bundleRequire(import.meta.url);',
  },
  logLevel: "warning",
};

rmSync("dist", { recursive: true, force: true });
await build({ ...options, entryPoints: { command: "src/cli/command.ts" }, plugins: [oneCoreChunk] });
await build({ ...options, entryPoints: { worker: "src/server/worker.ts" } });
await build({ ...options, entryPoints: { cli: "src/cli/main.ts" }, plugins: [onlyWhatIsUsed] });
chmodSync("dist/cli.js", 0o755);
