// A script may do several things. That one of its releases has changed speaks only for the lines that lead there.

import { posix } from "node:path";
import type { Release } from "../../model/release.ts";
import { signIn } from "../../suspects/deployers.ts";
import type { Statement } from "../../suspects/statements.ts";

const PLAIN_HELM = /^[@-]?(\w+=\S* +)*("?\$[({]?HELM\w*[)}]?"?|(\S*\/)?helm[34]?) (?!.*<<)[^|;&]*$/;
const REMOVES = /\s(uninstall|delete|rollback)\s/;

/** `redefined` are the releases of this file that have changed, and `all` is whatever either side says. */
export function isShownBy(redefined: Release[], changed: Statement[], all: Statement[]): boolean {
  const uninstalls = redefined.some(({ source }) => source.options.uninstallsFirst);
  const isFollowedHelm = ({ text }: Statement): boolean =>
    PLAIN_HELM.test(text.replace(/'[^']*'|"[^"]*"|\$\{\{.*?\}\}|\$\([^()]*\)/g, "x")) &&
    (uninstalls || !REMOVES.test(text));
  const names = redefined.flatMap(({ inputs }) =>
    inputs.map((path) => posix.basename(path.replace(/\/action\.ya?ml$/, ""))),
  );
  const isFollowedCall = (statement: Statement): boolean =>
    !signIn(statement) && names.some((name) => statement.text.split(/\s+/, 2).join(" ").includes(name));
  // A variable may feed the other deploys of the file as well.
  const deploysOtherwise = all.some((it) => signIn(it) && !isFollowedHelm(it));
  return changed.every((it) => isFollowedHelm(it) || (!deploysOtherwise && (!it.isCommand || isFollowedCall(it))));
}
