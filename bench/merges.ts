// Pull requests that are merged and really deployed while the load runs. It needs KUBECONFIG before it is imported.

import { setTimeout as sleep } from "node:timers/promises";
import { CLUSTERS, DEPLOYS, deployLines, hostInstalled, tagged } from "../test/cluster/merges.ts";
import { eventually } from "../test/support/server.ts";
import { report } from "./measure.ts";

const MERGES = 6;
const SECONDS_APART = 5;

export { CLUSTERS };

export async function plannedMerges(github) {
  const merges = [];
  for (let index = 0; index < MERGES; index++)
    merges.push({ ...(await hostInstalled(github)), deploy: DEPLOYS[index % DEPLOYS.length], seen: new Set() });
  for (const merge of merges) merge.opened = merge.repository.commitTo(1, tagged("second"));

  async function carryOut({ release, repository, deploy, opened }, index) {
    await repository.send("pull_request", opened);
    await sleep((index + 2) * SECONDS_APART * 1000);
    const isReviewed = () => repository.conclusion(opened.pull_request.head.sha) === "success";
    await eventually(() => isReviewed() || Promise.reject(new Error("no verdict")), 300);
    const sha = repository.merge(1);
    await release.deploy("upgrade", ...deploy.flags);
    await repository.deployed(sha, deploy.state);
  }

  const isRight = ({ repository, deploy }) => {
    const lines = deployLines(repository, 1);
    return lines.length === 1 && lines[0].startsWith(deploy.line);
  };
  return {
    carryOut: () => Promise.all(merges.map(carryOut)),
    /** Call it ahead of every request, so that no line goes unseen. */
    watch() {
      for (const { repository, seen } of merges) seen.add(deployLines(repository, 1).join("\n"));
    },
    areOver: () => merges.every(isRight),
    report(name) {
      const isWrong = ({ seen, deploy }) =>
        [...seen].some((text) => text.includes("\n") || (text && !text.startsWith(deploy.line)));
      const [right, wrong] = [merges.filter(isRight).length, merges.filter(isWrong).length];
      const measured = `${right} of ${MERGES} have their line, ${wrong} ever had a wrong or a doubled one`;
      report(`${name}, merges`, measured, "", right === MERGES && wrong === 0);
      return right === MERGES && wrong === 0;
    },
  };
}
