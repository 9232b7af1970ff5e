// helmfile's own template functions, for Helm's engine. None of them reads the environment or runs anything.

import type { JsonMap } from "../../kube/json.ts";
import { isEmpty, mapAt } from "../../kube/json.ts";
import { QUOTED } from "../../render/go-actions.ts";
import { goActionsIn, goLiteral } from "../../render/go-templates/calls.ts";
import type { GoFunctions } from "../../render/go-templates/evaluator.ts";
import { code } from "../../text/phrases.ts";

/** A template that needs a file fails with this and the request, and is run again with the answer. */
export const FILE_REQUEST = /DRIFT-ASKS:(\w+):([\w+/=]*):/;

const STAND_IN_OF = (name: string): string => `{{ $value = printf "supplied0%sx" (${name} | sha256sum | trunc 5) }}`;
const UNKNOWN = STAND_IN_OF("toJson $args");

const GET = `{{ $found := true }}{{ $value = last $args }}
  {{ range $key := splitList "." (first $args) | compact }}
    {{ if and $found (kindIs "map" $value) (hasKey $value $key) }}{{ $value = index $value $key }}{{ else }}{{ $found = false }}{{ end }}
  {{ end }}`;

const FIXED: GoFunctions = {
  requiredEnv: STAND_IN_OF("first $args"),
  exec: UNKNOWN,
  envExec: UNKNOWN,
  expandenv: UNKNOWN,
  fetchSecretValue: UNKNOWN,
  expandSecretRefs: "{{ $value = first $args }}",
  get: `${GET}{{ if not $found }}{{ if eq (len $args) 3 }}{{ $value = index $args 1 }}{{ else }}{{ fail "no such key" }}{{ end }}{{ end }}`,
  getOrNil: `${GET}{{ if not $found }}{{ $value = first list }}{{ end }}`,
  sprigGet: "{{ $value = get (first $args) (last $args) }}",
  setValueAtPath: `{{ $value = last $args }}{{ $node := $value }}{{ $keys := splitList "." (first $args) }}
    {{ range $key := initial $keys }}{{ $node = index $node $key }}{{ end }}{{ $_ := set $node (last $keys) (index $args 1) }}`,
  toYaml: `{{ $value = printf "%s\\n" (toYaml (first $args)) }}`,
};

/** `now` stays a time, so that its methods work. This year tells it from a date that a template states. */
const CLOCK_YEAR = "2222";

function formattingTime(name: string, arity: number, timeAt: number): [string, string] {
  const args = Array.from({ length: arity }, (_, index) => `(index $args ${index})`).join(" ");
  const isClock = `eq (dateInZone "2006" (index $args ${timeAt}) "UTC") "${CLOCK_YEAR}"`;
  return [name, `{{ if ${isClock} }}${UNKNOWN}{{ else }}{{ $value = ${name} ${args} }}{{ end }}`];
}

const RANDOM_TEXTS =
  "randAlpha randAlphaNum randAscii randNumeric randBytes uuidv4 shuffle ago htpasswd bcrypt encryptAES genPrivateKey";
const CERTIFICATES = ["genCA", "genSelfSignedCert", "genSignedCert"].flatMap((name) => [name, `${name}WithKey`]);

/** Sprig's functions whose result differs with each deploy. They give a stand-in, so that base and head agree. */
const UNSTABLE: GoFunctions = Object.fromEntries([
  ["now", `{{ $value = toDate "2006-01-02Z07:00" "${CLOCK_YEAR}-07-01Z" }}`],
  formattingTime("date", 2, 1),
  formattingTime("dateInZone", 3, 1),
  formattingTime("htmlDate", 1, 0),
  formattingTime("unixEpoch", 1, 0),
  ["randInt", "{{ $value = first $args }}"],
  // It is steady, but its master password is supplied, and each call takes long by design.
  ["derivePassword", UNKNOWN],
  ...RANDOM_TEXTS.split(" ").map((name) => [name, UNKNOWN]),
  ...CERTIFICATES.map((name) => [name, `${UNKNOWN}{{ $value = dict "Cert" $value "Key" $value }}`]),
]);

export const FILE_FUNCTIONS = ["readFile", "readDir", "isFile", "isDir"];

function functionsWith(answers: JsonMap, hasVariables: boolean): GoFunctions {
  const answering = (name: string): string => {
    const known = goLiteral(mapAt(answers, name));
    return `{{ $known := ${known} }}{{ if not (hasKey $known (first $args)) }}
      {{ fail (printf "DRIFT-ASKS:${name}:%s:" (first $args | b64enc)) }}{{ end }}{{ $value = index $known (first $args) }}`;
  };
  const files = Object.fromEntries(FILE_FUNCTIONS.map((name) => [name, answering(name)]));
  return { ...FIXED, ...UNSTABLE, ...files, env: hasVariables ? STAND_IN_OF("first $args") : "" };
}

const WITHOUT_FILES = { withVariables: functionsWith({}, true), withDefaults: functionsWith({}, false) };

/** `answers` has the result of each call to a file function, by its name and argument. */
export function helmfileFunctions(answers: JsonMap, hasVariables: boolean): GoFunctions {
  if (!isEmpty(answers)) return functionsWith(answers, hasVariables);
  return hasVariables ? WITHOUT_FILES.withVariables : WITHOUT_FILES.withDefaults;
}

const OUTSIDE = /\b(exec|envExec|fetchSecretValue)\s/;
const ENVIRONMENT_CALL = /\b(env|requiredEnv|expandenv)\s+["$(.`]|\|\s*(env|requiredEnv)\b/;

/** With a stand-in for the variable, a change to one of these shows in no render. */
export function environmentDefaults(template: string): string[] {
  return goActionsIn(template).filter(
    (action) => ENVIRONMENT_CALL.test(action) && /\b(default|coalesce|or)\b/.test(action),
  );
}

/** What of a template stays unknown, beyond values that the deploy supplies. */
export function whatIsUnknown(template: string): string | undefined {
  const actions = goActionsIn(template);
  const call = actions.map((action) => OUTSIDE.exec(action.replace(new RegExp(QUOTED, "g"), '""'))?.[1]).find(Boolean);
  if (call) return `calls ${code(call)}, which is not run`;
  const variables = actions.flatMap((action) =>
    ENVIRONMENT_CALL.test(action) ? (/^(\$\w+)\s*:?=/.exec(action)?.[1] ?? []) : [],
  );
  const hangsOnIt = (action: string): boolean =>
    ENVIRONMENT_CALL.test(action) || variables.some((name) => action.split(/[\s().]+/).includes(name));
  const isCondition = (action: string): boolean => /^(else\s+)?(if|range)\b|\bternary\b/.test(action);
  return actions.filter(isCondition).some(hangsOnIt) ? "has a condition on an environment variable" : undefined;
}
