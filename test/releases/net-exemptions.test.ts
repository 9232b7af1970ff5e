// Each thing that the net takes for idle, beside its twin that is not.
import { describe, expect, test } from "vitest";
import { reviewOf } from "../support/catalog.ts";
import { HELM, job, script, sized, WORKFLOW, workflow } from "../support/changes.ts";
import { webChart } from "../support/web-chart.ts";

const remote = (v) => `upgrade db oci://charts.example/db --version ${v}`;
const DEPLOY = `wrap ${HELM} --set mode=$MODE`;
const steps = (title, ...all) => ({ [WORKFLOW]: workflow({ [title]: job(...all) }) });
const lines = (...all) => ({ "go.sh": script(...all) });

/** Each case gives its files for a value, and the first file is the one that changes. */
function check({ unread, green }) {
  const review = (files) => reviewOf({ ...webChart(), ...files(1) }, files(2));
  test.each(Object.entries(unread))("%s: unread", async (_, files) => {
    expect((await review(files)).unreadPaths).toEqual([Object.keys(files(1))[0]]);
  });
  test.each(Object.entries(green))("%s: green", async (_, files) => {
    expect(await review(files)).toMatchObject({ conclusion: "success", reviewed: [] });
  });
}

describe("a file with the name of a tool's settings", () => {
  const names = ["renovate", "trivy", "swagger-ui", "compose-api", "redis-lock", "action", "gradle/job"];
  check({
    unread: {
      ...Object.fromEntries(
        names.map((name) => [`an object in ${name}`, (v) => ({ [`apps/${name}.yaml`]: sized(v) })]),
      ),
      "values that a deploy names": (v) => ({
        "site/renovate.yaml": `size: ${v}`,
        ...lines(`wrap ${HELM} -f site/renovate.yaml`),
      }),
      "pinned images": (v) => ({ "images.lock.yaml": `size: ${v}`, ...lines(`wrap ${HELM} -f images.lock.yaml`) }),
    },
    green: {
      "an example in a schema": (v) => ({
        "api/openapi.yaml": `example:\n  apiVersion: v1\n  kind: Pod\n  size: ${v}`,
      }),
      "a pipeline that is an object": (v) => ({
        ".tekton/push.yaml": `apiVersion: tekton.dev/v1\nkind: PipelineRun\nspec: {size: ${v}}`,
      }),
      "the lock of a package manager": (v) => ({ "pnpm-lock.yaml": `namespace: ${v}` }),
    },
  });
});

describe("settings and builds that run commands", () => {
  const withTask = (more) => `[tasks.ship]\nrun = "${DEPLOY}"\n${more}`;
  check({
    unread: {
      "a task of mise": (v) => ({ ".mise.toml": `[tasks.up]\nrun = """\nhelm ${remote(v)}\n"""` }),
      "a task in a file": (v) => ({ ".mise/tasks/up": script(`wrap helm ${remote(v)}`) }),
      "a variable of mise": (v) => ({ "mise.toml": withTask(`[env]\nMODE = "m${v}"`) }),
      "TOML that does not parse": (v) => ({ "mise.toml": withTask(`[env\nMODE = "m${v}"`) }),
      "a variable of direnv": (v) => ({ ".envrc": `export MODE=m${v}`, ...lines(DEPLOY) }),
      Devbox: (v) => ({ "devbox.json": JSON.stringify({ shell: { scripts: { up: `helm ${remote(v)}` } } }) }),
      "a Python project": (v) => ({ "pyproject.toml": `[tool.poe.tasks]\nup = "helm ${remote(v)}"` }),
      Nix: (v) => ({ "hosts/a.nix": `{ services.k3s.autoDeployCharts.db.version = "${v}"; }` }),
      "what such a flake imports": (v) => ({
        "modules/db/size.nix": `${v}`,
        "modules/default.nix": "{ size = import ./db/size.nix; }",
        "flake.nix": "{ envs = nixidy.lib.mkEnvs { modules = [ ./modules ]; }; }",
      }),
      "the charts that it pins": (v) => ({ "flake.lock": `${v}`, "flake.nix": "{ envs = nixidy.lib.mkEnvs { }; }" }),
      Gradle: (v) => ({ "build.gradle": `task up(type: Exec) { commandLine 'helm', 'upgrade', 'db', '${v}' }` }),
      "an image's command": (v) => ({ Dockerfile: `FROM tools\nCMD helm ${remote(v)}` }),
    },
    green: {
      "a tool's version": (v) => ({ "mise.toml": withTask(`[tools]\nhelm = "3.${v}"`) }),
      "a variable that no deploy reads": (v) => ({ "mise.toml": withTask(`[env]\nPORT = "${v}"`) }),
      "a Python dependency": (v) => ({
        "pyproject.toml": `[project]\ndependencies = ["a==${v}"]\n[tool.poe.tasks]\nup = "${DEPLOY}"`,
      }),
      "an image with the tools": (v) => ({ Dockerfile: `FROM alpine:${v}\nRUN apk add kubectl patch` }),
      "a shell with the tools": (v) => ({ "flake.nix": `{ packages = [ kubernetes-helm kubectl go_${v} ]; }` }),
    },
  });
});

describe("a command that mostly builds", () => {
  check({
    unread: {
      "a container": (v) => steps("go", `docker run --rm alpine/helm ${remote(v)}`),
      ko: (v) => steps("go", `ko apply -f config -n n${v}`),
      Maven: (v) => steps("go", `mvn k8s:apply -Dreplicas=${v}`),
      Gradle: (v) => steps("go", `./gradlew helmInstall -Preplicas=${v}`),
      "a program": (v) => steps("deploy", `dotnet run --project infra -- --size ${v}`),
      "an unknown installer": (v) => lines(`curl -L https://operator.example/v${v}/install.sh | sh`, DEPLOY),
    },
    green: {
      "a container that lints": (v) => steps("go", `docker run --rm alpine/helm:${v} lint`, DEPLOY),
      "a library that is published": (v) => steps("go", `mvn deploy -Dsize=${v}`, DEPLOY),
    },
  });
});

describe("an action that mostly sets up", () => {
  const withScript = (text) => steps("go", { uses: "actions/github-script@v7", with: { script: text } });
  check({
    unread: {
      "a script": (v) => withScript(`await exec.exec("helm ${remote(v)}")`),
      "an installer of a chart": (v) => steps("go", { uses: "acme/helm-install@v1", with: { chart: `db${v}` } }),
      "a container": (v) => steps("go", { uses: "docker://alpine/helm:3", with: { args: remote(v) } }),
    },
    green: { "a script that comments": (v) => withScript(`comment("Now run helm ${remote(v)}")`) },
  });
});

describe("a line that prints", () => {
  check({
    unread: {
      "in a function whose output is used": (v) => lines("size() {", `  echo ${v}`, "}", "MODE=$(size)", DEPLOY),
      "in a block that writes a file": (v) => lines("{", `  echo "mode: m${v}"`, "} > v.yaml", `${DEPLOY} -f v.yaml`),
      "around a command": (v) => lines(`echo "$(wrap kubectl scale web --replicas ${v})"`),
      "in a script whose output is used": (v) => ({
        "size.sh": script(`echo ${v}`),
        ...lines("MODE=$(./size.sh)", DEPLOY),
      }),
      "in a program that sounds like a check": (v) => ({
        "scripts/check_size.py": `print(${v})`,
        Makefile: "up:\n\t$(TOOL) up k8s/a.yaml --size `python scripts/check_size.py`\n",
        "k8s/a.yaml": sized(1),
      }),
    },
    green: {
      "in a function that only logs": (v) => lines("log() {", `  echo ${v}`, "}", "log", DEPLOY),
      "to standard error": (v) => lines("size() {", `  echo ${v} >&2`, "  cat a", "}", "MODE=$(size)", DEPLOY),
      "into the job's summary": (v) => lines("{", `  echo ${v}`, "} >> $GITHUB_STEP_SUMMARY", DEPLOY),
      "advice into a file": (v) => lines("{", `  echo "Now run helm ${remote(v)}"`, "} > advice"),
      "a comment in a script whose output is used": (v) => ({
        "size.sh": script(`# ${v}`, "echo 1"),
        ...lines("MODE=$(./size.sh)", DEPLOY),
      }),
    },
  });
});

describe("a tool that is not known", () => {
  check({
    unread: {
      "in a job that tests first": (v) => steps("test-and-deploy", `shipit --size ${v}`),
      "in a job for the test stage": (v) => steps("deploy-test", `shipit --size ${v}`),
      "with Kubernetes' flags": (v) => lines(`shipit apply db --namespace n${v}`),
      "with a registry's address": (v) => lines(`shipit ${remote(v)}`),
      "that edits another repository's values": (v) => steps("go", `yq -i '.size = ${v}' gitops/web/values.yaml`),
    },
    green: {
      "that only starts a CronJob's run": (v) => lines(`kubectl create job --from=cronjob/backup run-${v}`),
      "in a script that Ansible copies to machines": (v) => ({ "roles/os/files/deploy.sh": script(`emerge a-${v}`) }),
      "in a job that checks a deploy": (v) => steps("check-deploy", `probe --times ${v}`),
      "in a job that deploys the docs": (v) => steps("deploy-docs", `publish --size ${v}`),
    },
  });
});

describe("Terraform's own settings", () => {
  const settings = (more, provider = 1) => ({
    "versions.tf": `terraform {\n${more}\nrequired_providers {\nhelm = {\nsource = "hashicorp/helm"\nversion = "3.${provider}"\n}\n}\n}`,
  });
  check({
    unread: { "another state": (v) => settings(`backend "s3" {\nkey = "k${v}"\n}`) },
    green: {
      "its version": (v) => settings(`required_version = "1.${v}"`),
      "a provider's version": (v) => settings("", v),
    },
  });
});
