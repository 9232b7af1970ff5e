// A review skips the builds that its change cannot reach. The App, which skips none, must say the same.

import fc from "fast-check";
import { expect, test } from "vitest";
import { openComparison } from "../../src/review/comparison.ts";
import { review } from "../../src/review/review.ts";
import { runOn, shopRepository } from "../support/catalog.ts";
import { documents, fluxKustomization, helmRelease, kustomization } from "../support/gitops.ts";
import { configMap } from "../support/objects.ts";
import { account } from "../support/rbac.ts";
import { webChart } from "../support/web-chart.ts";

const FOLDERS = [0, 1, 2];
const folder = fc.record({
  port: fc.constantFrom("80", "81", "$" + "{PORT}", "$" + "{UNSET}"),
  namespace: fc.constantFrom("shop", "shop", undefined),
  includes: fc.boolean(),
  prunes: fc.boolean(),
  hasMore: fc.boolean(),
  holds: fc.constantFrom(undefined, undefined, "settings", "a release"),
});
const layout = fc.record({ folders: fc.tuple(...FOLDERS.map(() => folder)), port: fc.constantFrom("80", "81") });

function filesOfFolder({ port, namespace, includes, prunes, hasMore, holds }, index, settings) {
  const name = `f${index}`;
  const postBuild = { substituteFrom: [{ kind: "ConfigMap", name: "settings" }] };
  const held = { settings, "a release": helmRelease(name) }[holds];
  const resources = ["own.yaml", ...(includes && index > 0 ? ["../common"] : []), ...(hasMore ? ["more.yaml"] : [])];
  return {
    [`clusters/home/${name}.yaml`]: documents(fluxKustomization(name, `./${name}`, { prune: prunes, postBuild })),
    [`${name}/own.yaml`]: documents(account(name, { metadata: { namespace, labels: { port: `p${port}` } } })),
    [`${name}/more.yaml`]: documents(held ?? account(`more${index}`, { metadata: { namespace: "shop" } })),
    [`${name}/kustomization.yaml`]: kustomization({ resources, commonAnnotations: { part: name } }),
  };
}

function filesOf({ folders, port }) {
  const settings = configMap({ PORT: port }, "settings", { metadata: { namespace: "flux-system" } });
  return Object.assign(webChart(), ...folders.map((it, index) => filesOfFolder(it, index, settings)), {
    "clusters/home/settings.yaml": folders.some((it) => it.hasMore && it.holds === "settings")
      ? ""
      : documents(settings),
    "common/kustomization.yaml": "resources: [a.yaml]",
    "common/a.yaml": documents(account("common", { metadata: { namespace: "shop", labels: { port: `p${port}` } } })),
  });
}

test("a review that skips builds gives the report of one that skips none", async () => {
  let skips = 0;
  const property = fc.asyncProperty(layout, layout, fc.constantFrom(...FOLDERS), async (before, other, changed) => {
    const repository = shopRepository(filesOf(before));
    const baseTip = repository.git("rev-parse", "HEAD");
    const headCommit = repository.commit(
      filesOf({ ...other, folders: before.folders.with(changed, other.folders[changed]) }),
    );
    const [skipping, whole] = [await runOn(repository), await runOn(repository)];
    whole.git.sharedAs = repository.folder;
    const reportOf = async (run) => (await review(run, { baseTip, headCommit })).report;
    expect(await reportOf(skipping)).toEqual(await reportOf(whole));
    skips += (await openComparison(skipping, baseTip, headCommit, false)).head.skipped.length;
  });
  await fc.assert(property, {
    numRuns: Number(process.env.RUNS ?? 15),
    seed: Number(process.env.SEED ?? 1),
    endOnFailure: true,
  });
  expect(skips).toBeGreaterThan(0);
});
