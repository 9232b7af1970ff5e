// Opens a real repository in this process, without the command.
import { localAccess } from "../../src/cli/local-run.ts";
import { parseOperatorSettings } from "../../src/config/operator.ts";
import { chartKey, hasChart, isOnlyParent, valuesFilesOf } from "../../src/model/release.ts";
import { EVERY_RELEASE } from "../../src/pipeline/run.ts";
import { catalogAt } from "../../src/releases/catalog.ts";
import { Engine } from "../../src/render/engine.ts";
import { review } from "../../src/review/review.ts";
import { LocalRepository } from "../../src/sources/git/local.ts";
import { Repository } from "./repository.ts";

export const ORIGIN = "https://github.com/acme/shop.git";

export function shopRepository(files) {
  const repository = new Repository(files);
  repository.git("remote", "add", "origin", ORIGIN);
  return repository;
}

export async function runOn(repository, { settings = {}, ...more } = {}) {
  const parsed = parseOperatorSettings(JSON.stringify(settings), "settings");
  return {
    engine: new Engine(parsed),
    git: localAccess(await LocalRepository.open(repository.folder), "main", parsed),
    origin: { kind: "repository" },
    selection: EVERY_RELEASE,
    audience: "reviewers",
    chartRepositories: [],
    mayReadState: true,
    mayUseNewRepositories: false,
    ...more,
  };
}

/** Such as `shop/web (prod) chart a.yaml b.yaml`. */
function lineFor(release) {
  const { name, namespace, environment } = release.id;
  const words = [
    `${namespace}/${name}`,
    environment && `(${environment})`,
    chartKey(release),
    ...valuesFilesOf(release.source),
  ];
  return words.filter(Boolean).join(" ");
}

export async function catalogOf(files, options = {}) {
  const repository = files instanceof Repository ? files : shopRepository(files);
  const catalog = await catalogAt(await runOn(repository, options), repository.git("rev-parse", "HEAD"));
  const all = [...catalog.releases.values()];
  const releases = all.filter(hasChart);
  return {
    fault: catalog.fault?.message,
    releases,
    lines: releases.map(lineFor).sort(),
    withoutChart: all
      .filter((it) => !hasChart(it) && !isOnlyParent(it))
      .map(lineFor)
      .sort(),
    unfollowed: catalog.unfollowed.map(({ path, reason }) => `${path}: ${reason}`),
  };
}

/** Reviews the commit of `head` against `base`, with releases from the repository itself. */
export async function reviewOf(base, head, { request = {}, ...options } = {}) {
  const repository = base instanceof Repository ? base : shopRepository(base);
  const baseTip = repository.git("rev-parse", "HEAD");
  const headCommit = repository.commit(head);
  const { report, fingerprints } = await review(await runOn(repository, options), { baseTip, headCommit, ...request });
  return {
    ...report,
    fingerprints,
    reviewed: report.releases.map(({ namespace, name }) => `${namespace}/${name}`),
    introduced: report.findings
      .filter(({ origin }) => origin === "introduced")
      .map(({ rule, severity, key, object }) => [severity, rule, key ?? object?.name].filter(Boolean).join(" ")),
    unreadPaths: report.unread.map(({ path }) => path),
    unchecked: report.notChecked.map(({ what, reason }) => `${what}: ${reason}`).join("\n"),
    diff: report.releases.flatMap(({ diff = [] }) => diff),
  };
}
