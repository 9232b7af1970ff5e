// Each thing that the net takes for idle, beside its twin that is not.
import { describe, expect, test, vi } from "vitest";
import { reviewOf } from "../support/catalog.ts";
import { HELM, job, script, sized, WORKFLOW, workflow } from "../support/changes.ts";
import { webChart } from "../support/web-chart.ts";

// A guess at manifests would hide what the net says of them.
vi.mock("../../src/review/guesses/unread.ts", () => ({ guessAtUnread: async () => [] }));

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

describe("what a script prints", () => {
  const show = (v) => `kubectl get secret s${v} -o json | jq -r .data.key | base64 -d`;
  check({
    unread: {
      "into a shell": (v) => lines(DEPLOY, `${show(v)} | sh`),
      "into a file": (v) => lines(`${show(v)} > key`, DEPLOY),
      "into a variable": (v) => lines(`MODE=$(${show(v)})`, DEPLOY),
      "into the next line": (v) => lines(`${show(v)} |`, `${DEPLOY} -f -`),
      "to end the run": (v) => lines(`${show(v)} || exit 0`, DEPLOY),
      "as a guard": (v) => lines("set -e", `${show(v)} | grep on`, DEPLOY),
      "as a test": (v) => lines("isOn() {", `  ${show(v)} | grep -q on`, "}", `isOn && ${DEPLOY}`),
      "from a function": (v) => lines("mode() {", `  ${show(v)}`, "}", "MODE=$(mode)", DEPLOY),
    },
    green: { "through filters": (v) => lines(DEPLOY, `${show(v)} && echo`) },
  });
});

describe("a page that a deploy names", () => {
  const named = (line) => (v) => ({ "docs/help.md": `Step ${v}`, "site.txt": `${v}`, ...lines(line, DEPLOY) });
  check({
    unread: {
      "as an argument": named('wrap "docs/help.md"'),
      "in a substitution": named('wrap "Notes are here: $(cat docs/help.md)"'),
    },
    green: { "in a message": named('fail "Cannot reach the cluster (see docs/help.md)."') },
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
      "Nix in the words of Kubernetes": (v) => ({ "apps/db.nix": `{ any.db.ports = [{ containerPort = ${v}; }]; }` }),
      "Nix in a folder of manifests": (v) => ({ "kubernetes/shop/db.nix": `{ any.db.size = ${v}; }` }),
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
      "a shell in a folder of manifests": (v) => ({ "k8s/shell.nix": `{ packages = [ go_${v} ]; }` }),
      "the log of a deploy": (v) => ({ "last.log": `helm ${remote(v)}` }),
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

describe("a provider beside a release", () => {
  const release = (name = "web") => `resource "helm_release" "web" {\nname = "${name}"\nchart = "./charts/web"\n}\n`;
  const provider = (name, setting) => `provider "${name}" {\n${setting}\n}\n`;
  const ofHelm = (context) => provider("helm", `kubernetes = {\nconfig_context = ${context}\n}`);
  check({
    unread: {
      "in a file of its own": (v) => ({ "providers.tf": ofHelm(`"c${v}"`), "main.tf": release() }),
      "that changes with it": (v) => ({ "main.tf": release(`web-${v}`) + ofHelm(`"c${v}"`) }),
      "by its variable": (v) => ({ "terraform.tfvars": `to = "c${v}"`, "main.tf": release() + ofHelm("var.to") }),
      "in the root of its module": (v) => ({
        "providers.tf": ofHelm(`"c${v}"`),
        "main.tf": 'module "web" {\nsource = "./web"\n}',
        "web/main.tf": release(),
      }),
    },
    green: {
      "of a cloud": (v) => ({ "main.tf": release(), "providers.tf": provider("aws", `max_retries = ${v}`) }),
    },
  });
});

describe("a job whose key says nothing", () => {
  const gitlab = (text) => ({ ".gitlab-ci.yml": text });
  const circle = (step) => ({ ".circleci/config.yml": `jobs:\n  go:\n    steps:\n    - ${step}` });
  const drone = (image, v) => ({ ".drone.yml": `steps:\n- {name: go, image: ${image}, settings: {size: ${v}}}` });
  const LOGIN = "aws eks update-kubeconfig --name prod";
  check({
    unread: {
      "by its name": (v) => ({ [WORKFLOW]: workflow({ go: { name: "Deploy to prod", ...job(`shipit ${v}`) } }) }),
      "by its step's name": (v) => steps("go", { name: "Deploy", run: `shipit ${v}` }),
      "by its stage": (v) => gitlab(`prod: {stage: deploy, script: [shipit ${v}]}`),
      "by what it extends": (v) => gitlab(`prod: {extends: .helm-release, variables: {SIZE: ${v}}}`),
      "by what its file includes": (v) => gitlab(`include: [{template: Jobs/Deploy.yml}]\nvariables: {SIZE: ${v}}`),
      "by an orb": (v) => circle(`helm/upgrade_helm_chart: {version: ${v}}`),
      "by a plugin": (v) => drone("acme/drone-helm", v),
      "by a builder": (v) => ({ "cloudbuild.yaml": `steps:\n- {name: acme/helm, args: [upgrade, db${v}]}` }),
      "by a library": (v) => ({ Jenkinsfile: `deployChart(name: 'db', version: '${v}')` }),
      "by its login": (v) => steps("go", LOGIN, `shipit ${v}`),
      "by a workflow's input": (v) => ({
        [WORKFLOW]: workflow({ go: { uses: "acme/ci/.github/workflows/release.yml@v1", with: { helm_set: `${v}` } } }),
      }),
    },
    green: {
      "that deploys a site": (v) => steps("go", `./build ${v}`, { name: "Deploy", run: "netlify deploy" }),
      "that publishes a package": (v) => steps("go", { name: "Deploy to npm", run: `lerna publish ${v}` }),
      "that pushes an image": (v) => gitlab(`image-push: {stage: deploy, script: [docker push a:${v}]}`),
      "that extends a check": (v) => gitlab(`chart: {extends: .helm-lint, variables: {SIZE: ${v}}}`),
      "with an orb that lints": (v) => circle(`acme/helm_lint: {size: ${v}}`),
      "with a plugin that notifies": (v) => drone("plugins/slack", v),
      "that logs in to look": (v) => steps("go", LOGIN, `kubectl exec web -- report ${v}`),
    },
  });
});

describe("an idle step ahead of a deploy", () => {
  check({
    unread: {
      "piped into the next line": (v) => lines(`helm template db x/db --version ${v} |`, "  kubectl apply -f -"),
      "writing a folder": (v) => lines(`helm template db x/db --version ${v} --output-dir out`, "kubectl apply -f out"),
      "packing the chart": (v) => lines(`helm package . --app-version ${v}`, "wrap helm upgrade db db.tgz"),
      "setting arguments": (v) => lines(`set -- --set mode=m${v}`, `${DEPLOY} "$@"`),
      "ending the script": (v) => lines(v === 1 ? "true" : "exit 0", DEPLOY),
      "setting a trap": (v) => lines(`trap 'helm uninstall db${v}' EXIT`, DEPLOY),
      "picking a namespace": (v) => steps("go", { uses: "acme/oc-login@v1", with: { namespace: `n${v}` } }, DEPLOY),
      "picking a commit": (v) => steps("go", { uses: "actions/checkout@v4", with: { ref: `v${v}` } }, DEPLOY),
    },
    green: { "another exit status": (v) => lines('if [ -z "$MODE" ]; then', `  exit ${v}`, "fi", DEPLOY) },
  });
});

describe("Ansible's variables", () => {
  const TASK = { "roles/db/tasks/main.yml": "- kubernetes.core.helm:\n    chart_version: '{{ db_version }}'" };
  check({
    unread: {
      "in an inventory": (v) => ({ "inventory/hosts": `[all:vars]\ndb_version=${v}`, ...TASK }),
      "of tasks that also state an object": (v) => ({
        "roles/db/defaults/main.yml": `db_version: ${v}`,
        "roles/db/tasks/main.yml": `${TASK["roles/db/tasks/main.yml"]}\n- kubernetes.core.k8s:\n    definition:\n      apiVersion: v1\n      kind: Secret`,
      }),
      "in a play": (v) => ({ "site.yml": `- hosts: all\n  vars:\n    db_version: ${v}`, ...TASK }),
      "for a template of an object": (v) => ({
        "group_vars/all.yml": `size: ${v}`,
        "roles/db/templates/a.yml.j2": "apiVersion: v1\nkind: ConfigMap\ndata: {a: '{{ size }}'}",
      }),
    },
    green: { "that no deploy reads": (v) => ({ "inventory/hosts": `[all:vars]\nntp=${v}`, ...TASK }) },
  });
});

describe("programs and data of other tools", () => {
  check({
    unread: {
      "Pulumi in YAML": (v) => ({
        "Pulumi.yaml": `resources:\n  db:\n    type: kubernetes:core/v1:Pod\n    size: ${v}`,
      }),
      "Pulumi in C#": (v) => ({ "infra/Program.cs": `using Pulumi.Kubernetes;\nvar size = ${v};` }),
      "Helm's library": (v) => ({ "ops/up.go": `import (\n"helm.sh/helm/v3/pkg/action"\n)\nvar size = ${v}` }),
      "a client of the API": (v) => ({ "ops/up.py": `api.patch_namespaced_deployment("web", "shop", size(${v}))` }),
      CloudFormation: (v) => ({ "stack.yaml": `Db:\n  Type: AWSQS::Kubernetes::Helm\n  Size: ${v}` }),
      "values among GitLab's files": (v) => ({ ".gitlab/auto-deploy-values.yaml": `size: ${v}` }),
      "Jsonnet's libraries": (v) => ({ "jsonnetfile.lock.json": `{"version": ${v}}` }),
    },
    green: {
      "such a client within an image": (v) => ({
        "app/main.py": `api.create_namespaced_job("shop", size(${v}))`,
        Dockerfile: "FROM python",
      }),
    },
  });
});

describe("Ansible's playbooks", () => {
  const tasks = (task) => ({ "roles/db/tasks/main.yml": `- name: Install it\n  ${task}` });
  const ROLE = tasks("shell: helm upgrade db oci://charts.example/db --version {{ db_version }}");
  const play = (...all) => ({ "site.yml": ["---", "- hosts: all", ...all.map((line) => `  ${line}`)].join("\n") });
  const LOADING = play("vars_files: [./settings.yml]", "roles:", "- role: db", "  db_version: '{{ versions.db }}'");
  const settings = ({ db = 1, ntp = 1 }) => ({ "settings.yml": `versions:\n  db: ${db}\nclock:\n  db: ${ntp}` });
  check({
    unread: {
      "a role that is added": (v) => ({ ...play(`roles: [ntp${v > 1 ? ", db" : ""}]`), ...ROLE }),
      "a role that is taken out": (v) => ({ ...play("roles:", "  - ntp", v > 1 ? "" : "  - shop.infra.db"), ...ROLE }),
      "a role's condition": (v) => ({
        ...play("tasks:", "- ansible.builtin.include_role:", "    name: db", `  when: site == ${v}`),
        ...ROLE,
      }),
      "a role that depends on it": (v) => ({
        ...play("roles:", "- role: shop", `  tags: t${v}`),
        "roles/shop/meta/main.yml": "dependencies:\n  - db",
        ...ROLE,
      }),
      "a role that only copies manifests to where they are applied": (v) => ({
        ...play("roles:", "- role: db", `  tags: t${v}`),
        ...tasks("copy: {src: objects/db.yaml, dest: /var/lib/rancher/k3s/server/manifests}"),
        "objects/db.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: db}",
      }),
      "a command as a list of arguments": (v) =>
        tasks(`ansible.builtin.command:\n    argv:\n      - kubectl\n      - scale\n      - --replicas=${v}`),
      "a command over folded lines": (v) => tasks(`shell: >\n    helm\n    upgrade db\n    --version ${v}`),
      "a variable of an object that is piped into kubectl": (v) => ({
        "group_vars/all.yml": `size: ${v}`,
        ...tasks(
          "shell: |\n    kubectl apply -f - <<EOF\n    apiVersion: v1\n    kind: ConfigMap\n    data: {a: {{ size }}}\n    EOF",
        ),
      }),
      "tasks that are included": (v) => ({
        "roles/db/tasks/main.yml": `- include_tasks: install.yml\n  loop: [${v}]`,
        "roles/db/tasks/install.yml": ROLE["roles/db/tasks/main.yml"],
      }),
      "a nested variable that reaches the role under another name": (v) => ({
        ...settings({ db: v }),
        ...LOADING,
        ...ROLE,
      }),
      "a variable that a play passes on": (v) => ({
        "group_vars/all.yml": `wanted: ${v}`,
        ...play("vars:", "  db_version: '{{ wanted }}'"),
        ...ROLE,
      }),
      "a host's nested variable": (v) => ({
        "inventory/prod.yml": `all:\n  hosts:\n    one:\n      db_version:\n        major: ${v}`,
        ...ROLE,
      }),
      "a variable in a condition": (v) => ({
        "group_vars/all.yml": `has_db: ${v > 1}`,
        ...play("roles:", "- role: db", "  when: has_db"),
        ...ROLE,
      }),
      "a variable that steers a template": (v) => ({
        "group_vars/all.yml": `has_db: ${v > 1}`,
        "roles/db/templates/a.yml.j2": "{% if has_db %}\napiVersion: v1\nkind: ConfigMap\n{% endif %}",
      }),
    },
    green: {
      "another role": (v) => ({ ...play("roles:", "- db", "- role: ntp", `  tags: t${v}`), ...ROLE }),
      "a package of the role's name": (v) => ({
        ...play("tasks:", "- apt:", "    name: db", `  retries: ${v}`),
        ...ROLE,
      }),
      "a list of packages": (v) => tasks(`apt:\n    name:\n      - kubectl\n      - patch\n  retries: ${v}`),
      "another variable of the file": (v) => ({ ...settings({ ntp: v }), ...LOADING, ...ROLE }),
      "a file that no play loads": (v) => ({ ...settings({ db: v }), ...play("roles: [db]"), ...ROLE }),
    },
  });
});

describe("a deploy that a script speaks of", () => {
  check({
    unread: {
      "in a substitution": (v) => lines(`warn "failed: $(argocd app sync web${v})"`),
      "ahead of a real one": (v) => lines(`warn "late" && argocd app sync "web${v}"`),
    },
    green: { "in a message": (v) => lines(`warn "ArgoCD is out of sync for ${v} days"`) },
  });
});

describe("what a tool leaves beside Terraform's files", () => {
  const beside = (path) => (v) => ({ [path]: `namespace: ${v}` });
  check({
    unread: { "its settings": beside("k8s/backend.hcl") },
    green: { "its state": beside("k8s/terraform.tfstate.backup"), "a provider": beside("k8s/.terraform/providers/a") },
  });
});
