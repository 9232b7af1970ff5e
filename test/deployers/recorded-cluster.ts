import { BUILT_IN, DEFINITIONS, pathOf, prefixOf } from "../oracle/kinds.ts";
import { listen } from "../oracle/servers.ts";
import { temporaryFile } from "../support/repository.ts";

const NOT_FOUND = { kind: "Status", reason: "NotFound" };

function discovery(kinds) {
  const versions = [...new Set(kinds.map(({ apiVersion }) => apiVersion))];
  const groups = versions.filter((it) => it !== "v1").map((groupVersion) => ({ versions: [{ groupVersion }] }));
  const resourcesOf = (version) =>
    kinds.filter(({ apiVersion }) => apiVersion === version).map(({ plural, ...rest }) => ({ name: plural, ...rest }));
  return {
    "/version": { gitVersion: "v1.34.3" },
    "/apis": { groups },
    ...Object.fromEntries(versions.map((version) => [prefixOf(version), { resources: resourcesOf(version) }])),
  };
}

function list(kinds, objects, { pathname, searchParams }) {
  const [, prefix, namespace, plural] = /^(.+?)(?:\/namespaces\/([^/]+))?\/([^/]+)$/.exec(pathname) ?? [];
  const listed = kinds.find((it) => prefixOf(it.apiVersion) === prefix && it.plural === plural);
  if (!listed) return undefined;
  const labels = [...new URLSearchParams(searchParams.get("labelSelector")?.replaceAll(",", "&"))];
  const items = objects
    .filter(({ kind, metadata }) => kind === listed.kind && (!namespace || metadata.namespace === namespace))
    .filter(({ metadata }) => labels.every(([key, value]) => metadata.labels?.[key] === value));
  return { items };
}

/** Gives back, to reads, the objects that the real API server held. Its context is `prod`. */
export async function serveRecordedCluster({ deployer, before }) {
  const kinds = [...BUILT_IN, ...DEFINITIONS[deployer]];
  const routes = { ...discovery(kinds), ...Object.fromEntries(before.map((object) => [pathOf(object), object])) };
  const { url, close } = await listen((request, response) => {
    const address = new URL(request.url, url);
    const answer = routes[address.pathname] ?? list(kinds, before, address);
    response.writeHead(answer ? 200 : 404).end(JSON.stringify(answer ?? NOT_FOUND));
  });
  const kubeconfig = {
    clusters: [{ name: "prod", cluster: { server: url, "insecure-skip-tls-verify": true } }],
    users: [{ name: "reader", user: {} }],
    contexts: [{ name: "prod", context: { cluster: "prod", user: "reader" } }],
    "current-context": "prod",
  };
  return { kubeconfig: temporaryFile(JSON.stringify(kubeconfig)), close };
}
