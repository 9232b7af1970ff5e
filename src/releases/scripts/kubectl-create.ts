// The ConfigMap or the Secret that `kubectl create` makes of its flags.

import { posix } from "node:path";
import { MIB } from "../../config/operator.ts";
import { looksGenerated } from "../../kube/credential.ts";
import type { JsonMap } from "../../kube/json.ts";
import { newMap } from "../../kube/json.ts";
import { standInFor } from "../../model/stand-in.ts";
import type { Arguments } from "./arguments.ts";
import { flagOf, flagsOf } from "./arguments.ts";
import { isKnown, markComputed, withFallbacks, withStandInsOfDefaults } from "./unknowns.ts";

/** What the words of a command stand for. */
export interface Contents {
  /** Undefined for a file that git does not give as the command finds it. */
  textOf(word: string): string | undefined;
  /** Undefined for anything but a committed folder. */
  namesIn(word: string): string[] | undefined;
  /** The values of the script's variables that must not be shown. */
  credentials: string[];
}

/** Without a key, it may stand for any number of them. */
type Entry = [key: string | undefined, value: string];

interface Form {
  kind: string;
  type?: string;
  entries(command: Arguments, contents: Contents): Entry[];
}

const PLAIN_FLAG =
  /^(from-(file|literal|env-file)|type|cert|key|docker-\w+|namespace|context|kubeconfig|dry-run|output|save-config|validate)$/;
/** The API server takes no more. */
const LARGEST_DATA = MIB;
const KEY = /^[\w.-]{1,253}$/;

function split(text: string): [string, string?] {
  const [, key = text, value] = /^([^=]*)=(.*)$/s.exec(text) ?? [];
  return [key, value];
}

const fileText = (word: string, contents: Contents): string => contents.textOf(word) ?? markComputed(word);

function entriesOfFile(source: string, contents: Contents): Entry[] {
  const [first, path] = split(source);
  if (path !== undefined) return [[first, fileText(path, contents)]];
  const names = contents.namesIn(first);
  // It is filled on the machine that deploys.
  if (names?.some((name) => /^\.(git)?(keep|ignore)$/.test(name))) return [[undefined, ""]];
  if (names) return names.map((name) => [name, fileText(`${first}/${name}`, contents)]);
  const mayBeFolder = contents.textOf(first) === undefined && posix.extname(first) === "";
  return [[mayBeFolder ? undefined : posix.basename(first), fileText(first, contents)]];
}

/** kubectl keeps quotes, and takes a name without a value from its environment. */
function entriesOfEnvFile(word: string, contents: Contents): Entry[] {
  const lines = contents.textOf(word)?.split(/\r?\n/);
  if (!lines) return [[undefined, ""]];
  const stated = lines.map((line) => line.trimStart()).filter((line) => line !== "" && !line.startsWith("#"));
  // A wrapped line of a long value would be shown as a key.
  const isWrapped = (key: string): boolean => looksGenerated(key) && /[a-z]/.test(key) && /[A-Z]/.test(key);
  return stated.map(split).map(([key, value]) => [isWrapped(key) ? undefined : key, value ?? markComputed(key)]);
}

function entriesOfFlags(command: Arguments, contents: Contents): Entry[] {
  const listed = (flag: string): string[] => flagsOf(command, flag).flatMap((text) => text.split(","));
  const literals = flagsOf(command, "from-literal").map(split);
  return [
    ...listed("from-file").flatMap((source) => entriesOfFile(source, contents)),
    ...listed("from-env-file").flatMap((word) => entriesOfEnvFile(word, contents)),
    ...literals.map(([key, value]): Entry => (value === undefined ? [undefined, ""] : [key, value])),
  ];
}

const CONFIG_MAP: Form = { kind: "ConfigMap", entries: entriesOfFlags };
const FORMS = new Map<string, Form>(
  Object.entries({
    configmap: CONFIG_MAP,
    cm: CONFIG_MAP,
    "secret generic": { kind: "Secret", entries: entriesOfFlags },
    "secret tls": {
      kind: "Secret",
      type: "kubernetes.io/tls",
      entries: (command, contents) => [
        ["tls.crt", fileText(flagOf(command, "cert") ?? "", contents)],
        ["tls.key", fileText(flagOf(command, "key") ?? "", contents)],
      ],
    },
    "secret docker-registry": {
      kind: "Secret",
      type: "kubernetes.io/dockerconfigjson",
      entries(command, contents) {
        const flags = command.flags.filter(([flag]) => flag.startsWith("docker-"));
        const login = [flags, pathsGivenTo(command).map((word) => fileText(word, contents))];
        return [[".dockerconfigjson", markComputed(JSON.stringify(login))]];
      },
    },
  } satisfies Record<string, Form>),
);

function formOf({ operands: [verb, ...words] }: Arguments): Form | undefined {
  return verb === "create" ? (FORMS.get(words.slice(0, 2).join(" ")) ?? FORMS.get(words[0] ?? "")) : undefined;
}

export const createsFromFlags = (command: Arguments): boolean => formOf(command) !== undefined;

export const createsNamespace = ({ operands }: Arguments): boolean =>
  /^create (namespace|ns) /.test(operands.join(" "));

/** The words that may name a file or a folder. */
export function pathsGivenTo(command: Arguments): string[] {
  const sources = flagsOf(command, "from-file", "from-env-file").flatMap((text) => text.split(","));
  return [...sources.map((source) => split(source)[1] ?? source), ...flagsOf(command, "cert", "key")];
}

const encoded = (text: string): string => (isKnown(text) ? Buffer.from(text).toString("base64") : standInFor(text));

/** Undefined where its keys are not known, and where it would be refused. */
export function objectCreatedBy(command: Arguments, contents: Contents): JsonMap | undefined {
  const form = formOf(command);
  const [name, ...others] = command.operands.slice(form?.kind === "Secret" ? 3 : 2);
  if (!form || !name || others.length > 0 || !command.flags.every(([flag]) => PLAIN_FLAG.test(flag))) return undefined;
  const entries = form.entries(command, contents);
  const data = new Map(entries.flatMap(([key = "", value]) => (KEY.test(key) ? [[key, value] as const] : [])));
  const type = form.type ?? flagOf(command, "type");
  const size = entries.reduce((sum, [, value]) => sum + value.length, 0);
  if (size > LARGEST_DATA || data.size < entries.length || !isKnown(type ?? "")) return undefined;

  const named = (word: string): string => withStandInsOfDefaults(withFallbacks(word));
  const namespace = flagOf(command, "namespace");
  const shown = (text: string): string =>
    contents.credentials.reduce((soFar, it) => soFar.replaceAll(it, standInFor(it)), withStandInsOfDefaults(text));
  const spelled = form.kind === "Secret" ? encoded : shown;
  return newMap({
    apiVersion: "v1",
    kind: form.kind,
    metadata: newMap({ name: named(name) }, namespace ? { namespace: named(namespace) } : {}),
    ...(type && { type }),
    data: newMap(Object.fromEntries([...data].map(([key, value]) => [key, spelled(value)]))),
  });
}
