// What a state may hold. helmfile decodes it strictly: one unknown key, or one of the wrong type, stops the whole state.

import type { Json, JsonMap } from "../../kube/json.ts";
import { isMap } from "../../kube/json.ts";
import { oncePer } from "../../kube/memo.ts";
import { hasStandIn } from "../../model/stand-in.ts";
import { nearestName } from "../../text/nearest.ts";
import { code } from "../../text/phrases.ts";

const NEWEST_KNOWN = "1.7";

const FITS = {
  text: (value: Json) => typeof value !== "object",
  "a boolean": (value: Json) => typeof value === "boolean" || /^(y|yes|on|n|no|off)$/i.test(String(value)),
  "a number": (value: Json) => typeof value === "number",
  "a list": (value: Json) => Array.isArray(value),
  "a mapping": isMap,
  anything: () => true,
};
type Type = keyof typeof FITS;

/** The keys of one kind of mapping, by type and separated by space. */
interface Shape {
  keys: Partial<Record<Type, string>>;
  /** The keys that version 1 dropped. */
  former?: string;
  /** What lies under a key: a mapping, a list of them, or a mapping of them by name. */
  one?: Record<string, Shape>;
  listed?: Record<string, Shape>;
  named?: Record<string, Shape>;
}

const HOOK: Shape = {
  keys: { text: "name command", "a list": "events args", "a boolean": "showlogs", "a mapping": "kubectlApply" },
};
const SET: Shape = { keys: { text: "name value file", "a list": "values" } };
const INHERIT: Shape = { keys: { text: "template", "a list": "except" } };
const DEPENDENCY: Shape = { keys: { text: "chart version alias" } };

const HELM_FLAGS = {
  text: "kubeContext keyring postRenderer cascade serverSide trackMode",
  "a boolean": `verify enableDNS skipSchemaValidation devel wait waitForJobs recreatePods force atomic rollbackOnFailure
    cleanupOnFail forceConflicts createNamespace skipDeps skipRefresh reuseValues disableAutoDetectedKubeVersionForDiff
    disableValidation disableOpenAPIValidation insecureSkipTLSVerify plainHttp deleteWait syncReleaseLabels takeOwnership`,
  "a number": "waitRetries timeout historyMax deleteTimeout helmStuckGrace",
  "a list": "postRendererArgs suppressOutputLineRegex",
};
const OF_TILLER = "tillerNamespace tillerless tillerlessTemplate tls tlsCACert tlsCert tlsKey";

const HELM_DEFAULTS: Shape = {
  keys: {
    ...HELM_FLAGS,
    "a boolean": `${HELM_FLAGS["a boolean"]} skipCRDs`,
    "a list": `${HELM_FLAGS["a list"]} args diffArgs syncArgs templateArgs`,
  },
  former: OF_TILLER,
};

const RELEASE: Shape = {
  keys: {
    text: `${HELM_FLAGS.text} name namespace chart chartPath directory version description updateStrategy condition
      missingFileHandler kubeVersion valuesPathPrefix verifyTemplate waitTemplate installedTemplate conditionTemplate
      forceNamespace`,
    "a boolean": `${HELM_FLAGS["a boolean"]} installed disableValidationOnInstall forceGoGetter suppressDiff trackLogs
      trackFailedLogs trackFailOnError`,
    "a number": `${HELM_FLAGS["a number"]} trackTimeout kubedogQPS kubedogBurst`,
    "a list": `${HELM_FLAGS["a list"]} needs hooks unitTests values secrets set setString valuesTemplate setTemplate env
      apiVersions dependencies jsonPatches strategicMergePatches transformers adopt trackKinds skipKinds trackResources`,
    "a mapping": "labels missingFileHandlerConfig",
    anything: "inherit",
  },
  former: OF_TILLER,
  listed: { hooks: HOOK, set: SET, setString: SET, setTemplate: SET, inherit: INHERIT, dependencies: DEPENDENCY },
};

const REPOSITORY: Shape = {
  keys: {
    text: "name url caFile certFile keyFile username password registryConfig managed keyring",
    // Older versions take these as text.
    anything: "oci verify passCredentials skipTLSVerify plainHttp",
  },
};
const ENVIRONMENT: Shape = {
  keys: {
    text: "kubeContext missingFileHandler mergeStrategy",
    "a list": "values secrets",
    "a mapping": "missingFileHandlerConfig",
  },
};
const NESTED: Shape = {
  keys: { text: "path", "a list": "selectors inherits values", "a boolean": "selectorsInherited" },
};

const STATE: Shape = {
  keys: {
    text: "helmBinary kustomizeBinary kubeContext namespace chart kubeVersion missingFileHandler lockFilePath",
    "a list": "values bases helmfiles repositories releases apiVersions hooks",
    "a mapping": "environments helmDefaults commonLabels templates missingFileHandlerConfig llm",
    anything: "defaultInherit filepath renderedvalues",
  },
  former: "context charts",
  one: { helmDefaults: HELM_DEFAULTS },
  listed: { releases: RELEASE, repositories: REPOSITORY, helmfiles: NESTED, hooks: HOOK },
  named: { environments: ENVIRONMENT, templates: RELEASE },
};

export interface WrongKey {
  key: string;
  cause: string;
  isOfVersion1?: boolean;
}

const words = (text = ""): string[] => text.split(/\s+/);

const typesIn = oncePer((shape: Shape): Map<string, Type> => {
  const types = Object.keys(FITS) as Type[];
  return new Map(types.flatMap((type) => words(shape.keys[type]).map((key): [string, Type] => [key, type])));
});

function unknownKey(key: string, place: string, shape: Shape): WrongKey {
  if (words(shape.former).includes(key)) return { key, cause: `it no longer has ${code(place)}`, isOfVersion1: true };
  // Text that was meant as a value can end up as a key.
  const name = /^[a-z][\w.-]{0,60}$/i.test(key) ? `the key ${code(place)}` : "one of its keys";
  const near = nearestName(key, typesIn(shape).keys());
  const hint = near ? ` (${code(near)} is near)` : "";
  return { key, cause: `no version up to ${NEWEST_KNOWN} knows ${name}${hint}` };
}

function childrenOf(shape: Shape, key: string, value: Json): [Shape | undefined, Json[]] {
  if (Array.isArray(value)) return [shape.listed?.[key], value];
  if (shape.named?.[key] && isMap(value)) return [shape.named[key], Object.values(value)];
  return [shape.one?.[key], [value]];
}

export function* wrongKeys(node: JsonMap, shape = STATE, within = ""): Generator<WrongKey> {
  for (const [key, value] of Object.entries(node)) {
    const isUnknowable = hasStandIn(key) || (typeof value === "string" && hasStandIn(value));
    if (isUnknowable) continue;
    const place = `${within}${key}`;
    const type = typesIn(shape).get(key);
    if (!type) yield unknownKey(key, place, shape);
    if (!type || value === null) continue;
    if (!FITS[type](value)) yield { key, cause: `${code(place)} must be ${type}` };
    const [inner, children] = childrenOf(shape, key, value);
    if (!inner) continue;
    for (const child of children.filter(isMap)) yield* wrongKeys(child, inner, `${place}.`);
  }
}
