// Small pull requests: those that alter a deploy in a way that no extractor may follow, and those that alter none.
import { application, documents } from "./gitops.ts";
import { claim, manifest } from "./objects.ts";
import { webChart } from "./web-chart.ts";

export const HELM = "helm upgrade --install web charts/web -n shop";
export const script = (...lines) => ["#!/bin/bash", ...lines, ""].join("\n");
export const workflow = (jobs, more = {}) => JSON.stringify({ on: "push", ...more, jobs }, null, 2);
export const job = (...steps) => ({
  "runs-on": "ubuntu-latest",
  steps: steps.map((it) => (typeof it === "string" ? { run: it } : it)),
});
export const WORKFLOW = ".github/workflows/ship.yml";
export const sized = (size) => manifest(claim({ metadata: { name: `data-${size}` } }));

/** Each gives its files for a value. The second column is the file that changes, and the third what its row names. */
export const DEPLOYING = [
  [
    "a deploy job that also uploads a site",
    WORKFLOW,
    WORKFLOW,
    (v) => ({ [WORKFLOW]: workflow({ deploy: job("aws s3 sync site s3://site", `shipit --size ${v}`) }) }),
  ],
  ["a manifest in Handlebars", "k8s/a.yaml.hbs", "k8s/a.yaml.hbs", (v) => ({ "k8s/a.yaml.hbs": sized(v) })],
  [
    "a step that also runs where no throwaway cluster starts",
    WORKFLOW,
    WORKFLOW,
    (v) => ({
      [WORKFLOW]: workflow({
        try: job({ if: "inputs.try", uses: "helm/kind-action@v1" }, `wrap ${HELM} --set mode=m${v}`),
      }),
    }),
  ],
  [
    "a job that comes to need the job whose output it deploys",
    WORKFLOW,
    WORKFLOW,
    (v) => ({
      [WORKFLOW]: workflow({
        build: job("docker build ."),
        deploy: { needs: v === 1 ? [] : ["build"], ...job(`wrap ${HELM} --set mode=$\{{ needs.build.outputs.tag }}`) },
      }),
    }),
  ],
  [
    "a variable of a .env that nothing names",
    ".env",
    "go.sh",
    (v) => ({ "go.sh": script(`wrap ${HELM} --set mode=$MODE`), ".env": `PORT=1\nMODE=m${v}` }),
  ],
  [
    "another name for an Application of Applications",
    "root.yaml",
    "root-2",
    (v) => ({
      "root.yaml": documents(application(`root-${v}`, { path: "apps" })),
      "apps/web.yaml": documents(application("web", { path: "charts/web" })),
    }),
  ],
  [
    "a module from elsewhere that is handed a cluster",
    "infra/main.tf",
    "Terraform",
    (v) => ({
      "infra/providers.tf": 'provider "kubernetes" {\n  config_path = "a"\n}',
      "infra/main.tf": `module "db" {\n  source = "git::https://git.example/modules.git//db"\n  size = ${v}\n}`,
    }),
  ],
  [
    "werf",
    "ops/prod.yaml",
    "werf",
    (v) => ({
      "werf.yaml": "project: shop",
      [WORKFLOW]: workflow({ go: job("werf converge --values ops/prod.yaml") }),
      "ops/prod.yaml": `size: ${v}`,
    }),
  ],
  [
    "werf's chart without a Chart.yaml",
    ".helm/templates/a.yaml",
    "werf",
    (v) => ({ "werf.yaml": "project: shop", ".helm/values.yaml": "", ".helm/templates/a.yaml": sized(v) }),
  ],
  ["Fleet", "charts/web/fleet.yaml", "Fleet", (v) => ({ "charts/web/fleet.yaml": `helm: {values: {mode: m${v}}}` })],
  [
    "Helmsman",
    "state.toml",
    "Helmsman",
    (v) => ({ Makefile: "go:\n\thelmsman --apply -f state.toml\n", "state.toml": `[apps.db]\nversion = "${v}"` }),
  ],
  [
    "Ansible's variables",
    "group_vars/all.yml",
    "Ansible",
    (v) => ({
      "roles/db/tasks/main.yml": "- kubernetes.core.helm:\n    chart_version: '{{ db_version }}'",
      "group_vars/all.yml": `db_version: ${v}\nntp: a`,
    }),
  ],
  [
    "Skaffold",
    "skaffold.yaml",
    "Skaffold",
    (v) => ({
      "skaffold.yaml": `apiVersion: skaffold/v4\nkind: Config\ndeploy: {helm: {releases: [{chartPath: charts/web, setValues: {mode: m${v}}}]}}`,
    }),
  ],
  [
    "Jenkins",
    "Jenkinsfile",
    "`Jenkinsfile` deploys this with Helm",
    (v) => ({ Jenkinsfile: `stage('Ship') {\n  sh '${HELM} --set mode=m${v}'\n}` }),
  ],
  [
    "Azure Pipelines",
    "azure-pipelines.yml",
    "Azure Pipelines",
    (v) => ({
      "azure-pipelines.yml": `steps:\n- task: HelmDeploy@0\n  inputs: {chartPath: charts/web, overrideValues: mode=m${v}}`,
    }),
  ],
  [
    "an action",
    WORKFLOW,
    "acme/helm-action",
    (v) => ({ [WORKFLOW]: workflow({ go: job({ uses: "acme/helm-action@v1", with: { values: `mode=m${v}` } }) }) }),
  ],
  [
    "another repository's workflow",
    WORKFLOW,
    "acme/ci",
    (v) => ({
      [WORKFLOW]: workflow({ go: { uses: "acme/ci/.github/workflows/deploy.yml@v1", with: { set: `mode=m${v}` } } }),
    }),
  ],
  ["a wrapper", "go.sh", "go.sh", (v) => ({ "go.sh": script(`vault-exec prod -- ${HELM} --set mode=m${v}`) })],
  [
    "a tool that nobody knows",
    "shipwright.toml",
    "shipwright.toml",
    (v) => ({ "shipwright.toml": `source = "charts/web"\nsize = ${v}` }),
  ],
  [
    "an input of such a tool",
    "knobs/eu.ini",
    "shipwright.toml",
    (v) => ({ "shipwright.toml": 'source = "charts/web"\nknobs = "knobs/eu.ini"', "knobs/eu.ini": `size = ${v}` }),
  ],
  [
    "a job that only calls itself a deploy",
    WORKFLOW,
    WORKFLOW,
    (v) => ({ [WORKFLOW]: workflow({ deploy: job(`shipwright push --size ${v}`) }) }),
  ],
  [
    "a file at two removes",
    "pins/web",
    "go.sh",
    (v) => ({
      "go.sh": script(". lib/a.sh", `wrap ${HELM} --set mode=$MODE`),
      "lib/a.sh": "MODE=$(tr -d x < pins/web)",
      "pins/web": `m${v}`,
    }),
  ],
  [
    "an earlier job's output",
    WORKFLOW,
    WORKFLOW,
    (v) => ({
      [WORKFLOW]: workflow({
        plan: job(`echo mode=m${v} >> $GITHUB_OUTPUT`),
        go: job(`${HELM} --set mode=$\{{ needs.plan.outputs.mode }}`),
      }),
    }),
  ],
  [
    "a program",
    "tools/go.py",
    "Helm",
    (v) => ({ "tools/go.py": `import subprocess\nsubprocess.run([\n  "helm",\n  "upgrade",\n  "mode=m${v}",\n])` }),
  ],
  [
    "a module of a Pulumi program",
    "infra/sizes.ts",
    "Pulumi",
    (v) => ({
      "infra/index.ts": 'import "@pulumi/kubernetes";\nimport { size } from "./sizes";',
      "infra/sizes.ts": `export const size = ${v};`,
    }),
  ],
  [
    "data of a program that makes objects",
    "apps/versions.toml",
    "apps/db.py",
    (v) => ({ "apps/db.py": 'yield {"apiVersion": "v1", "kind": "Pod"}', "apps/versions.toml": `db = "${v}"` }),
  ],
  [
    "Terraform's locals, through a module",
    "live/main.tf",
    "Terraform",
    (v) => ({
      "modules/db/main.tf": 'resource "helm_release" "db" {\n  values = var.extra\n}',
      "live/main.tf": `locals {\n  db = { size = ${v} }\n}\nmodule "db" {\n  source = "../modules/db"\n  extra = [yamlencode(local.db)]\n}`,
    }),
  ],
  [
    "Terraform's variables",
    "prod.tfvars",
    "Terraform",
    (v) => ({ "main.tf": 'resource "helm_release" "db" {\n  version = var.db\n}', "prod.tfvars": `db = "${v}"` }),
  ],
  ["Jsonnet", "lib/a.libsonnet", "lib/a.libsonnet", (v) => ({ "lib/a.libsonnet": `{ size: ${v} }` })],
  ["a manifest that nothing is seen to apply", "stuff/a.yaml", "stuff/a.yaml", (v) => ({ "stuff/a.yaml": sized(v) })],
  [
    "a file that becomes a ConfigMap",
    "site/index.html",
    "kubectl",
    (v) => ({
      "go.sh": script("kubectl create configmap site --from-file=site/ --append-hash"),
      "site/index.html": `${v}`,
    }),
  ],
  [
    "values with a sample's name",
    "charts/web/values-example.yaml",
    "unrelated: [",
    (v) => ({ "charts/web/values-example.yaml": `mode: m${v}` }),
  ],
  [
    "an Application in a folder named like a test",
    "apps/e2e/web.yaml",
    "Argo CD",
    (v) => ({ "apps/e2e/web.yaml": documents(application("web", { helm: { valuesObject: { mode: `m${v}` } } })) }),
  ],
  [
    "test data that a deploy leads to",
    "tests/smoke.yaml",
    "kubectl",
    (v) => ({ "go.sh": script("cat tests/smoke.yaml | wrap kubectl apply -f -"), "tests/smoke.yaml": sized(v) }),
  ],
  [
    "a job that tries a test cluster and then the real one",
    WORKFLOW,
    WORKFLOW,
    (v) => ({
      [WORKFLOW]: workflow({ go: job("kind create cluster", `wrap ${HELM} --kube-context prod --set mode=m${v}`) }),
    }),
  ],
  [
    "a second change beside one that is reviewed",
    "go.sh",
    "go.sh",
    (v) => ({ "go.sh": script(`${HELM} --set mode=m${v}`, `kubectl delete pvc old-${v}`) }),
  ],
].map(([name, path, names, files]) => ({ name, path, names, base: { ...webChart(), ...files(1) }, head: files(2) }));

const APPLICATION = { ...webChart(), Dockerfile: "FROM node:22", "src/main.js": "" };
const shipping = (more, ...steps) => ({
  [WORKFLOW]: workflow({ ...more, deploy: job(...steps, "docker build .", `wrap ${HELM}`) }),
});

export const IDLE = [
  [
    "what werf adds to an image",
    (v) => ({ "werf.yaml": "image: site\ngit:\n  - add: /tools/words\n", "tools/words/list.dic": `w${v}` }),
  ],
  [
    "what a site's settings leave out",
    (v) => ({ "_config.yml": "exclude:\n  - charts/web\n  - tools/words\n", "tools/words/list.dic": `w${v}` }),
  ],
  ["an editor's settings", (v) => ({ ".zed/settings.json": `{"helm": ["charts/web/*.yaml"], "size": ${v}}` })],
  [
    "a machine's settings below a folder that a mere word names",
    (v) => ({
      "go.sh": script(`wrap ${HELM} -f net.yaml`),
      "net.yaml": "ipam: kubernetes",
      "kubernetes/talos/nodes.yaml": `version: ${v}`,
    }),
  ],
  [
    "our own gate",
    (v) =>
      shipping(
        {},
        { uses: "acme/chart-drift@main", with: { command: "gate", args: `--accept ${v}` } },
        `chart-drift verify --wait ${v}`,
      ),
  ],
  [
    "a version manager's file that a deploy looks for",
    (v) => ({ "go.sh": script("test -f .mise.toml", `wrap ${HELM}`), ".mise.toml": `[tools]\nnode = "2${v}"` }),
  ],
  [
    "a program that checks what a task renders",
    (v) => ({
      Makefile: "render:\n\t$(TOOL) build k8s/a.yaml\n\truby scripts/validate-routes.rb\n",
      "k8s/a.yaml": sized(1),
      "scripts/validate-routes.rb": `LIMIT = ${v}`,
    }),
  ],
  [
    "steps that run only where a throwaway cluster starts",
    (v) => ({
      [WORKFLOW]: workflow({
        try: job(
          { if: "inputs.try", uses: "helm/kind-action@v1" },
          { if: "inputs.try", run: `wrap ${HELM} --set mode=m${v} "$\{{ secrets.MINIKUBE_ROLE }}"` },
        ),
      }),
    }),
  ],
  [
    "a description that names a command",
    (v) => ({ "api/schema.yaml": `description: As in kubectl apply -f web\nsize: ${v}` }),
  ],
  [
    "a scanner's list of manifests",
    (v) => ({ "k8s/a.yaml": sized(1), ".secrets.baseline": `{"results": {"k8s/a.yaml": ${v}}}` }),
  ],
  [
    "a task of the application",
    (v) => ({ "lib/tasks/prune.rake": `namespace :db do\n  task prune: :environment\n  image: ${v}\nend` }),
  ],
  [
    "a job that only comes to wait for another",
    (v) => ({
      [WORKFLOW]: workflow({ lint: job("./lint"), deploy: { needs: v === 1 ? [] : "lint", ...job(`wrap ${HELM}`) } }),
    }),
  ],
  [
    "a variable that no deploy reads",
    (v) => ({ "go.sh": script(`wrap ${HELM} --set mode=$MODE`), ".env": `PORT=${v}\nMODE=m` }),
  ],
  [
    "a page of docs inside JSON",
    (v) => ({ "site/page.json": JSON.stringify({ order: v, body: `Run:\n\`\`\`\n${HELM}\n\`\`\`` }, null, 2) }),
  ],
  [
    "a cloud's module beside a cluster's provider",
    (v) => ({
      "main.tf": `provider "helm" {\n}\nmodule "net" {\n  source = "acme/network/aws"\n  size = ${v}\n}`,
    }),
  ],
  ["the installer of a tool", (v) => shipping({}, `curl -fsSL https://tailscale.example/install.sh | VERSION=${v} sh`)],
  [
    "a deploy to something other than Kubernetes",
    (v) => ({
      [WORKFLOW]: workflow({
        deploy: job({ uses: "Azure/static-web-apps-deploy@v1", with: { app_location: "./site" } }),
      }),
      "site/routes.json": `{"size": ${v}}`,
    }),
  ],
  [
    "a machine's own settings, which a script copies",
    (v) => ({
      "nodes/Makefile": "all:\n\tscp ./kubelet.yaml node:\n",
      "nodes/kubelet.yaml": `apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\nmaxPods: ${v}`,
    }),
  ],
  ["code and its image", (v) => ({ ...shipping({}), "src/main.js": `${v}`, Dockerfile: `FROM node:2${v}` })],
  [
    "code that speaks of objects",
    (v) => ({ "src/pods.js": `const pod = { apiVersion: "v1", kind: "Pod", size: ${v} };` }),
  ],
  ["docs that show a command and an object", (v) => ({ "README.md": `Run \`${HELM}\`.\n${sized(v)}` })],
  ["test data", (v) => ({ "tests/pod.yaml": sized(v), "charts/web/ci/a-values.yaml": `mode: m${v}` })],
  ["a comment in a script", (v) => ({ "go.sh": script(`# ${v}`, `wrap ${HELM} # ${v}`) })],
  ["a message in a script", (v) => ({ "go.sh": script(`echo "step ${v}"`, `wrap ${HELM}`) })],
  ["a comment in a manifest", (v) => ({ "k8s/a.yaml": `# ${v}\n${sized(1)}` })],
  ["another job", (v) => shipping({ unit: job(`./run-suite --workers ${v}`) })],
  [
    "the bump of an action",
    (v) => shipping({}, { uses: `actions/checkout@v${v}` }, { uses: `acme/helm-action@v${v}` }),
  ],
  ["the version of a tool", (v) => shipping({}, { uses: "azure/setup-helm@v4", with: { version: `3.${v}` } })],
  [
    "a job in a throwaway cluster",
    (v) => ({ [WORKFLOW]: workflow({ try: job("kind create cluster", `${HELM} --set mode=m${v}`) }) }),
  ],
  ["another target", (v) => ({ Makefile: `PORT := ${v}\nserve:\n\t./serve $(PORT)\nship:\n\twrap ${HELM}\n` })],
  [
    "a cloud resource beside a release",
    (v) => ({
      "main.tf": `resource "helm_release" "db" {\n  name = "db"\n}\nresource "aws_vpc" "a" {\n  size = ${v}\n}`,
    }),
  ],
  [
    "a variable of Ansible's other tasks",
    (v) => ({
      "roles/db/tasks/main.yml": "- kubernetes.core.helm:\n    name: '{{ db }}'",
      "group_vars/all.yml": `db: a\nntp: n${v}`,
    }),
  ],
  [
    "a bot's settings",
    (v) => ({ "renovate.json": JSON.stringify({ helmv3: { fileMatch: ["charts/web"] }, limit: v }) }),
  ],
].map(([name, files]) => ({ name, base: { ...APPLICATION, ...files(1) }, head: files(2) }));
