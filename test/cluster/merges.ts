// A hosted repository whose release is really installed, for stories of what follows a merge.

import { chart, claim, configMap, deployment } from "../support/objects.ts";
import { install } from "./release.ts";

export const CLUSTERS = {
  admin: { kubeconfig: process.env.KUBECONFIG, grants: [{ repositories: ["acme/*"], namespaces: ["*"] }] },
};

const OBJECTS = [
  deployment({ image: "web:{{ .Values.tag }}" }, { spec: { minReadySeconds: 1 } }),
  configMap({ A: "1" }),
];
export const tagged = (tag) => ({ "chart/values.yaml": `tag: ${tag}\n` });
export const WITHOUT_CLAIM = chart(OBJECTS);

export async function hostInstalled(github, major = 3) {
  const release = await install([...OBJECTS, claim()], { major, files: tagged("first") });
  return { release, repository: github.host(release.repository) };
}

/** What each of our comments on the pull request says about its deploys. */
export const deployLines = (repository, number) =>
  repository.ownComments(number).flatMap(({ body }) => body.match(/(?<=\*\*After the merge\*\* · ).*/g) ?? []);

/** Ways for a deploy to go, each with the line that it must get. */
export const DEPLOYS = [
  { flags: [], state: "success", line: "Deployed as predicted: `web`." },
  {
    flags: ["--set", "tag=other"],
    state: "success",
    line: "Deployed, but not as predicted: `web`. `spec.template.spec.containers[app].image` of `Deployment/web` is `web:other`, not `web:second`.",
  },
  // No pod ever becomes ready here.
  { flags: ["--wait", "--timeout", "1s"], state: "failure", line: "The deploy failed: `web`." },
];
