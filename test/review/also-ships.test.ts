import { expect, test } from "vitest";
import { outcomeOf } from "../../src/github/outcome.ts";
import { reviewOf, shopRepository } from "../support/catalog.ts";
import { chart, configMap } from "../support/objects.ts";
import { app, DROP_CLAIM, newImage, SHOP } from "../support/shop.ts";

const withObjects = (image, ...more) => chart([...app({ image }), ...more]);

function merged(repository, subject, files) {
  repository.write(files);
  repository.git("add", "-A");
  repository.git("commit", "-qm", subject);
}

test("the fold names what is merged and not deployed, and leaves out this change and what ships nothing", async () => {
  const repository = shopRepository(SHOP);
  merged(repository, "Drop the claim (#7)", DROP_CLAIM);
  merged(repository, "Explain", { "chart/values.yaml": "# Nothing yet.\n" });
  merged(repository, "Add a map for @everyone", withObjects("registry.example/web:1", configMap({}, "more")));
  const report = await reviewOf(repository, withObjects("registry.example/web:2", configMap({}, "more")));
  expect(report.releases[0].alsoShips).toMatchObject({
    commits: [{ subject: "Add a map for @everyone" }, { subject: "Drop the claim (#7)", pull: 7 }],
    effects: { restarts: [], created: ["ConfigMap/more"], deleted: ["PersistentVolumeClaim/data"] },
  });
  expect(outcomeOf(report, String).comment).toMatch(/<summary>Also ships.*\n\n.*`Add a map for @everyone`/);
});

test("there is no fold where base is what is deployed", async () => {
  const report = await reviewOf(SHOP, newImage(2));
  expect(outcomeOf(report, String).comment).not.toContain("Also ships");
});

test("where no commit gives what is deployed, the effect is told all the same", async () => {
  const report = await reviewOf({ ...SHOP, ...DROP_CLAIM }, withObjects("registry.example/web:2"));
  expect(report.releases[0].alsoShips).toMatchObject({
    commits: [],
    effects: { deleted: ["PersistentVolumeClaim/data"] },
  });
});
