import { expect, test } from "vitest";
import { Assemblies } from "../../src/sources/chart/assemblies.ts";
import { Tree } from "../../src/sources/git/tree.ts";
import { runOn, shopRepository } from "../support/catalog.ts";
import { archive } from "../support/chart-server.ts";
import { CHART, LIMITS } from "../support/objects.ts";

const WEB = { repository: "https://charts.example", name: "web", version: "1.0.0" };
const content = archive({ "web/Chart.yaml": CHART }, { entries: ["web"] });

async function assemblerOfWeb() {
  const repository = shopRepository({ "README.md": "" });
  const tree = await Tree.open((await runOn(repository)).git.store, repository.git("rev-parse", "HEAD"));
  const assemblies = new Assemblies(LIMITS);
  return (fetchChart) => assemblies.get(tree, WEB, fetchChart);
}

test("base does not wait for a chart that head asked for first, since head waits for base", async () => {
  const assemble = await assemblerOfWeb();
  let base: Promise<unknown>;
  const head = assemble(async () => {
    await new Promise(setImmediate);
    await base;
    return content;
  });
  base = assemble(async () => content);
  expect(await Promise.all([base, head])).toMatchObject([{ metadata: { name: "web" } }, { metadata: { name: "web" } }]);
});

test("one run fetches a chart once", async () => {
  const assemble = await assemblerOfWeb();
  const asked = [];
  const fetchChart = async (wanted) => {
    asked.push(wanted);
    return content;
  };
  await Promise.all([assemble(fetchChart), assemble(fetchChart)]);
  await assemble(fetchChart);
  expect(asked).toEqual([WEB]);
});
