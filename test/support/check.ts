import { cli, cliJson, Repository, temporaryFile } from "./repository.ts";

export const WEB = ["--chart", "chart", "--release", "web", "-n", "shop"];

/** Commits `base`, then `head`, and runs the built command on the two. */
export async function check(base, head, args = [], { stored, settings, env } = {}) {
  const repository = new Repository(base);
  repository.commit(head);
  const files = Object.entries({ "--manifest": stored, "--settings": settings && JSON.stringify(settings) });
  const all = [
    "check",
    "--repo",
    repository.folder,
    "--base",
    "HEAD~1",
    "--head",
    "HEAD",
    ...args,
    ...files.flatMap(([flag, text]) => (text === undefined ? [] : [flag, temporaryFile(text)])),
  ];
  const report = await cliJson(all, { env });
  return {
    ...report,
    repository,
    as: async (format, ...more) => (await cli([...all, "--format", format, ...more], { env })).stdout,
    introduced: report.findings
      .filter(({ origin }) => origin === "introduced")
      .map(({ rule, severity, key, object }) => [severity, rule, key ?? object?.name].filter(Boolean).join(" ")),
    unchecked: report.notChecked.map(({ what, reason }) => `${what}: ${reason}`).join("\n"),
    diff: report.releases.flatMap(({ diff = [] }) => diff),
  };
}
