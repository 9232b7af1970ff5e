// One change that touches many large deployed releases.
import { execa } from "execa";
import { stringify } from "yaml";
import { Repository } from "../test/support/repository.ts";
import { CONFIG_FILE } from "../test/support/shop.ts";
import { bigChart, prodValues } from "./big-chart.ts";
import { report, runCli, timed } from "./measure.ts";

async function fleetOf(amount) {
  const names = Array.from({ length: amount }, (_, index) => `web-zone${index}`);
  const releases = names.map((name, index) => ({
    name,
    namespace: name,
    environment: `zone${index}`,
    chart: "chart",
    values: ["prod.yaml"],
    deployed: { file: `state/${name}.yaml` },
  }));
  const repository = new Repository({
    ...bigChart(26),
    "prod.yaml": prodValues(0),
    [CONFIG_FILE]: stringify({ releases }, { aliasDuplicateObjects: false }),
  });
  const render = (name) =>
    execa(process.env.HELM_BIN, ["template", name, "chart", "-n", name, "-f", "prod.yaml"], { cwd: repository.folder });
  const { stdout } = await render("any-release");
  repository.commit(
    Object.fromEntries(names.map((name) => [`state/${name}.yaml`, stdout.replaceAll("any-release", name)])),
  );
  repository.commit({ "prod.yaml": prodValues(1) });
  return {
    check: () => runCli(["check", "--repo", repository.folder, "--base", "HEAD~1", "--head", "HEAD"], {}, [0]),
    floor: () =>
      timed(async () => {
        for (const name of [...names, ...names]) await render(name);
      }),
  };
}

export async function benchFleet() {
  const [sixty, twoHundred] = [await fleetOf(60), await fleetOf(200)];
  const [floor, small, large] = [await sixty.floor(), await sixty.check(), await twoHundred.check()];
  const figures = ({ seconds, megabytes }) => `${seconds.toFixed(0)} s, ${megabytes.toFixed(0)} MB`;
  const share = small.seconds / floor.seconds;
  report(
    "60 releases, against their 120 renders",
    `${share.toFixed(2)}× (${figures(small)})`,
    "0.8×, 300 MB",
    share <= 0.8 && small.megabytes <= 300,
  );
  const growth = large.seconds / 200 / (small.seconds / 60);
  report(
    "200 releases, each against one of the 60",
    `${growth.toFixed(2)}× (${figures(large)})`,
    "linear, 400 MB",
    growth <= 1.1 && large.megabytes < 400,
  );
}
