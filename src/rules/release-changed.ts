import type { KubeObject } from "../kube/object.ts";
import { deployerOf } from "../model/deployers/registry.ts";
import type { Redefinition, Release } from "../model/release.ts";
import { code, count } from "../text/phrases.ts";
import type { Rule } from "./rule.ts";

function fateOfDropped(release: Release, { fate }: Redefinition, uninstalled: KubeObject[] | undefined): string {
  if (fate === "deleted") {
    const deployer = release.source.definition.tool ?? deployerOf(release).title;
    return `${deployer} deletes ${uninstalled ? `its ${count(uninstalled.length, "object")}` : "it, with its data"}.`;
  }
  const isUnknown = fate !== "kept" && release.source.definition.file !== undefined;
  return isUnknown
    ? "Its deployer may uninstall it, with its data."
    : "It stays in the cluster, and is no longer reviewed.";
}

export const releaseChanged: Rule = {
  name: "release-changed",
  finds:
    "A release that the pull request stops naming, uninstalls ahead of its deploy, points at other files or values, or leaves without its state file.",
  severity: "Warning; notice if it is only pointed elsewhere.",
  example: "A release's entry is deleted from `.github/chart-drift.yml`.",
  remedy: "Check that the deploy job changes in the same way.",
  *review({ release, definition, uninstalled }) {
    const { name } = release.id;
    if (!definition && uninstalled) {
      const message = `The deploy now uninstalls ${code(name)} first, so its ${count(uninstalled.length, "object")} are gone until it is installed anew.`;
      const remedy = "Upgrade it in place, unless the outage is meant.";
      yield { key: name, variant: "reinstalled", severity: "warning", statement: ["reinstalled"], message, remedy };
    }
    if (!definition) return;
    const isAnotherTools = release.source.definition.file !== undefined;
    const place = {
      key: name,
      statement: [definition.change, isAnotherTools, definition.fate, uninstalled !== undefined],
      variant: definition.change,
      file: definition.file ? { path: definition.file } : undefined,
    };
    if (definition.change === "moved") {
      const message = `The release ${code(name)} is now configured with other files or values.`;
      yield { ...place, severity: "notice", message, remedy: "Check that the deploy uses the same ones." };
    } else if (definition.change === "unreadable") {
      const message = `The state file of the release ${code(name)} does not exist after this change, so later reviews of it will fail.`;
      yield { ...place, severity: "warning", message, remedy: "Commit the file, or correct `deployed.file`." };
    } else {
      const fate = fateOfDropped(release, definition, uninstalled);
      const message = `The repository no longer names the release ${code(name)}. ${fate}`;
      yield { ...place, severity: "warning", message, remedy: "Check that the release is meant to go." };
    }
  },
};
