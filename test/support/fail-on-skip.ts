/** In CI, a test that did not run is a failure. */
export const failOnSkip = {
  onTestRunEnd(modules) {
    const skipped = modules.flatMap((module) => [...module.children.allTests("skipped")]);
    if (!process.env.CI || skipped.length === 0) return;
    console.error(`Skipped in CI: ${skipped.map((test) => test.fullName).join(", ")}`);
    process.exitCode = 1;
  },
};
