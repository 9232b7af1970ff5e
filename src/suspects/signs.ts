// The plain signs of a deploy. The tools that are named here only give a better message: `reach.ts` also takes
// whatever names a chart or a manifest, or calls itself a deploy.

import { code } from "../text/phrases.ts";

export interface Sign {
  tool: string;
  /** The name of its own file. */
  file?: RegExp;
  /** A command, an action or a resource. */
  text?: RegExp;
  /** What it reads without being told. */
  implies?: string[];
  installsCharts?: boolean;
  /** It may be given its chart in a way that no file shows. */
  findsCharts?: boolean;
  /** It is mostly run against a developer's own cluster. */
  isLocal?: boolean;
}

/** As in "Helm is missing, please install it". */
const IN_A_SENTENCE = " +(?:is|was|not|must|needs|has|cannot) ";

/** A program and one of its verbs, with flags between them, in a shell or in a list of arguments. */
const command = (programs: string, verbs: string): RegExp =>
  new RegExp(
    `(?<![\\w.-])(${programs})(?![\\w./-]|${IN_A_SENTENCE})[^|;&]{0,200}?[\\s"',](${verbs})(?![\\w./:=-])`,
    "i",
  );

const KUBECTL = "(microk8s\\.)?kubectl|oc";
const HELM = "(microk8s\\.)?helm[234]?|helm_(bin|cmd)";

export const RENDERS_CHART = command(HELM, "template");
export const APPLIES_OBJECTS = /^(?!.*--dry-run).*\s(apply|create|replace)\s(.{0,300}\s)?(-R?f|--filename)/;

/** kubectl's other verbs work on objects that are there already. */
export const HANDS_OVER_OBJECTS = command(
  KUBECTL,
  "apply|replace|process|create(?! (namespace|ns) )|patch.*(-file|cat)",
);

export const ANY_CHART = { installsCharts: true, findsCharts: true };

export const SIGNS: Sign[] = [
  { tool: "helmfile", file: /(^|\/)helmfile(\.d\/|[.-])[^/]*$/, text: command("helmfile", "apply|sync|destroy") },
  { tool: "Helm", text: command(HELM, "upgrade|(?<!plugin )install|uninstall|delete|rollback"), ...ANY_CHART },
  {
    tool: "kubectl",
    text: command(
      KUBECTL,
      "apply|create(?! token| job.{0,100} --from=cronjob)|replace|patch|delete|(auto)?scale|expose|taint|rollout undo|set (image|env|resources)|annotate|label|process",
    ),
  },
  { tool: "Kustomize", text: command("kustomize", "edit") },
  { tool: "Argo CD", text: command("argocd", "sync|set|create|delete") },
  { tool: "Flux", text: /\bflux (bootstrap|create|push|delete)\b|\bresource "flux_/ },
  {
    tool: "Terraform",
    text: /\bresource "(helm_release|kube(rnetes|ctl)_\w+|kustomization_\w+|argocd_app\w+|rancher2_app\w*|carvel_\w+|\w+_flux_configuration)"/,
    installsCharts: true,
  },
  { tool: "Terraform", text: /^source *= *"[^."][^"]*(helm|kubernetes|k8s|argo-?cd|addon)/ },
  {
    tool: "werf",
    file: /(^|\/)werf(-giterminism)?\.ya?ml$/,
    text: /\b(werf (converge|deploy|bundle|dismiss)|werf\/actions\/converge|nelm release)\b/,
    implies: [".helm"],
    installsCharts: true,
  },
  { tool: "Fleet", file: /(^|\/)fleet\.ya?ml$/, implies: ["./*"], installsCharts: true },
  { tool: "Helmsman", text: /\bhelmsman\b.*(-apply|-f )/, ...ANY_CHART },
  {
    tool: "Ansible",
    text: /\b(kubernetes\.core|community\.(kubernetes|okd))\.(helm|k8s)\b|^(- )?k8s:$|\bchart_ref:/,
    installsCharts: true,
  },
  { tool: "Skaffold", file: /(^|\/)skaffold[^/]*\.ya?ml$/, text: /\bskaffold (run|deploy|apply)\b/, isLocal: true },
  { tool: "Tilt", file: /(^|\/)Tiltfile$/, isLocal: true },
  { tool: "DevSpace", file: /(^|\/)devspace\.ya?ml$/, text: /\bdevspace deploy\b/, isLocal: true },
  { tool: "Azure Pipelines", text: /\b(HelmDeploy|Kubernetes(Manifest)?)@\d/, ...ANY_CHART },
  { tool: "Tanka", text: /\b(tk|tanka) (apply|export|prune)\b/ },
  { tool: "Carvel", text: /\bkapp (deploy|delete)\b/, installsCharts: true },
  { tool: "Kluctl", file: /(^|\/)\.kluctl\.ya?ml$/, text: /\bkluctl deploy\b/, implies: ["deployment.y*ml"] },
  { tool: "Kapitan", file: /(^|\/)\.kapitan$/, implies: ["./inventory", "./components"] },
  { tool: "helmwave", file: /(^|\/)helmwave[^/]*$/, text: /\bhelmwave up\b/, installsCharts: true },
  {
    tool: "a plugin of Maven or Gradle",
    text: /\b(mvnw?|gradlew?)\s.{0,300}\b((k8s|oc):?(apply|deploy)|helm:?(install|upgrade))/i,
    installsCharts: true,
  },
  { tool: "Pulumi", text: /^type: kubernetes:/, implies: ["Pulumi.*.yaml"] },
  { tool: "a deploy service", text: /::Kubernetes::(Helm|Resource)|"deployManifest"|\bOctopus\.(Helm|Kubernetes)/ },
  { tool: "an installer", text: command("ko|kn|istioctl|cilium|linkerd|velero|timoni", "apply|install|upgrade") },
];

/** Whatever the program is, it is told to change something, and in the words of Kubernetes or Helm. */
export const SPEAKS_TO_CLUSTER =
  /\s(apply|install|upgrade|deploy|scale|patch)\s.{0,300}(--(namespace|kube-?context|kubeconfig|set|replicas)[ =]|\boci:\/\/)/;
/** It hands the work to a template or a library whose name, or to a workflow whose input, speaks of a deploy. */
export const CALLS_DEPLOY =
  /^(extends|include[\w ]*): .*(deploy|helm)|^\w{0,40}(deploy|helm)\w{0,40} ?\(.|^gke-deploy /i;
export const PASSES_CLUSTER_INPUT = /^(steps )?with \S{0,40}(helm|k8s|kube)\S{0,40}: /i;
export const LOGS_INTO_CLUSTER =
  /\b(get-credentials|update-kubeconfig|kubeconfig save|oc login)\b|^uses: \S*set-context/;
/** With these, any change to a cluster would have borne a sign. */
export const KNOWN_CLIENT = /^(uses:|(kubectl|oc|helm|flux|aws|az|gcloud|doctl|kubelogin|just|make|task)\s)/;
/** As a job does that hands a new version to the repository from which it is deployed. */
export const EDITS_DEFINITION =
  /\b(yq|sed)\b(?=.{0,300}\s(-i|--in-?place)\b).{0,300}\b(values[^\s/]{0,80}|kustomization)\.ya?ml/;
export const PUSHES_TO_GIT = /\bgit (-C \S+ )?push\b|^uses: \S*(auto-commit|push-action|add-and-commit|pull-request)/;

/** Whatever library makes the objects, a Nix file has to use its name or the words of Kubernetes. */
export const NIX_WORDS = [
  "nixidy",
  "kubenix",
  "helm.releases",
  "helmReleases",
  "buildHelmChart",
  "autoDeployCharts",
  "k3s.manifests",
  "kubernetes.resources",
  '"apps/v1"',
  "matchLabels",
  "containerPort",
  "secretKeyRef",
  "stringData",
  "ingressClassName",
];
export const NIX_AMONG_OBJECTS = /(^|\/)(k8s|kubernetes|manifests)\/(?!.*(flake|shell)\.nix$).*\.nix$/;

/** In a program, a tool's name is as likely to be in a message. So it must import one of these, or start a process. */
export const LIBRARIES: Sign[] = [
  { tool: "Pulumi", text: /pulumi[/_.-]kubernetes\b/i, implies: ["Pulumi.*.yaml", "./*"] },
  { tool: "cdk8s", text: /\b(from|import|require)\b.*\bcdk8s\b|cdk8s-team\//, implies: ["cdk8s.yaml", "./*"] },
  {
    tool: "the AWS CDK",
    text: /\b(add_?Helm_?Chart|add_?Manifest|KubernetesManifest)\(|\beks\.HelmChart\(/i,
    implies: ["cdk.json"],
  },
];
/** A program that goes into no image, and makes objects. */
export const MAKES_OBJECTS =
  /\bapi_?[vV]ersion["']?\s*[:=]\s*["'`]([\w.-]+\/)?v\d|\b(import|require)\b.*\bhelm\b|"helm\.sh\/helm\/|\.(create|patch|replace)_namespaced_/;
export const STARTS_PROCESS =
  /subprocess|os\.system|child_process|\bexeca\b|exec\.Command|\bsh\.Run|\b(sh|system|run)[ (]|\$`/;

/** Words of which a program or a data file with a sign holds one. Git finds these far quicker than a pattern. */
export const PROGRAM_WORDS = [
  "apiVersion",
  "api_version",
  "helm",
  "HelmChart",
  "kubectl",
  "pulumi",
  "Pulumi",
  "_namespaced_",
  "cdk8s",
  "Manifest(",
  "_manifest(",
];
const ANSIBLE_MODULES = ["kubernetes.core", "community.", "k8s:"];
export const ANSIBLE_WORDS = [...ANSIBLE_MODULES, "ansible.builtin", "shell:"];
export const DATA_WORDS = [
  "helm",
  "Helm",
  "kubectl",
  ...ANSIBLE_MODULES,
  "Kubernetes",
  "werf",
  "kapp",
  "type: kubernetes:",
  "deployManifest",
];

export const CLUSTER_PROVIDERS = ["kubernetes", "helm", "kubectl", "kustomization", "argocd", "flux"];
/** Terraform hands its providers on to every module. */
export const CLUSTER_PROVIDER = new RegExp(`^(provider "|source = "\\w[\\w-]*/)(${CLUSTER_PROVIDERS.join("|")})"`);
/** A registry's address ends in the provider that the module is written for. */
export const CLOUD_MODULE = /^source = "(?!.*(eks|gke|aks|kube))[\w-]+\/[\w-]+\/(aws|google|azurerm)(\/\/[^"]*)?"/;

/** Objects that tell a controller which files to apply. */
export const CONTROLLERS: [tool: string, apiGroup: string][] = [
  ["Argo CD", "argoproj.io/v1alpha1"],
  ["Flux", "kustomize.toolkit.fluxcd.io/"],
  ["Flux", "helm.toolkit.fluxcd.io/"],
  ["Flux", "fluxcd.controlplane.io/"],
  ["Fleet", "fleet.cattle.io/"],
];

/** An action, or another repository's workflow. */
export const DEPLOY_ACTION =
  /^uses: ([\w.-]+\/[\w./-]*(deploy|helm|k8s|kube|argo|rollout)[\w./-]*|[\w.-]*deploy[\w.-]*\/[\w./-]+)$/i;
/** Actions and commands that deploy to something other than Kubernetes. */
export const DEPLOYS_ELSEWHERE =
  /^uses: \S*(static-web-apps|webapps-deploy|functions-action|ecs-|lambda|beanstalk|cloudrun|appengine|cloud-functions|firebase|vercel|netlify|wrangler|heroku|flyctl|ftp-deploy|s3-(sync|deploy))|^(npx )?((firebase|vercel|netlify|wrangler|fly(ctl)?|serverless|sam|swa|gcloud (run|app|functions)) deploy|aws s3 sync)\b/i;
export const SAYS_DEPLOY = /deploy|roll-?out/i;
/** Unlike `test-deploy`, these do deploy, whatever other work they name. */
export const LEADS_WITH_DEPLOY =
  /(^|\b[-_ ]?(and|then|&)[-_ ]?)deploy(?!ment)(?!.{0,100}(docs?|pages|storybook|check|valid|lint))/i;
export const SAYS_OTHER_DESTINATION =
  /\b(npm|pypi|maven|sonatype|nexus|artifactory|nuget|rubygems|registry|s3|cdn|ecs|lambda|vercel|netlify|heroku|firebase)\b/i;
export const SAYS_OTHER_WORK =
  /(?<![a-z])(test(s|ing)?|e2e|lint\w*|valid\w+|check\w*|verify|scan\w*|diff|docs?|pages|storybook|renovate|label\w*|format|fmt|notify)(?![a-z])/i;

export const STARTS_TEST_CLUSTER =
  /\b(kind create cluster|k3d cluster create|minikube start)\b|^uses: .*(kind-action|setup-(kind|minikube|k3d)|(k3[sd]|minikube)-action|actions?-k3[sd])/;
export const USES_OWN_CLUSTER =
  /\b(minikube (docker-env|image|addons)|kind load|k3d image)\b|\buse-context ["']?(minikube|kind-|k3d-)/;
export const NAMES_OTHER_CLUSTER =
  /(context[= ]|use-context )["']?(?!["']|kind-|k3d-|minikube)|get-credentials|update-kubeconfig|set-context|secrets\.\w*(?<!MINI)KUBE|\boc login\b/i;

const API_VERSION = /\bapiVersion["']?\s*[:=]\s*["']?([\w.{$/-]*)/g;
/** Files of these groups set up a machine, a test or a catalogue, and reach no cluster. */
const NO_CLUSTER_OBJECT =
  /^(backstage\.io|kind\.x-k8s\.io|k3d\.io|eksctl\.io|kube(adm|let\.config|proxy\.config)\.k8s\.io|k0sctl\.|kuttl\.dev|(chainsaw|cli)\.kyverno\.io|v1alpha1$)/;
export const SETS_UP_MACHINES = /(^|\/)(talos[\w-]*|packer|cloud-init|ansible|roles|playbooks|inventory|inventories)\//;

export const NAMED_LIKE_VALUES = /(^|[/._-])values([._-][^/]*)?\.(ya?ml|json)(\.\w+)?$|(^|\/)values\//;
export const NAMES_STAGE =
  /(^|[/._-])(dev|development|test|qa|uat|stag(e|ing)|stg|sandbox|preprod|prod|production|prd|envs?|environments?)[/._-]/;
export const USUAL_VALUES =
  /\b(replica(Count|s)|image(_?tag|PullSecrets|s)?|pullPolicy|ingress|nodeSelector|tolerations|podAnnotations|(full)?nameOverride|serviceAccount|storageClass|release_?name|helm\w*|charts?(_?version)?|namespaces?|autoscaling|kube_?context)["']?\s*[:=]/i;

/** A script's own function for messages, given one text in which nothing runs. */
const LOGS_MESSAGE = /^(((log|print)_)?(info|warn(ing)?|error|success)|log|die) "((?!\$\()[^"`])*"$/;

export function signIn({ text, isOutput }: { text: string; isOutput?: boolean }): Sign | undefined {
  if (isOutput || LOGS_MESSAGE.test(text)) return undefined;
  const action = DEPLOY_ACTION.exec(text)?.[1];
  if (action && !DEPLOYS_ELSEWHERE.test(text)) return { tool: code(action), ...ANY_CHART };
  return SIGNS.find((sign) => sign.text?.test(text));
}

/** Undefined for a text that states no object at all. */
export function statesClusterObject(text: string): boolean | undefined {
  const groups = [...text.matchAll(API_VERSION)].map(([, group = ""]) => group);
  if (groups.length === 0 || !/\bkind["']?\s*[:=]/.test(text)) return undefined;
  return !groups.every((group) => NO_CLUSTER_OBJECT.test(group));
}
