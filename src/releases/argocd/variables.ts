// The build variables that Argo CD puts into parameters, names of values files, images and labels.

import { standInFor } from "../../model/stand-in.ts";
import type { ArgoSource, StatedApplication } from "./schema.ts";

/** As Go's `os.Expand` reads them: a digit or a shell's special character is a whole name. */
const VARIABLE = /\$(?:\{([^}]*)\}|\{|([*#$@!?\d-]|\w+))/g;
const OF_THE_COMMIT = /^ARGOCD_APP_REVISION(_SHORT(_8)?)?$/;

/** Any other name becomes empty. */
export function withBuildVariables(
  text: string,
  { application, source }: { application: StatedApplication; source: ArgoSource },
): string {
  const known = new Map([
    ["$", "$"],
    ["ARGOCD_APP_NAME", application.metadata.name],
    ["ARGOCD_APP_NAMESPACE", application.spec.destination?.namespace],
    ["ARGOCD_APP_PROJECT_NAME", application.spec.project || "default"],
    ["ARGOCD_APP_SOURCE_PATH", source.path],
    ["ARGOCD_APP_SOURCE_REPO_URL", source.repoURL],
    ["ARGOCD_APP_SOURCE_TARGET_REVISION", source.targetRevision],
  ]);
  return text.replace(VARIABLE, (_, braced?: string, bare?: string) => {
    const name = braced ?? bare ?? "";
    return OF_THE_COMMIT.test(name) ? standInFor(name) : (known.get(name) ?? "");
  });
}
