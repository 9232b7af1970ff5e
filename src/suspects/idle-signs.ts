// The commands and actions that are known to deploy nothing.

const anyOf = (words: string): string => words.trim().split(/\s+/).join("|").replaceAll("_", " ");

/** Commands that build, test, look or log in. */
export const IDLE_COMMAND = new RegExp(
  `^(\\./)?(${anyOf(`
    echo printf print println true false sleep wait set shopt trap exit return ls pwd which command_-v type mkdir chmod
    docker podman buildah buildx ko_(build|publish|login) jib pack crane skopeo cosign /kaniko/executor
    (npm|yarn|pnpm|bun)_(ci|i|install|test|audit|(run_)?(build|test|lint)[\\w:-]*) (python3?_-m_|uv_)?(pip3?|pipx|poetry|uv|bundle)_(install|sync)
    go_(build|test|vet|mod|install|fmt) (cargo|dotnet)(?!_run) mvnw? gradlew? pytest tox rspec
    apt(-get)? apk brew yum dnf asdf mise_install unzip git_(config|fetch|status|diff|log)
    helm_(lint|test|unittest|template|package|push|version|status|list|ls|history|get|diff|plugin|registry|repo_update)
    kubectl_(get|describe|logs|wait|version|cluster-info|diff|kustomize|rollout_status) kustomize_build
    chart-drift ct cr helm-docs kubeconform kubeval kube-linter kube-score conftest trivy checkov pluto yamllint shellcheck pre-commit
    (aws_ecr|az_acr|gcloud_auth)`)})(\\s|$)`,
);

/** After a pipe, these only shape what is printed. `grep` is a test too, which may end the script. */
export const PRINTING_FILTER = /\| *(base64|jq(?! -\w*e| --exit)|head|tail|wc|sort|uniq|cut|tr|column)\b[^|;&]*/g;

/** These are idle unless their arguments bear a sign. */
export const RUNS_ANY_PROGRAM = /\b((docker|podman)( compose)? (run|exec)|mvnw?|gradlew?|trap)\s.*/;

/** The installers of these touch no cluster. That of any other program may. */
const INSTALLED_TOOLS = anyOf(`
  helm kustomize fluxcd k3d tailscale twingate netbird docker taskfile mise astral nvm rustup opentofu golangci trivy anchore carvel`);
export const INSTALLS_TOOL = new RegExp(
  `^(curl|wget) (?=[^|;&]*(${INSTALLED_TOOLS}))[^|;&]*/(install|get)[^|;&/]*\\| *(\\w+=\\S* +|sudo +)*(ba)?sh\\b[^|;&]*$`,
);

/** Actions that set up, build, test or report. */
export const IDLE_ACTION =
  /^(actions|docker|github|codecov|sigstore|aquasecurity|slackapi|step-security)\/|setup|install(er)?\b|login|cache|pages|lint|scan|kubeconform|chart-(testing|releaser|drift)|helm-(docs|unittest)|flux-local|notif|slack|comment|deployment-(action|status)|\/deployments$/i;

/** An idle command that still decides what a later one gets, or whether that runs. */
export const FEEDS_LATER =
  /[^|]\|$|^(set --\s|printf -v\s|helm package\s)|(^|[&|] *)exit( 0)?$|^(helm template|kustomize build|kubectl kustomize)\s.*\s(-o|--output(-dir)?)[ =]/;
