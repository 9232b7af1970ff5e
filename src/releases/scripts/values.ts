// The values of a Helm command. What the script cannot know is supplied.

import type { Assignment } from "../../model/assignment.ts";
import { keysOfPath, splitAssignment } from "../../model/assignment.ts";
import type { ReleaseSource, SuppliedValue, ValuesLayer } from "../../model/release.ts";
import { standInFor } from "../../model/stand-in.ts";
import { withoutCredentials } from "../../sources/errors.ts";
import type { Tree } from "../../sources/git/tree.ts";
import { code } from "../../text/phrases.ts";
import type { HelmCommand } from "./helm-command.ts";
import { fillUnknowns, isKnown, repositoryPath, soleUnknown, spelledOut, withFallbacks } from "./unknowns.ts";

const withStandIns = (text: string): string => fillUnknowns(text, ({ name }) => standInFor(name));

export const valuesArguments = ({ flags }: HelmCommand): string[] =>
  flags.flatMap(([name, value]) =>
    name === "values" ? value.split(",").map((it) => it.replace(/^secrets:\/\//, "")) : [],
  );

function layerOf(argument: string, folder: string, tree: Tree): ValuesLayer {
  const path = repositoryPath(folder, withFallbacks(argument));
  if (path !== undefined && tree.file(path)) return { kind: "file", path };
  return {
    kind: "unknown",
    what: `${code(spelledOut(path ?? withoutCredentials(argument)))}, which is not in the repository`,
  };
}

const ASSIGNING = ["set-json", "set", "set-string", "set-file", "set-literal"] as const;

export function valuesOfCommand(
  command: HelmCommand,
  folder: string,
  tree: Tree,
): Pick<ReleaseSource, "values" | "set" | "supplied"> {
  const values = valuesArguments(command).map((argument) => layerOf(argument, folder, tree));
  const set: Assignment[] = [];
  const supplied: SuppliedValue[] = [];
  for (const flag of ASSIGNING) {
    const stated = command.flags.flatMap(([name, text]) => (name === flag ? text : []));
    const kind = flag === "set-file" ? "set-string" : flag;
    for (const { text } of stated.flatMap((it) => splitAssignment({ flag: kind, text: it }))) {
      const [, path = text, value = ""] = /^([^=]*)=(.*)$/s.exec(text) ?? [];
      if (!isKnown(path)) values.push({ kind: "unknown", what: code(`--${flag} ${spelledOut(path)}`) });
      else if (flag === "set-file") set.push({ flag: kind, text: `${path}=${standInFor(path)}` });
      else if (flag === "set" && soleUnknown(value) && !path.includes("[")) supplied.push({ path: keysOfPath(path) });
      else if (flag === "set-json" && !isKnown(value)) supplied.push({ path: keysOfPath(path) });
      else set.push({ flag, text: withStandIns(text) });
    }
  }
  return { values, set, supplied };
}
