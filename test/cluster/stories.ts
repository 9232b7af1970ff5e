// A release that a repository's own command deploys, with real Helm.
import { chart, claim, configMap, deployment, manifest } from "../support/objects.ts";
import { cli, cliJson, Repository, temporaryFile } from "../support/repository.ts";
import { CONFIG_FILE } from "../support/shop.ts";
import { api, helm, kubectl, newNamespace } from "./cluster.ts";

export const CLAIM = "chart/templates/claim.yaml";
const classed = claim({ spec: { ...claim().spec, storageClassName: "{{ .Values.storageClass }}" } });
export const web = (data = {}) => [
  configMap({ MODE: "{{ .Values.mode }}", ...data }),
  deployment({
    image: "registry.example/web:{{ .Values.tag }}",
    resources: { limits: { memory: "{{ .Values.memory }}" } },
  }),
];
export const DEFAULTS = "tag: v0\nmemory: 256Mi\nmode: fast\n";
export const WEB = {
  ...chart(web()),
  [CLAIM]: `{{ if .Values.storageClass }}\n${manifest(classed)}\n{{ end }}`,
  "chart/values.yaml": DEFAULTS,
  "prod.yaml": "tag: v1\n",
};
export const TOUCH = { "chart/templates/note.yaml": "# Nothing" };

/** Unless `isKnown`, the command is not in the repository, and only the configuration names the release. */
export async function story({ files = {}, flags = "", isKnown = true, major = 4, entry = {} } = {}) {
  const namespace = await newNamespace();
  const command = (more = flags) => `helm upgrade --install web ./chart -n ${namespace} -f prod.yaml ${more}`.trim();
  const named = {
    name: "web",
    namespace,
    chart: "chart",
    values: "prod.yaml",
    deployed: { cluster: "admin" },
    ...entry,
  };
  const repository = new Repository({
    ...WEB,
    ...files,
    [CONFIG_FILE]: JSON.stringify({ releases: [named] }),
    ...(isKnown && { "deploy.sh": command() }),
  });
  const cwd = repository.folder;
  const run = (...args) => cliJson(args, { cwd });
  const runHelm = (...args) => helm(major, args, { cwd, reject: false });
  const get = async (path) => (await api("GET", path.replace("NAMESPACE", namespace))).body;
  return {
    namespace,
    repository,
    command,
    run,
    helm: (...args) => runHelm(...args, "-n", namespace),
    kubectl: (...args) => kubectl(["-n", namespace, ...args]),
    /** Runs the command on the working tree, and so on what the last `check` was asked about. */
    deploy: (more = flags) => runHelm(...command(more).split(" ").slice(1)),
    check(head, ...args) {
      repository.write(head);
      return run("check", ...args);
    },
    /** The comment up to its first fold. */
    lead: async (...args) => (await cli([...args, "--format", "markdown"], { cwd })).stdout.split("<details")[0],
    snapshot: async () => (await cli(["snapshot", "--release", "web", "-n", namespace])).stdout,
    async viaSnapshot() {
      return ["--manifest", temporaryFile(await this.snapshot())];
    },
    hasClaim: async () => (await get("/api/v1/namespaces/NAMESPACE/persistentvolumeclaims/data")).kind !== "Status",
    container: async () =>
      (await get("/apis/apps/v1/namespaces/NAMESPACE/deployments/web")).spec.template.spec.containers[0],
    settings: async () => (await get("/api/v1/namespaces/NAMESPACE/configmaps/web-config")).data,
  };
}

export const decisive = ({ notChecked }) =>
  notChecked.flatMap(({ what, reason, rulesOutSuccess }) => (rulesOutSuccess ? `${what}: ${reason}` : [])).join("\n");
