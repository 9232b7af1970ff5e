import { readPrediction } from "../gate/prediction-file.ts";
import { Clusters } from "../pipeline/clusters.ts";
import { problemFrom } from "../pipeline/problems.ts";
import { Engine } from "../render/engine.ts";
import type { Block } from "../report/blocks.ts";
import type { Format } from "../report/formats.ts";
import { readOperatorSettings } from "../sources/settings.ts";
import { readTextFile } from "../sources/text.ts";
import type { Verification } from "../verify/verification.ts";
import { EXIT_STATUSES, layoutVerification, NO_FINDINGS, verificationOf } from "../verify/verification.ts";
import type { Verifier } from "../verify/verify.ts";
import { verify } from "../verify/verify.ts";
import { reportToJob } from "./job-report.ts";
import { ownAccess } from "./local-run.ts";
import { complain, print } from "./output.ts";

interface VerifyFlags {
  prediction: string;
  kubeContext?: string;
  wait: number;
  settings?: string;
  format: Format;
  jobSummary?: boolean;
}

async function verifyFile(flags: VerifyFlags): Promise<Verification> {
  const settings = await readOperatorSettings(flags.settings);
  const prediction = readPrediction(await readTextFile(flags.prediction), flags.prediction);
  const clusters = new Clusters((name) => ownAccess(settings, name), settings.limits);
  const verifier: Verifier = {
    engine: new Engine(settings),
    cluster: (context) => clusters.open(flags.kubeContext ?? context ?? ""),
    waitSeconds: flags.wait,
  };
  return verify(verifier, prediction).finally(() => clusters.close());
}

export async function verifyCommand(flags: VerifyFlags): Promise<void> {
  const result = await verifyFile(flags).catch((error: unknown) =>
    verificationOf([{ ...NO_FINDINGS, errors: [problemFrom(error)] }]),
  );
  process.exitCode = EXIT_STATUSES[result.conclusion];
  for (const message of new Set(result.errors.map((error) => error.message))) complain(message);
  const layout = (): Block[] => layoutVerification(result);
  await print(flags.format, result, layout);
  if (flags.jobSummary) await reportToJob(result.conclusion, layout);
}
