// One large chart, by the command and by the App.

import { availableParallelism } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { stringify } from "yaml";
import { indexById } from "../src/kube/object.ts";
import { Predictor } from "../src/upgrade/predict.ts";
import { StandInGitHub } from "../test/support/github.ts";
import { CHART, configMap, deployment, env, manifest, read } from "../test/support/objects.ts";
import { Repository, temporaryFolder } from "../test/support/repository.ts";
import { eventually, startServer } from "../test/support/server.ts";
import { CONFIG_FILE, DROP_CLAIM, RELEASE, SHOP } from "../test/support/shop.ts";
import { bigChart, prodValues } from "./big-chart.ts";
import { inTurn, median, report, runCli, timed } from "./measure.ts";

const template = (repository) =>
  execa(process.env.HELM_BIN, ["template", "web", "chart", "-n", "shop", "-f", "prod.yaml"], {
    cwd: repository.folder,
  });
const WEB = { ...RELEASE, values: ["prod.yaml"] };

async function filesFor(services, otherReleases = [], more = {}) {
  const files = {
    ...bigChart(services),
    "prod.yaml": prodValues(0),
    [CONFIG_FILE]: stringify({ releases: [WEB, ...otherReleases] }),
    ...more,
  };
  return { ...files, "state/web.yaml": `${(await template(new Repository(files))).stdout}\n` };
}

function checkOf(files, change = { "prod.yaml": prodValues(1) }) {
  const repository = new Repository(files);
  repository.commit(change);
  return () => runCli(["check", "--repo", repository.folder, "--base", "HEAD~1", "--head", "HEAD"]);
}

/** It costs the gate a second render, as base does a check. */
const GIVEN = ["--set", "services.service1.tag=0123abcd"];

function gateOf(files) {
  const repository = new Repository(files);
  repository.commit({ "prod.yaml": prodValues(1) });
  return (...flags) => runCli(["gate", "--repo", repository.folder, "--head", "HEAD", ...flags]);
}

const others = Array.from({ length: 199 }, (_, index) => `app${index}`);
const otherCharts = Object.assign(
  {},
  ...others.map((name) => ({
    [`apps/${name}/Chart.yaml`]: CHART.replace("web", name),
    [`apps/${name}/templates/all.yaml`]: manifest(configMap({ NAME: name })),
    [`envs/${name}.yaml`]: `name: ${name}\n`,
  })),
);
const otherReleases = others.map((name) => ({
  ...RELEASE,
  name,
  chart: `apps/${name}`,
  values: [`envs/${name}.yaml`],
  deployed: { cluster: "prod" },
}));
const twins = ["prod-us", "prod-asia"].map((environment) => ({
  ...WEB,
  environment,
  values: ["twin.yaml"],
  deployed: undefined,
}));

/** From the end of git's fetch to the request that follows the review: what is left is GitHub's time. */
async function secondPush(github, hosted, version) {
  const times = [];
  github.fault = (line) => void times.push({ line, at: performance.now() });
  github.onGitDone = () => times.push({ line: "fetched", at: performance.now() });
  const sha = await hosted.push(1, { "prod.yaml": prodValues(version) });
  await eventually(() => hosted.conclusion(sha) ?? Promise.reject(new Error("no verdict yet")));
  const fetched = times.findLastIndex(({ line }) => line === "fetched");
  const sent = times.findIndex(({ line }, index) => index > fetched && line !== "fetched");
  return { seconds: (times[sent].at - times[fetched].at) / 1000, whole: (times.at(-1).at - times[0].at) / 1000 };
}

function predictionOf(amount) {
  const objects = (image) =>
    Array.from({ length: amount }, (_, index) =>
      deployment({ image, env: env({ A: "1", B: image }) }, { name: `web-${index}` }),
    );
  const [stored, proposed] = [indexById(read(objects("web:1"))), read(objects("web:2"), "repository")];
  const base = { release: WEB, deployer: "helm", apply: "server", stored };
  const live = new Predictor(base).predict([]).before;
  return () => timed(() => void new Predictor({ ...base, live }).predict(proposed));
}

async function measure(github, rounds) {
  const files = await filesFor(26);
  const plain = new Repository(files);
  const hosted = github.host(files);
  await secondPush(github, hosted, 1);
  const pushes = [];
  const gate = gateOf(files);
  const results = await inTurn(
    {
      floor: () => timed(async () => void [await template(plain), await template(plain)]),
      cold: checkOf(files),
      gate: () => gate(),
      gateGiven: () => gate(...GIVEN),
      gateSaving: () => gate(...GIVEN, "--save", join(temporaryFolder(), "prediction.json")),
      push: async (round) => pushes[pushes.push(await secondPush(github, hosted, round + 2)) - 1],
      many: checkOf(await filesFor(26, otherReleases, otherCharts)),
      twins: checkOf(await filesFor(26, twins, { "twin.yaml": prodValues(0) })),
      tenfold: checkOf(await filesFor(260)),
      small: checkOf(SHOP, DROP_CLAIM),
      thousand: predictionOf(1000),
      fourThousand: predictionOf(4000),
    },
    rounds,
  );
  const { floor, cold, push, many, tenfold, small, thousand, fourThousand } = results;
  const ratio = (name, { seconds }, against, limit, more = "") =>
    report(
      name,
      `${(seconds / against.seconds).toFixed(2)}× (${seconds.toFixed(2)} s${more})`,
      limit && `${limit}×`,
      limit && seconds / against.seconds <= limit,
    );
  const output = files["state/web.yaml"];
  const helm = (await execa(process.env.HELM_BIN, ["version", "--short"])).stdout;
  console.log(`Node ${process.version}, Helm ${helm}, ${availableParallelism()} cores; medians of ${rounds} rounds`);
  report(
    "Floor",
    `${floor.seconds.toFixed(2)} s for ${output.match(/^kind:/gm).length} objects and ${(output.length / 1000).toFixed(0)} KB, twice`,
  );
  ratio("Cold check, against the floor", cold, floor, 2.2);
  ratio("Gate, against the cold check", results.gate, cold, 1);
  ratio("Gate with a given value, against the cold check", results.gateGiven, cold, 1);
  ratio("The same with --save, which a check has no part of", results.gateSaving, cold);
  report("Cold check, memory", `${cold.megabytes.toFixed(0)} MB`, "300 MB", cold.megabytes < 300);
  ratio(
    "Second push, against the floor",
    push,
    floor,
    0.6,
    `; ${median(pushes.map(({ whole }) => whole)).toFixed(2)} s with the stand-in's time`,
  );
  ratio("200 releases, against the one alone", many, cold, 1.3);
  ratio("Two more environments to compare with, against the one alone", results.twins, cold);
  ratio("Ten times the objects, against the cold check", tenfold, cold, 11, `, ${tenfold.megabytes.toFixed(0)} MB`);
  report(
    "Small chart",
    `${small.seconds.toFixed(2)} s, ${small.megabytes.toFixed(0)} MB`,
    "3 s, 200 MB",
    small.seconds < 3 && small.megabytes < 200,
  );
  report("Predicting 1,000 objects", `${thousand.seconds.toFixed(2)} s`, "1 s", thousand.seconds < 1);
  ratio("Predicting 4,000, against 1,000", fourThousand, thousand);
}

export async function benchChart(rounds) {
  const github = await new StandInGitHub().start();
  github.writesPerMinute = Infinity;
  const server = await startServer(github, { settings: { queue: { writesPerMinute: 10_000 } } });
  try {
    await measure(github, rounds);
  } finally {
    await server.stop();
    github.stop();
  }
}
