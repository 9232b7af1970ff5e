import { chmodSync, rmSync } from "node:fs";
import { build } from "esbuild";

// Bundling keeps a cold start short. The large packages stay outside and load only when a command needs them.
const external = [
  "probot",
  "bullmq",
  "ioredis",
  "pino",
  "prom-client",
  "@kubernetes/client-node",
  "@octokit/rest",
  "undici",
];

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: { cli: "src/cli/main.ts", worker: "src/server/worker.ts" },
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
});
chmodSync("dist/cli.js", 0o755);
