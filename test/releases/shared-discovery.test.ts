// Discovery shares what two commits have in common, and builds only what may define a release.
import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { catalogAt } from "../../src/releases/catalog.ts";
import { pairReleases } from "../../src/releases/pairing.ts";
import { runOn, shopRepository } from "../support/catalog.ts";
import { application, documents, holder, kustomization } from "../support/gitops.ts";
import { webChart } from "../support/web-chart.ts";

const FOLDERS = [0, 1, 2, 3];
const mode = fc.constantFrom("fast", "slow");
/** Each folder may include the one before it, and that one's file as the content of a ConfigMap. */
const folder = fc.record({
  mode,
  includes: fc.boolean(),
  embeds: fc.boolean(),
  hasComment: fc.boolean(),
  defines: fc.boolean(),
});
const layout = fc.record({ folders: fc.tuple(...FOLDERS.map(() => folder)), read: mode, unread: mode });

function filesOfFolder({ mode, includes, embeds, hasComment, defines }, index) {
  const before = `../f${Math.max(index - 1, 0)}`;
  const child = application(`child${index}`, { helm: { values: `mode: ${mode}` } });
  return {
    [`apps/f${index}.yaml`]: documents(application(`f${index}`, { path: `f${index}` })),
    [`f${index}/own.yaml`]: `${hasComment ? "# Why.\n" : ""}${documents(holder("ConfigMap", `own${index}`, { mode }))}`,
    [`f${index}/child.yaml`]: documents(child),
    [`f${index}/kustomization.yaml`]: kustomization({
      resources: ["own.yaml", ...(includes && index > 0 ? [before] : []), ...(defines ? ["child.yaml"] : [])],
      configMapGenerator: embeds ? [{ name: `text${index}`, files: [`${before}/own.yaml`] }] : [],
    }),
  };
}

const stateOf = (name) =>
  `environments:\n  prod: {values: [../values.yaml]}\n---\nreleases:\n- {name: ${name}, chart: ../charts/web, values: [{mode: {{ .Values.${name} }}}]}\n`;

function filesOf({ folders, read, unread }) {
  return Object.assign(webChart(), ...folders.map(filesOfFolder), {
    "values.yaml": `one: ${read}\ntwo: fast\nthree: ${unread}\n`,
    "one/helmfile.yaml.gotmpl": stateOf("one"),
    "two/helmfile.yaml.gotmpl": stateOf("two"),
  });
}

function builtBy({ folder: cwd }, name) {
  const args = ["build", "--load-restrictor=LoadRestrictionsNone", name];
  const objects = execFileSync(process.env.KUSTOMIZE_BIN, args, { cwd, encoding: "utf8" }).split(/^---\n/m);
  return objects.filter((text) => !text.includes("kind: Application")).join();
}

const contentOf = ({ releases, unfollowed, reached }) => ({ releases, unfollowed, reached });

test("a commit that is read beside its base gives what it gives alone, and no changed build is skipped", async () => {
  const property = fc.asyncProperty(layout, layout, fc.constantFrom(...FOLDERS), async (before, other, changed) => {
    const after = { ...other, folders: before.folders.with(changed, other.folders[changed]) };
    const repository = shopRepository(filesOf(before));
    const names = FOLDERS.map((index) => `f${index}`);
    const builds = names.map((name) => builtBy(repository, name));
    const baseCommit = repository.git("rev-parse", "HEAD");
    const headCommit = repository.commit({ ...filesOf(after), "README.md": "Changed" });

    const run = await runOn(repository);
    const opening = catalogAt(run, baseCommit);
    const [base, head] = await Promise.all([opening, catalogAt(run, headCommit, opening)]);
    expect(contentOf(head)).toEqual(contentOf(await catalogAt(await runOn(repository), headCommit)));

    const touched = (await pairReleases(base, head)).pairs.filter((it) => it.isTouched).map((it) => it.head.id.name);
    expect(touched).toEqual(
      expect.arrayContaining(names.filter((name, index) => builtBy(repository, name) !== builds[index])),
    );
    expect([touched.includes("one"), touched.includes("two")]).toEqual([before.read !== after.read, false]);
  });
  await fc.assert(property, { numRuns: Number(process.env.RUNS ?? 12), endOnFailure: true });
}, 240_000);
