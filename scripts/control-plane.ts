import { generateKeyPairSync, randomUUID } from "node:crypto";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import pRetry from "p-retry";
import { freePort } from "./free-port.ts";
import { ensureKubernetes } from "./tools.ts";

export interface ControlPlane {
  /** Has the contexts `admin` and `reader`; the user `reader` starts with no rights. */
  kubeconfig: string;
  kubectl: string;
  auditLog: string;
  stop(): Promise<void>;
}

const AUDIT_POLICY = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  rules: [
    { level: "Metadata", users: ["reader"] },
    { level: "Metadata", users: ["admin"], verbs: ["create", "update", "patch", "delete"] },
  ],
};

const flags = (values: Record<string, string | number>): string[] =>
  Object.entries(values).map(([name, value]) => `--${name}=${value}`);

/** Starts etcd and kube-apiserver on loopback, with no nodes and no controllers. */
export async function startControlPlane(): Promise<ControlPlane> {
  const bin = await ensureKubernetes();
  const folder = await mkdtemp(join(tmpdir(), "control-plane-"));
  const file = (name: string): string => join(folder, name);
  const port = await freePort();
  const etcd = `http://127.0.0.1:${await freePort()}`;
  const users = ["admin", "reader"].map((name) => ({ name, user: { token: randomUUID() } }));
  const groupOf = (name: string): string => (name === "admin" ? "system:masters" : "readers");
  const cluster = { server: `https://127.0.0.1:${port}`, "certificate-authority": file("certs/apiserver.crt") };
  const kubeconfig = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": "admin",
    clusters: [{ name: "local", cluster }],
    users,
    contexts: users.map(({ name }) => ({ name, context: { cluster: "local", user: name } })),
  };
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  await writeFile(file("signing.key"), privateKey.export({ type: "pkcs1", format: "pem" }));
  await writeFile(
    file("tokens"),
    users.map((u) => `${u.user.token},${u.name},${u.name},${groupOf(u.name)}\n`),
  );
  await writeFile(file("audit-policy"), JSON.stringify(AUDIT_POLICY));
  await writeFile(file("kubeconfig"), JSON.stringify(kubeconfig), { mode: 0o600 });

  const etcdFlags = flags({
    "data-dir": file("etcd"),
    "listen-client-urls": etcd,
    "advertise-client-urls": etcd,
    "listen-peer-urls": `http://127.0.0.1:${await freePort()}`,
  });
  const serverFlags = flags({
    "etcd-servers": etcd,
    "cert-dir": file("certs"),
    "bind-address": "127.0.0.1",
    "advertise-address": "127.0.0.1",
    "secure-port": port,
    "endpoint-reconciler-type": "none",
    "service-cluster-ip-range": "10.96.0.0/16",
    "token-auth-file": file("tokens"),
    "authorization-mode": "RBAC",
    "service-account-issuer": "https://127.0.0.1",
    "service-account-key-file": file("signing.key"),
    "service-account-signing-key-file": file("signing.key"),
    "audit-policy-file": file("audit-policy"),
    "audit-log-path": file("audit.log"),
    "allow-privileged": "true",
    // Without webhook admission no chart can make the server dial out. The other two need controllers.
    "disable-admission-plugins":
      "MutatingAdmissionWebhook,ValidatingAdmissionWebhook,ServiceAccount,StorageObjectInUseProtection",
  });
  const options = { stdio: "ignore", reject: false } as const;
  const servers = [
    execa(join(bin, "etcd"), etcdFlags, options),
    execa(join(bin, "kube-apiserver"), serverFlags, options),
  ];
  const stop = async (): Promise<void> => {
    for (const server of servers) server.kill("SIGKILL");
    await Promise.all(servers);
    await rm(folder, { recursive: true, force: true });
  };

  const kubectl = join(bin, "kubectl");
  const ready = () => execa(kubectl, ["--kubeconfig", file("kubeconfig"), "get", "--raw", "/readyz"]);
  await pRetry(ready, { retries: 180, factor: 1, minTimeout: 500 }).catch(async (error: unknown) => {
    await stop();
    throw error;
  });
  return { kubeconfig: file("kubeconfig"), kubectl, auditLog: file("audit.log"), stop };
}
