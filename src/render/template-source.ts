// Reads and rewrites our own copy of a chart's templates. Line numbers stay as they are.
import { oncePer } from "../kube/memo.ts";
import type { Files } from "../sources/chart/archive.ts";
import { actionsIn, actionsRunIn, QUOTED, rewriteActions } from "./go-actions.ts";

const REVISION = /(?:\$\w*)?(?:\.\w+){0,8}\.Release\.Revision\b/g;
const LITERAL = new RegExp(QUOTED, "g");
const call = (names: string): RegExp => new RegExp(`(?<![.\\w$"])(${names})(?!\\w)`);
const LOOKUP = call("lookup");
const UNSTABLE_FUNCTIONS = [
  "lookup|now|ago",
  "rand(?:Alpha|AlphaNum|Ascii|Numeric|Bytes|Int)|uuidv4|shuffle",
  "gen(?:CA|SelfSignedCert|SignedCert)(?:WithKey)?|genPrivateKey",
  "htpasswd|bcrypt|encryptAES",
];
export const UNSTABLE_CALL: RegExp = call(UNSTABLE_FUNCTIONS.join("|"));

const TELLING_FIELD = /\.(Release\.Revision|IsInstall|IsUpgrade)/;

export const PROBE_KEY = "chart-drift-probe";
export const PROBE_VALUE = Buffer.from(PROBE_KEY).toString("base64");

export const isTemplate = (path: string): boolean => /(^|\/)templates\//.test(path);

export interface Traits {
  usesRevision: boolean;
  usesLookup: boolean;
  /** It tells an install from an upgrade. */
  usesOperation: boolean;
  /** Two renders may differ, or the real one may differ from ours. */
  mayBeUnstable: boolean;
}

export const actionsOf = oncePer((content: Buffer): string[] =>
  content.includes("{{") ? actionsIn(content.toString()) : [],
);

/** Anywhere in the file. Few do, and only those are taken apart. */
export const namesUnstableCall = oncePer(
  (content: Buffer): boolean => content.includes("{{") && UNSTABLE_CALL.test(content.toString("latin1")),
);

/** Each action without its quoted text: those that Go runs, and those within quotes, which `tpl` may. */
function callsIn(content: Buffer): string[] {
  return actionsOf(content)
    .filter((action) => UNSTABLE_CALL.test(action))
    .map((action) => action.replace(LITERAL, ""));
}

const traitsOfFile = oncePer((content: Buffer): Traits => {
  const namesField = content.includes("{{") && TELLING_FIELD.test(content.toString("latin1"));
  const actions = namesField ? actionsOf(content).join("\n") : "";
  const calls = namesUnstableCall(content) ? callsIn(content) : [];
  return {
    usesRevision: actions.includes(".Release.Revision"),
    usesLookup: calls.some((action) => LOOKUP.test(action)),
    usesOperation: /\.Is(Install|Upgrade)\b/.test(actions),
    mayBeUnstable: calls.some((action) => UNSTABLE_CALL.test(action)),
  };
});

/** Values and plain files count too, since `tpl` runs them. */
export function traitsOf(contents: Iterable<Buffer>): Traits {
  const all = Array.from(contents, traitsOfFile);
  const any = (trait: keyof Traits): boolean => all.some((traits) => traits[trait]);
  return {
    usesRevision: any("usesRevision"),
    usesLookup: any("usesLookup"),
    usesOperation: any("usesOperation"),
    mayBeUnstable: any("mayBeUnstable"),
  };
}

/** `helm template` always says 1. */
export function withRevision(content: Buffer, revision: number): Buffer {
  if (!content.includes(".Release.Revision")) return content;
  return rewriteActions(content, (action) => action.replace(REVISION, String(revision)));
}

/** Every quoted word of the templates that call `lookup`: any of them may be a key that they ask for. */
export function wordsBesideLookup(files: Files): string[] {
  return [...files]
    .filter(([path, content]) => isTemplate(path) && content.includes("lookup"))
    .flatMap(([, content]) => actionsIn(content.toString()))
    .flatMap((action) => action.match(LITERAL) ?? [])
    .map((literal) => literal.slice(1, -1));
}

/** A call of `dict` that looks like any object or list. The four arguments of `lookup` follow it as two more entries. */
function lookupStandIn(files: Files, dataKeys: string[]): string {
  const users = [...files]
    .flatMap(([path, content]) => (isTemplate(path) && content.includes("lookup") ? content.toString() : []))
    .join("\n");
  const dict = (section: string, more: string[] = []): string => {
    const read = [
      ...users.matchAll(new RegExp(`\\b${section}(?:\\.|"?\\)? +")([\\w-]+(?:\\.[\\w-]+(?="))*)`, "g")),
    ].map(([, name = ""]) => name);
    const names = new Set([PROBE_KEY, ...read, ...more].filter((name) => /^[\w.-]+$/.test(name)));
    return `(dict ${[...names].map((name) => `"${name}" "${PROBE_VALUE}"`).join(" ")})`;
  };
  const metadata = `(dict "name" "${PROBE_KEY}" "namespace" "${PROBE_KEY}" "uid" "${PROBE_KEY}" "labels" ${dict("labels")} "annotations" ${dict("annotations")})`;
  const object = `dict "metadata" ${metadata} "data" ${dict("data", dataKeys)} "spec" ${dict("spec")} "status" ${dict("status")}`;
  return `${object} "items" (list (${object}))`;
}

export interface Probe {
  lookupKeys?: string[];
  /** Each round is a render of its own. */
  round?: number;
}

/**
 * Templates for a second render in which the clock is elsewhere and, given `lookupKeys`, every `lookup` finds something.
 * What then differs from the first render is not to be trusted.
 */
export function probeTemplates(files: Files, { lookupKeys: dataKeys, round = 1 }: Probe): Files {
  const standIns: Record<string, string> = {
    now: `(now | dateModify "${9721 * round}h${round}m${round}s")`,
    lookup: dataKeys ? lookupStandIn(files, dataKeys) : "lookup",
  };
  const calls = new RegExp(`${QUOTED}|${call("now|lookup").source}`, "g");
  const change = (action: string): string =>
    action.replace(calls, (match, name?: string) => standIns[name ?? ""] ?? match);
  return new Map(
    [...files].map(([path, content]) => [
      path,
      isTemplate(path) && /now|lookup/.test(content.toString("latin1")) ? rewriteActions(content, change) : content,
    ]),
  );
}

/** Whether a template calls `lookup` ahead of a document of this kind. */
export function mayGate(template: string, kind: string): boolean {
  const position = template.lastIndexOf(`kind: ${kind}`);
  return position > 0 && traitsOf([Buffer.from(template.slice(0, position))]).usesLookup;
}

/** Whether the line calls `lookup`, or uses a variable that holds what one found. */
export function readsLookupAt(template: string, line: number): boolean {
  const lines = template.split("\n");
  const lookedUp = new Set<string>();
  const readsLookup = (action: string): boolean =>
    LOOKUP.test(action.replace(LITERAL, "")) || (action.match(/\$\w+/g) ?? []).some((name) => lookedUp.has(name));
  for (const action of actionsRunIn(lines.slice(0, line - 1).join("\n"))) {
    const [, name, value = ""] = /(\$\w+)\s*:?=(.*)/s.exec(action) ?? [];
    if (name && readsLookup(value)) lookedUp.add(name);
  }
  return actionsRunIn(lines[line - 1] ?? "").some(readsLookup);
}
