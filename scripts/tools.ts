import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { downloadHelm, downloadKustomize } from "./official-releases.ts";

const TOOLS = fileURLToPath(new URL("../.tools", import.meta.url));
export const HELM_VERSIONS = { 3: "3.19.0", 4: "4.2.0" } as const;

const KUSTOMIZE_VERSION = "5.8.1";

export function onPath(program: string): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return folders.map((folder) => join(folder, program)).find((path) => existsSync(path));
}

async function fromCondaForge(name: string, program: string, packages: string[]): Promise<string> {
  const bin = join(TOOLS, name, "bin");
  if (existsSync(join(bin, program))) return bin;
  if (!onPath("micromamba"))
    throw new Error(`${program} is missing, and micromamba, which installs it, is not on PATH`);
  console.error(`Installing ${packages.join(", ")} into .tools/${name}`);
  const args = ["create", "-qy", "-p", join(TOOLS, name), "--override-channels", "-c", "conda-forge", ...packages];
  await execa("micromamba", args);
  return bin;
}

export async function pinnedHelm(major: 3 | 4): Promise<string> {
  const version = HELM_VERSIONS[major];
  const name = `helm-${version}`;
  const helm = join(TOOLS, name, "bin", "helm");
  if (existsSync(helm)) return helm;
  if (onPath("micromamba")) await fromCondaForge(name, "helm", [`kubernetes-helm=${version}`]);
  else await downloadHelm(version, join(TOOLS, name, "bin"));
  return helm;
}

export async function ensureHelm(): Promise<string> {
  return process.env.HELM_BIN || onPath("helm") || pinnedHelm(4);
}

export async function pinnedKustomize(): Promise<string> {
  const name = `kustomize-${KUSTOMIZE_VERSION}`;
  const kustomize = join(TOOLS, name, "bin", "kustomize");
  if (existsSync(kustomize)) return kustomize;
  if (onPath("micromamba")) await fromCondaForge(name, "kustomize", [`kustomize=${KUSTOMIZE_VERSION}`]);
  else await downloadKustomize(KUSTOMIZE_VERSION, join(TOOLS, name, "bin"));
  return kustomize;
}

export async function ensureKustomize(): Promise<string> {
  return process.env.KUSTOMIZE_BIN || onPath("kustomize") || pinnedKustomize();
}

/** The tests' oracle. The product never runs it. */
export async function pinnedHelmfile(): Promise<string> {
  return join(await fromCondaForge("helmfile-1.5.2", "helmfile", ["helmfile=1.5.2"]), "helmfile");
}

/** The folder that holds etcd, kube-apiserver and kubectl. */
export function ensureKubernetes(): Promise<string> {
  const packages = ["kubernetes-server=1.34.3", "kubernetes-client=1.34.3", "etcd=3.4.16"];
  return fromCondaForge("kubernetes-1.34.3", "kube-apiserver", packages);
}

export async function ensureRedis(): Promise<string> {
  const installed = onPath("valkey-server") ?? onPath("redis-server");
  return installed ?? join(await fromCondaForge("valkey", "valkey-server", ["valkey-server=9.1.0"]), "valkey-server");
}

export async function pinnedActionlint(): Promise<string> {
  return join(
    await fromCondaForge("actionlint-1.7.12", "actionlint", ["actionlint=1.7.12", "shellcheck"]),
    "actionlint",
  );
}
