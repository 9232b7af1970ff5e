import { defineConfig } from "vitest/config";
import { failOnSkip } from "./test/support/fail-on-skip.ts";

const project = (name: string, include: string, ...setup: string[]) => ({
  test: {
    name,
    include: [include],
    exclude: name === "main" ? ["test/{cluster,services,package}/**"] : [],
    globalSetup: ["test/support/setup.ts", ...setup],
    setupFiles: ["test/support/loopback-only.cjs"],
    testTimeout: name === "main" ? 180_000 : 600_000,
    hookTimeout: 300_000,
    expect: { requireAssertions: true, poll: { timeout: 45_000 } },
  },
});

export default defineConfig({
  test: {
    maxWorkers: 2,
    reporters: ["default", failOnSkip],
    projects: [
      project("main", "test/**/*.test.ts"),
      project("cluster", "test/cluster/*.test.ts", "test/cluster/setup.ts"),
      project("services", "test/services/*.test.ts", "test/services/setup.ts"),
      project("package", "test/package/*.test.ts", "test/package/setup.ts"),
    ],
  },
});
