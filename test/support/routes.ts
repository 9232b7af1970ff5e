import { object } from "./objects.ts";

export function ingress({
  name = "web",
  host = "shop.example.com",
  paths = ["/"],
  className = "nginx",
  annotations,
  pathType = "Prefix",
} = {}) {
  const backend = { service: { name: "web", port: { number: 80 } } };
  const rules = [{ host, http: { paths: paths.map((path) => ({ path, pathType, backend })) } }];
  return object("networking.k8s.io/v1", "Ingress", name, {
    metadata: { annotations },
    spec: { ingressClassName: className, rules },
  });
}

export const httpRoute = (host = "shop.example.com") =>
  object("gateway.networking.k8s.io/v1", "HTTPRoute", "web", {
    spec: { hostnames: [host], rules: [{ backendRefs: [{ name: "web", port: 80 }] }] },
  });
