import { Command, InvalidArgumentError, Option } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { applySchema, deployerSchema, kubeVersionSchema } from "../config/repository.ts";
import { RISKS } from "../config/risk.ts";
import type { Assignment } from "../model/assignment.ts";
import { ruleReference } from "../report/rule-reference.ts";
import { RULES } from "../rules/registry.ts";
import { check } from "./check.ts";
import { print } from "./output.ts";

const CREDENTIALS_FILE = "chart-drift.env";

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];
const commaSeparated = (value: string, earlier: string[] = []): string[] => [...earlier, ...value.split(",")];
const format = (...choices: string[]): Option =>
  new Option("--format <format>", "how to print").choices(choices).default(choices[0]);
const apply = (): Option =>
  new Option("--apply <mode>", "how the deployer applies (default: as the release was, else client)").choices(
    applySchema.options,
  );
const deployer = (description: string): Option =>
  new Option("--deployer <name>", description).choices(deployerSchema.options);
const writeObjects = (): Option =>
  new Option("--write-objects <dir>", "write each release's objects as they will be, for policy tools");
const jobSummary = (): Option => new Option("--job-summary", "in GitHub Actions: write the job's summary and output");
const examples = (...lines: string[]): string =>
  `\nExamples:\n${lines.map((line) => `  chart-drift ${line}`).join("\n")}\n`;

function kubeVersion(value: string): string {
  if (!kubeVersionSchema.safeParse(value).success) throw new InvalidArgumentError("Expected a version such as 1.34.");
  return value;
}

function seconds(value: string): number {
  if (!/^\d{1,5}$/.test(value)) throw new InvalidArgumentError("Expected a whole number of seconds.");
  return Number(value);
}

function withReleaseFlags(command: Command, ...moreFormats: string[]): Command {
  const assignments =
    (flag: Assignment["flag"]) =>
    (text: string, earlier: Assignment[] = []): Assignment[] => [...earlier, { flag, text }];
  return command
    .option("--repo <dir>", "the git repository", ".")
    .option("--config <file>", "use this configuration in place of the repository's")
    .option("--settings <file>", "operator settings: limits and chart repositories")
    .optionsGroup("One release, in place of the configuration:")
    .option("--chart <path>", "the chart's folder, relative to the repository")
    .option("-f, --values <file>", "a values file, relative to the repository; may be repeated", collect)
    .option("--set <key=value>", "a value; may be repeated", assignments("set"))
    .option("--set-string <key=value>", "a value that stays text; may be repeated", assignments("set-string"))
    .option("--release <name>", "the release's name; without --chart, picks configured releases")
    .option("-n, --namespace <name>", "its namespace; likewise")
    .option("--environment <name>", "its environment; likewise")
    .option("--supplied <path>", "a value that the deploy passes; may be repeated", commaSeparated)
    .option("--kube-version <version>", "the Kubernetes version to render for", kubeVersion)
    .option("--api-versions <version>", "an API that the cluster has; may be repeated", commaSeparated)
    .optionsGroup("What is deployed:")
    .option("--manifest <file>", "the stored release: helm get manifest output, or a snapshot")
    .option("--live <file>", "the live objects: kubectl get -o json --show-managed-fields")
    .option("--kube-context <name>", "compare the releases that go to this cluster with it")
    .addOption(apply())
    .optionsGroup("Output:")
    .addOption(format("text", "markdown", "json", ...moreFormats))
    .option("--show-values", "print values and Helm's own errors; Secret data stays hidden");
}

function addReviewCommands(program: Command): void {
  withReleaseFlags(
    program
      .command("check")
      .description("review a change to a chart, its values or plain manifests")
      .option("--base <ref>", "what the change is merged into (default: the default branch)")
      .option("--head <ref>", "the change (default: the working tree)")
      .option(
        "--rendered <base-and-head...>",
        "two files or folders of objects that another tool made, in place of commits",
      )
      .addOption(deployer("what applies the objects of --rendered (default: kubectl)"))
      .option("--all", "review releases that the change does not touch, too")
      .option("--allow-new-repositories", "fetch charts from repositories that base does not name"),
    "sarif",
  )
    .addOption(new Option("--max-risk <level>", "exit with 1 where the risk is higher").choices(RISKS))
    .option("--diff", "show the base-to-head diff in text output")
    .addOption(writeObjects())
    .option("--comment", "post the review on the pull request, with GITHUB_TOKEN")
    .option("--pr <number>", "the pull request for --comment (default: the workflow's own)")
    .addHelpText(
      "after",
      examples(
        "check",
        "check --base main --head my-branch --format markdown",
        "check --chart charts/web -f envs/prod.yaml --release web -n shop --kube-context prod",
        "check --rendered out/base out/head --release web -n shop",
      ),
    )
    .action(check);

  withReleaseFlags(
    program
      .command("audit")
      .description("report what has already drifted, who did it, and how to reconcile it")
      .option("--base <ref>", "the commit whose chart is compared (default: the default branch)")
      .option("--audit-log <file>", "the API server's audit log, to name the user behind a write")
      .option("--plan", "print the ordered steps for --keep and --revert")
      .option("--keep <id...>", "findings or causes for which the cluster wins")
      .option("--revert <id...>", "findings or causes for which the chart wins"),
    "sarif",
  )
    .option("--all", "also show what controllers wrote")
    .addHelpText(
      "after",
      examples("audit --release web --kube-context prod", "audit --plan --keep 1a2b3c4d --revert 5e6f7a8b"),
    )
    .action(async (flags) => (await import("./audit.ts")).auditCommand(flags));

  withReleaseFlags(
    program
      .command("explain")
      .description("list each layer that sets an env name or a values path, and which wins")
      .argument("<name>", "an env name, or a dotted values path")
      .option("--head <ref>", "the commit to look at (default: the working tree)"),
  )
    .addHelpText("after", examples("explain DATABASE_URL", "explain image.tag --environment prod"))
    .action(async (name, flags) => (await import("./explain.ts")).explainCommand(name, flags));
}

function addDeployCommands(program: Command): void {
  withReleaseFlags(
    program
      .command("gate")
      .description("before a deploy, with its own flags: stop it if it would fail or lose something")
      .option("--head <ref>", "the commit that is deployed (default: the working tree)")
      .option("--accept <id>", "let this finding through; may be repeated", commaSeparated)
      .option("--save <file>", "write the prediction, for verify"),
    "sarif",
  )
    .option("--diff", "show the diff from what is deployed in text output")
    .addOption(writeObjects())
    .addOption(jobSummary())
    .addHelpText("after", examples('gate --environment prod --set image.tag="$TAG" --save prediction.json'))
    .action(async (flags) => (await import("./gate.ts")).gateCommand(flags));

  program
    .command("verify")
    .description("after a deploy: hold the cluster against the gate's prediction")
    .requiredOption("--prediction <file>", "what gate --save wrote")
    .option("--kube-context <name>", "the cluster (default: the one that the gate read, else the current context)")
    .option("--wait <seconds>", "how long to wait for a release that is pending", seconds, 120)
    .option("--settings <file>", "operator settings: limits")
    .addOption(format("text", "markdown", "json"))
    .addOption(jobSummary())
    .addHelpText("after", examples("verify --prediction prediction.json"))
    .action(async (flags) => (await import("./verify.ts")).verifyCommand(flags));
}

function addStateCommands(program: Command): void {
  program
    .command("predict")
    .description("predict one upgrade from files")
    .requiredOption("--manifest <file>", "the stored release: helm get manifest output, or a snapshot")
    .requiredOption("--proposed <file>", "the next render")
    .option("--live <file>", "the live objects; what it lacks does not exist")
    .requiredOption("--release <name>", "the release's name")
    .option("-n, --namespace <name>", "its namespace", "default")
    .option("--kube-version <version>", "the cluster's version", kubeVersion)
    .addOption(apply())
    .addOption(format("json", "text"))
    .option("--show-values", "print values; Secret data stays hidden")
    .addHelpText("after", examples("predict --manifest old.yaml --proposed new.yaml --release web -n shop"))
    .action(async (flags) => (await import("./predict.ts")).predictCommand(flags));

  program
    .command("snapshot")
    .description("print a release's stored and live state as a file that is safe to commit")
    .requiredOption("--release <name>", "the release's name")
    .option("-n, --namespace <name>", "its namespace", "default")
    .addOption(deployer("what deploys it (default: helm)"))
    .option("--application <name>", "its Argo CD Application, if that has another name")
    .option("--kustomization <name>", "its Flux Kustomization, in place of a HelmRelease")
    .option("--storage-namespace <name>", "where Helm's record, the Application or the Kustomization lies")
    .option("--repo <dir>", "for kubectl: the git repository that defines the release", ".")
    .option("--environment <name>", "for kubectl: picks one of several releases of that name")
    .option("--rendered <path>", "for kubectl: a file or folder of the release's objects, in place of --repo")
    .option("--kube-context <name>", "the cluster (default: the current context)")
    .option("-o, --output <file>", "write to this file, which stays as it was if anything fails")
    .option("--settings <file>", "operator settings: limits")
    .addHelpText("after", examples("snapshot --release web -n shop -o state/web.json"))
    .action(async (flags) => (await import("./snapshot.ts")).snapshotCommand(flags));
}

function addSetUpCommands(program: Command): void {
  program
    .command("releases")
    .description("list what a commit deploys, and what could not be followed")
    .option("--repo <dir>", "the git repository", ".")
    .option("--ref <ref>", "the commit to look at (default: the working tree)")
    .option("--config <file>", "use this configuration in place of the repository's")
    .option("--settings <file>", "operator settings: limits and chart repositories")
    .addOption(format("text", "json"))
    .addHelpText("after", examples("releases", "releases --ref origin/main --format json"))
    .action(async (flags) => (await import("./releases.ts")).releasesCommand(flags));

  program
    .command("init")
    .description("write .github/chart-drift.yml from the releases that can be discovered")
    .option("--repo <dir>", "the git repository", ".")
    .action(async (flags) => (await import("./init.ts")).initCommand(flags));

  program
    .command("rules")
    .description("describe every rule")
    .addOption(format("text", "markdown", "json"))
    .action((flags) => print(flags.format, RULES, ruleReference));

  program
    .command("doctor")
    .description("check the tools, the credentials, the permissions and each release's source")
    .option("--repo <dir>", "the git repository whose releases to check", ".")
    .option("--settings <file>", "operator settings")
    .option("--credentials <file>", "the App's credentials, as serve --setup wrote them")
    .option("--repository <owner/name>", "the repository's name on GitHub (default: from its origin)")
    .addOption(format("text", "json"))
    .action(async (flags) => (await import("./doctor/doctor.ts")).doctorCommand(flags));
}

function addHostedCommands(program: Command): void {
  program
    .command("workflow")
    .description("review the pull request or merge group of a GitHub Actions job; the action runs this")
    .option("--settings <file>", "operator settings: limits and chart repositories")
    .option("--no-comment", "write only the job's summary and annotations")
    .option("--sarif <file>", "also write the review to this file, as SARIF")
    .action(async (flags) => (await import("./workflow.ts")).workflowCommand(flags));

  program
    .command("serve")
    .description("run the GitHub App")
    .option("--setup <url>", "first register an App that GitHub reaches at this address")
    .option("--organization <name>", "for --setup: who owns the App (default: your own account)")
    .option("--credentials <file>", `the App's credentials (with --setup, default: ${CREDENTIALS_FILE})`)
    .addHelpText(
      "after",
      "\nWithout --credentials it needs APP_ID, WEBHOOK_SECRET, and PRIVATE_KEY or PRIVATE_KEY_PATH in the environment.",
    )
    .addHelpText(
      "after",
      examples(
        "serve --setup https://drift.example.com --organization acme",
        `serve --credentials ${CREDENTIALS_FILE}`,
      ),
    )
    .action(async ({ setup: url, organization, credentials = url && CREDENTIALS_FILE }) => {
      if (url) await (await import("../server/setup.ts")).setUp({ url, organization, credentials });
      await (await import("../server/serve.ts")).serve(credentials);
    });
}

export function buildProgram(): Command {
  const program = new Command("chart-drift")
    .description("Says what the next helm upgrade will really do.")
    .version(manifest.version)
    .exitOverride();
  program.addHelpText("after", "\nExit status: 0 nothing blocks, 1 something blocks, 2 could not evaluate.");
  addReviewCommands(program);
  addDeployCommands(program);
  addStateCommands(program);
  addSetUpCommands(program);
  addHostedCommands(program);
  return program;
}
