// A script may do several things. That one of its releases has changed speaks only for the lines that lead there.

import { posix } from "node:path";
import { groupBy } from "../../kube/json.ts";
import type { Release } from "../../model/release.ts";
import { isInline } from "../../model/release.ts";
import { signIn } from "../../suspects/signs.ts";
import type { Statement } from "../../suspects/statements.ts";

const PLAIN_HELM =
  /^[@-]?(\w+=\S* +)*((cat|sed|envsubst) [^|;&]*\| *)*(sudo )?(microk8s )?("?\$[({]?HELM\w*[)}]?"?|(\S*\/)?helm[34]?) (?!.*<<)[^|;&]*$/;
const ASSIGNMENTS = /^[@-]?(\w+=\S* +)*/;
const CALLS_KUBECTL = /^(sudo )?((microk8s|k[03]s) )?(\S*kubectl\S*|oc|x) /i;
const PRINTS_OBJECTS = /^(\S*kustomize\S* build|\S*kubectl\S* kustomize|x build|cat|sed|envsubst)( |$)/i;
const CREATES = / create (configmap|cm|secret|namespace|ns) /;
const MAY_FAIL = /\|\| *(true|:|echo [^|;&]*)$/;
const RUNS_SCRIPT = /\.(sh|bash|py)(\s|$)|(^|[\s@;&|(])(\.\/|make\s|\$\(MAKE\)|uses:)/;
const BRANCHES = /^(if|elif|else|case|for|while|until)\b|^\S+\)$|(^| )if: /;
const REMOVES = /\s(uninstall|delete|rollback)\s/;

const TERRAFORM_BLOCK = /^(resource|data|module|variable|provider) +"?[\w-].*\{/;
const FOLLOWED_BLOCK = /^(resource +"?helm_release\b|variable )|^module .*\bsource = *"\.\.?[/"]/s;

/** One that cannot be followed is reported by the extractor, whenever it changes. A new namespace harms nothing. */
function isPlainKubectl(line: string): boolean {
  if (/[;&]|<<</.test(line)) return false;
  const creates = (step: string): boolean => CALLS_KUBECTL.test(step) && CREATES.test(step);
  const command = line.replace(ASSIGNMENTS, "");
  const alone = command.replace(MAY_FAIL, "");
  if (creates(alone) && !/\||--dry-run/.test(alone)) return true;
  const steps = command.split("|").map((step) => step.trim());
  const last = steps.pop() ?? "";
  const isFed = steps.every((step) => PRINTS_OBJECTS.test(step) || creates(step));
  return isFed && CALLS_KUBECTL.test(last) && last.includes(" apply ");
}

/** The text of each block of a Terraform file. A local, or a value of a `.tfvars` file, is in none. */
function terraformBlocks(statements: Statement[]): string[] {
  const blocks: string[][] = [];
  let depth = 0;
  for (const { text } of statements) {
    if (TERRAFORM_BLOCK.test(text)) {
      blocks.push([]);
      depth = 0;
    } else if (depth <= 0) continue;
    blocks.at(-1)?.push(text);
    depth += text.split("{").length - text.split("}").length;
  }
  return blocks.map((lines) => lines.join("\n"));
}

/** Both sides are in `all`, so a block that stays as it is comes twice. */
function isShownInTerraform(all: Statement[]): boolean {
  const runsCommand = (block: string): boolean => /^provisioner /m.test(block);
  const others = terraformBlocks(all).filter((block) => !FOLLOWED_BLOCK.test(block) || runsCommand(block));
  return [...groupBy(others, (block) => block).values()].every(({ length }) => length % 2 === 0);
}

/** `redefined` are the releases of this file that have changed, and `all` is whatever either side says. */
export function isShownBy(redefined: Release[], changed: Statement[], all: Statement[]): boolean {
  const isInTerraform = redefined.every(({ source }) => source.definition.resource);
  if (isInTerraform) return isShownInTerraform(all);
  const uninstalls = redefined.some(({ source }) => source.options.uninstallsFirst);
  const isFollowed = (statement: Statement): boolean => {
    const text = statement.reader ?? statement.text;
    const bare = text.replace(/'[^']*'|"[^"]*"|\$\{\{.*?\}\}|\$\([^()]*\)/g, "x");
    if (isPlainKubectl(bare)) return /kubectl|(^| )oc /i.test(text);
    return PLAIN_HELM.test(bare) && (uninstalls || !REMOVES.test(text));
  };
  const names = redefined.flatMap(({ inputs }) =>
    inputs.map((path) => posix.basename(path.replace(/\/action\.ya?ml$/, ""))),
  );
  const isFollowedCall = (statement: Statement): boolean =>
    !signIn(statement) && names.some((name) => statement.text.split(/\s+/, 2).join(" ").includes(name));
  // A variable may feed the other deploys of the file as well.
  const deploysOtherwise = all.some((it) => signIn(it) && !isFollowed(it));
  if (redefined.every(isInline)) {
    // These are a small part of what a script does, so they speak for no condition, and for no other script.
    const runsScript = all.some((it) => !it.reader && RUNS_SCRIPT.test(it.text) && !isFollowedCall(it));
    const setsVariable = ({ text, isCommand }: Statement): boolean => !isCommand && !BRANCHES.test(text);
    return changed.every((it) => isFollowed(it) || (!deploysOtherwise && !runsScript && setsVariable(it)));
  }
  return changed.every((it) => isFollowed(it) || (!deploysOtherwise && (!it.isCommand || isFollowedCall(it))));
}
