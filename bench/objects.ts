// Releases without a chart: one large kustomization, and one large folder. One object's image changes.
import { execa } from "execa";
import { shopRepository } from "../test/support/catalog.ts";
import { application, documents, kustomization } from "../test/support/gitops.ts";
import { configMap, deployment, env } from "../test/support/objects.ts";
import { Repository } from "../test/support/repository.ts";
import { inTurn, report, runCli, timed } from "./measure.ts";

const OBJECTS = Number(process.env.OBJECTS ?? 500);

/** Each file holds a Deployment and a ConfigMap. */
function manifests(amount, firstImage) {
  const fileOf = (_, index) => {
    const name = `web-${index}`;
    const container = { image: index === 0 ? firstImage : "web:1", env: env({ NAME: name, MODE: "fast" }) };
    return [`site/${name}.yaml`, documents(deployment(container, { name }), configMap({ NAME: name }, name))];
  };
  return Object.fromEntries(Array.from({ length: amount / 2 }, fileOf));
}

function checkOf(base, head) {
  const repository = shopRepository({ ...base, "apps/site.yaml": documents(application("site", { path: "site" })) });
  repository.commit(head);
  return async () => {
    const result = await runCli(["check", "--repo", repository.folder, "--base", "HEAD~1", "--head", "HEAD"]);
    if (!JSON.parse(result.stdout).releases[0]?.diff?.join().includes("web:2"))
      throw new Error("the benchmark missed its change");
    return result;
  };
}

export async function benchKustomization(rounds) {
  const sides = ["web:1", "web:2"].map((image) => {
    const files = manifests(OBJECTS, image);
    const resources = Object.keys(files).map((path) => path.slice("site/".length));
    return { ...files, "site/kustomization.yaml": kustomization({ namespace: "shop", resources }) };
  });
  const folders = sides.map((files) => new Repository(files).folder);
  const buildInTurn = async () => {
    for (const cwd of folders) await execa(process.env.KUSTOMIZE_BIN, ["build", "site"], { cwd });
  };
  const { floor, check } = await inTurn({ floor: () => timed(buildInTurn), check: checkOf(...sides) }, rounds);
  const ratio = check.seconds / floor.seconds;
  const measured = `${ratio.toFixed(2)}× \`kustomize build\` of both sides (${check.seconds.toFixed(2)} s, ${check.megabytes.toFixed(0)} MB)`;
  report(`${OBJECTS} objects in one kustomization`, measured, "1.5×", ratio <= 1.5);
}

export async function benchPlainFolder(rounds) {
  const folderOf = (amount) => checkOf(manifests(amount, "web:1"), manifests(2, "web:2"));
  const { small, large } = await inTurn({ small: folderOf(OBJECTS), large: folderOf(10 * OBJECTS) }, rounds);
  const ratio = large.seconds / small.seconds;
  const measured = `${ratio.toFixed(2)}× one of ${OBJECTS} (${large.seconds.toFixed(2)} s, ${large.megabytes.toFixed(0)} MB)`;
  report(`A plain folder of ${10 * OBJECTS} objects`, measured, "11×, 400 MB", ratio <= 11 && large.megabytes < 400);
}
