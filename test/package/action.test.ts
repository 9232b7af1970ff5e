import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa, type Result } from "execa";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { freshGitHub } from "../support/recovery.ts";
import { Repository, ROOT, temporaryFile, temporaryFolder } from "../support/repository.ts";
import { config, DROP_CLAIM, newImage, SHOP } from "../support/shop.ts";

const ACTION = parse(readFileSync(join(ROOT, "action.yml"), "utf8"));
/** Runs the action's steps as a runner does, in an empty workspace. */
async function runAction(github, repository, { name = "pull_request", event, inputs = {} }) {
  const given = { token: "workflow-token", ...inputs };
  const known = new Map(
    Object.entries(ACTION.inputs).map(([key, input]) => [`inputs.${key}`, given[key] ?? input.default]),
  );
  const evaluate = (text) => text.replace(/\$\{\{ (.*?) \}\}/g, (_, expression) => known.get(expression) ?? "");
  const [summary, cwd] = [temporaryFile(""), temporaryFolder()];
  const job = {
    GITHUB_ACTION_PATH: process.env.ACTION_FOLDER,
    GITHUB_API_URL: github.apiUrl,
    GITHUB_SERVER_URL: new URL(github.apiUrl).origin,
    GITHUB_REPOSITORY: `acme/${repository.name}`,
    GITHUB_EVENT_NAME: name,
    GITHUB_EVENT_PATH: temporaryFile(JSON.stringify(event)),
    GITHUB_STEP_SUMMARY: summary,
  };
  let last: Result | undefined;
  for (const step of ACTION.runs.steps) {
    const [, subject, wanted] = /^(\S+) == '(.*)'$/.exec(step.if ?? "") ?? [];
    if (step.if && known.get(subject) !== wanted) continue;
    const own = Object.entries(step.env ?? {}).map(([key, value]) => [key, evaluate(value)]);
    const env = { ...job, ...Object.fromEntries(own), GITHUB_OUTPUT: temporaryFile("") };
    last = await execa("bash", ["--noprofile", "--norc", "-eo", "pipefail", temporaryFile(step.run)], {
      cwd,
      env,
      reject: false,
    });
    for (const [, key, value] of readFileSync(env.GITHUB_OUTPUT, "utf8").matchAll(/^(\w+)=(.*)$/gm))
      known.set(`steps.${step.id}.outputs.${key}`, value);
    if (last.failed) break;
  }
  const conclusion = evaluate(ACTION.outputs.conclusion.value);
  return {
    status: last.exitCode,
    log: last.stdout + last.stderr,
    summary: readFileSync(summary, "utf8"),
    conclusion,
    cwd,
  };
}

test("actionlint passes the documented workflows, the action's inputs and its scripts", async () => {
  const docs = ["README.md", "docs/commands.md", "docs/guides/gate.md", "docs/guides/bumps.md"]
    .map((name) => readFileSync(join(ROOT, name), "utf8"))
    .join("\n");
  const workflows = [...docs.matchAll(/```yaml\n(on:[\s\S]*?)```/g)].map(([, text]) => text);
  const local = workflows.map((text) => text.replace(/uses: YOUR-ORG\/chart-drift@\w+/, "uses: ./action"));
  // actionlint reads only the outside of an action, so its steps are also put into a workflow.
  const inputs = Object.fromEntries(Object.keys(ACTION.inputs).map((name) => [name, { type: "string" }]));
  const inlined = stringify({
    on: { workflow_call: { inputs } },
    jobs: { steps: { "runs-on": "ubuntu-latest", steps: ACTION.runs.steps } },
  });
  const actionlint = process.env.ACTIONLINT_BIN;
  const lint = (texts) => {
    const files = Object.fromEntries(texts.map((text, index) => [`.github/workflows/${index}.yml`, text]));
    const { folder } = new Repository({ ...files, "action/action.yml": stringify(ACTION) });
    return execa(actionlint, ["-shellcheck", join(dirname(actionlint), "shellcheck")], { cwd: folder, reject: false });
  };
  expect(workflows.length).toBeGreaterThan(1);
  expect(await lint([...workflows, ...local, inlined])).toMatchObject({ stdout: "", exitCode: 0 });
  expect((await lint([`${local[0]}        with: { typo: 1 }\n`])).stdout).toContain('input "typo" is not defined');
});

test("it comments, writes the summary, annotations and SARIF, and fails the job", async () => {
  const { github } = await freshGitHub();
  const repository = github.host(SHOP);
  const hostile = {
    "chart/templates/a,b::c.yaml":
      '{"apiVersion":"v1","kind":"Service","metadata":{"name":"x"},"spec":{"typo%0A::error::":1,"ports":[{"port":80}]}}',
  };
  const blocked = await runAction(github, repository, {
    event: repository.commitTo(1, { ...DROP_CLAIM, ...hostile }),
    inputs: { sarif: "out.sarif" },
  });
  expect(blocked).toMatchObject({
    status: 1,
    conclusion: "failure",
    summary: expect.stringContaining("deletes `PersistentVolumeClaim/data`"),
  });
  expect(blocked.log).toMatch(
    /^::warning file=chart\/templates\/a%2Cb%3A%3Ac.yaml,line=\d+,title=dead-value::.*typo%250A/m,
  );
  expect(JSON.parse(readFileSync(join(blocked.cwd, "out.sarif"), "utf8")).runs[0].results[0].ruleId).toBe(
    "pending-deletion",
  );

  const mended = await runAction(github, repository, {
    event: repository.commitTo(1, { ...newImage(2), "chart/templates/a,b::c.yaml": null }),
  });
  expect([mended.status, repository.comments]).toMatchObject([
    0,
    [{ body: expect.stringContaining("Restarts `Deployment/web`") }],
  ]);
});

test("each release is rendered with the Helm that it asks for", async () => {
  const { github } = await freshGitHub();
  const releases = [3, 4].map((helm) => ({ name: `helm${helm}`, chart: "chart", helm }));
  const repository = github.host({ ...SHOP, ".github/chart-drift.yml": stringify({ releases }) });
  const template = `apiVersion: v1
kind: ConfigMap
metadata: {name: "by-helm{{ substr 1 2 .Capabilities.HelmVersion.Version }}-for-{{ .Release.Name }}"}`;
  const event = repository.commitTo(1, { "chart/templates/version.yaml": template });
  const { status, summary } = await runAction(github, repository, { event });
  expect(status).toBe(0);
  expect(summary).toContain("by-helm3-for-helm3");
  expect(summary).toContain("by-helm4-for-helm4");
});

test("on a fork it reports without a comment and without a cluster", async () => {
  const { github } = await freshGitHub();
  const repository = github.host({ ...SHOP, ...config({ deployed: { cluster: "prod" } }) });
  github.tokens.set("fork-token", { login: "github-actions[bot]", isReadOnly: true });
  const result = await runAction(github, repository, {
    event: repository.commitTo(1, newImage(2), "stranger"),
    inputs: { token: "fork-token" },
  });
  expect(result).toMatchObject({ status: 0, conclusion: "neutral", summary: expect.stringContaining("Restarts") });
  expect([result.log, repository.comments]).toEqual([expect.stringContaining("A fork's token cannot comment"), []]);
});

test("it reviews a merge group, and refuses any other event", async () => {
  const { github } = await freshGitHub();
  const repository = github.host(SHOP);
  const event = { merge_group: { base_ref: "refs/heads/main", head_sha: repository.git.branch("queued", DROP_CLAIM) } };
  expect(await runAction(github, repository, { name: "merge_group", event })).toMatchObject({
    status: 1,
    conclusion: "failure",
  });
  expect(await runAction(github, repository, { name: "push", event: {} })).toMatchObject({
    status: 2,
    log: expect.stringContaining("not on `push`"),
  });
});
