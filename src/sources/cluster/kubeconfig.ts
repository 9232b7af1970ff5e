import { existsSync, readFileSync } from "node:fs";
import { delimiter } from "node:path";
import type { KubeConfig } from "@kubernetes/client-node";
import type { ClusterAccess } from "../../config/operator.ts";
import { groupBy } from "../../kube/json.ts";
import { errorCode, InputError } from "../errors.ts";
import { proxyFor, trustedAuthorities } from "../network.ts";

/** As kubectl does: a file that is missing or empty is passed over, and the first to set anything wins. */
function merge(into: KubeConfig, parts: KubeConfig[]): void {
  const firstOfEach = <Named extends { name: string }>(all: Named[]): Named[] =>
    [...groupBy(all, ({ name }) => name).values()].map(([first]) => first);
  into.loadFromOptions({
    clusters: firstOfEach(parts.flatMap(({ clusters }) => clusters)),
    users: firstOfEach(parts.flatMap(({ users }) => users)),
    contexts: firstOfEach(parts.flatMap(({ contexts }) => contexts)),
    currentContext: parts.find(({ currentContext }) => currentContext)?.currentContext ?? "",
  });
}

/** Gives the chosen cluster the company's proxy and authority, unless the kubeconfig states its own. */
async function throughCompanyNetwork(config: KubeConfig): Promise<void> {
  const cluster = config.getCurrentCluster();
  if (!cluster || !URL.canParse(cluster.server)) return;
  const authorities =
    cluster.caData || cluster.caFile || cluster.skipTLSVerify ? undefined : await trustedAuthorities();
  Object.assign(cluster, {
    proxyUrl: cluster.proxyUrl ?? proxyFor(cluster.server),
    caData: authorities ? Buffer.from(authorities).toString("base64") : cluster.caData,
  });
}

export async function loadKubeconfig({
  kubeconfig,
  context,
}: Pick<ClusterAccess, "kubeconfig" | "context">): Promise<KubeConfig> {
  const { KubeConfig } = await import("./kubeconfig-class.ts");
  const config = new KubeConfig();
  const list = kubeconfig || process.env.KUBECONFIG;
  const isInCluster = !list && !context && process.env.KUBERNETES_SERVICE_HOST;
  const read = (path: string): KubeConfig[] => {
    // A single file that the operator names must be there.
    if (path !== kubeconfig && (!existsSync(path) || readFileSync(path, "utf8").trim() === "")) return [];
    const part = new KubeConfig();
    part.loadFromFile(path);
    return [part];
  };
  try {
    if (list) merge(config, list.split(delimiter).flatMap(read));
    else if (isInCluster) config.loadFromCluster();
    else config.loadFromDefault();
  } catch (error) {
    throw new InputError(`the kubeconfig cannot be read (${errorCode(error)})`);
  }
  if (context) config.setCurrentContext(context);
  if (!isInCluster) await throughCompanyNetwork(config);
  return config;
}

/** The address of each context's cluster, in the user's own kubeconfig. */
export async function serversByContext(): Promise<Map<string, string>> {
  const config = await loadKubeconfig({});
  return new Map(config.contexts.map(({ name, cluster }) => [name, config.getCluster(cluster)?.server ?? cluster]));
}
