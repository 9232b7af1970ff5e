import { gitVersion } from "../../sources/git/run.ts";
import { Helm } from "../../sources/helm/program.ts";
import { runProcess } from "../../sources/process.ts";
import { canCapMemory, findProgram } from "../../sources/sealed-program.ts";
import { code } from "../../text/phrases.ts";
import type { Diagnosis } from "./diagnosis.ts";
import { ailing, well } from "./diagnosis.ts";

async function helm(variable: string, major?: 3 | 4): Promise<Diagnosis> {
  const subject = major ? `Helm ${major}` : "Helm";
  return Helm.find(major)
    .then(async (found) => well(subject, `${await found.version()} at ${code(found.path)}`))
    .catch(ailing(subject, `Install it, and put it on PATH or name it in ${variable}.`));
}

async function kustomize(): Promise<Diagnosis> {
  const path = findProgram(process.env.KUSTOMIZE_BIN || "kustomize");
  const answer = path ? await runProcess(path, ["version"], { env: {}, timeout: 10_000 }) : undefined;
  const version = /v\d+\.\d+\.\d+/.exec(answer?.output.toString() ?? "")?.[0];
  if (path && version) return well("Kustomize", `${version} at ${code(path)}`);
  return {
    subject: "Kustomize",
    status: "warning",
    message: "it was not found, so overlays and post-renderers are listed as unread",
    remedy: "If you use those, put it on PATH or name it in KUSTOMIZE_BIN.",
  };
}

function prlimit(): Diagnosis {
  if (canCapMemory) return well("prlimit", "a render's memory is capped");
  const message = "it was not found, so a render's memory is not capped";
  return { subject: "prlimit", status: "warning", message, remedy: "On Linux, install util-linux." };
}

export async function diagnoseTools(): Promise<Diagnosis[]> {
  const majors = ([3, 4] as const).filter((major) => process.env[`HELM${major}_BIN`]);
  return Promise.all([
    gitVersion().then((version) => well("git", version), ailing("git", "Install git 2.38 or later.")),
    helm("HELM_BIN"),
    ...majors.map((major) => helm(`HELM${major}_BIN`, major)),
    kustomize(),
    prlimit(),
  ]);
}
