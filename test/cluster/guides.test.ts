import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { follow, GUIDES } from "../support/guides.ts";
import { temporaryFile, temporaryFolder } from "../support/repository.ts";
import { helm } from "./cluster.ts";

const config = JSON.parse(readFileSync(process.env.KUBECONFIG, "utf8"));
const contexts = [{ ...config.contexts[0], name: "prod" }];
const KUBECONFIG = temporaryFile(JSON.stringify({ ...config, contexts, "current-context": "prod" }));

test.each(GUIDES.filter(({ needsCluster }) => needsCluster))("$name prints what it shows", async ({ steps }) => {
  onTestFinished(() => helm(4, ["uninstall", "web", "-n", "shop"]));
  const programs = { helm: process.env.HELM4_BIN, kubectl: process.env.KUBECTL };
  expect(await follow(steps, { programs, env: { KUBECONFIG, HOME: temporaryFolder() } })).toEqual(steps);
});
