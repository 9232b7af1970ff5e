import { matchesName } from "../config/glob.ts";

export type WriterKind = "person" | "deployer" | "controller" | "unknown";

/** Field managers by name. The first match counts. */
const KNOWN: [RegExp, WriterKind][] = [
  [/^(kubectl|k9s|oc$|lens|openlens|headlamp|dashboard|node-fetch$|Mozilla$)/i, "person"],
  [/^(helm|argocd|kustomize-controller$|flux|terraform|pulumi|kapp$|spinnaker|werf)/i, "deployer"],
  [
    /^(kube-(controller-manager|scheduler|apiserver)|kubelet|k3s|keda|cert-manager|cainjector|vpa-|reloader|external-(dns|secrets|resizer)|csi-|pilot-discovery|cloud-controller|karpenter|kyverno|metallb)|(controller|operator|autoscaler|injector)(-manager)?$/i,
    "controller",
  ],
];

export function writerKind(name: string, configured: Record<string, Exclude<WriterKind, "unknown">>): WriterKind {
  const chosen = Object.entries(configured).find(([pattern]) => matchesName(pattern, name));
  return chosen?.[1] ?? KNOWN.find(([pattern]) => pattern.test(name))?.[1] ?? "unknown";
}

/** Names that well-known admission webhooks give to what they inject. */
export const INJECTED =
  /istio|linkerd|vault-(agent|secrets)|daprd|envoy|consul-|opentelemetry|otel-auto|^dd-|datadog-(init|lib)|aws-iam-token|kuma-|inject/i;
