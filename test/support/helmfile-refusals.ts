const WEB = "name: web, chart: ./echo";
const release = (fields, before = "") => ({ "helmfile.yaml": `${before}releases:\n- {${WEB}, ${fields}}\n` });
const after = (part, more = {}) => ({ ...release("", `${part}\n---\n`), ...more });
const reading = (template) => ({ ...release("values: [a.yaml.gotmpl]"), "a.yaml.gotmpl": template });

/** What is wrong, the files, words of the refusal, and whether that is certain. Each wants a chart at `echo`. */
export const REFUSED_STATES = [
  ["a mistyped key", release("valeus: []"), "the key `releases.valeus` (`values` is near)", true],
  ["an unknown key of the state", after("x-common: &a {b: c}"), "the key `x-common`", true],
  [
    "an unknown key of an environment",
    after("environments: {default: {replicas: 1}}"),
    "`environments.replicas`",
    true,
  ],
  ["a duration for a number", release("timeout: 10m"), "`releases.timeout` must be a number", true],
  ["a boolean in quotes", release("wait: 'true'"), "`releases.wait` must be a boolean", true],
  ["a mapping for a list", release("values: {a: b}"), "`releases.values` must be a list", true],
  ["a repeated key", release("namespace: a, namespace: b"), "duplicated mapping key", true],
  ["broken YAML", release("values: [a"), "not valid YAML", true],
  ["a release without a chart", { "helmfile.yaml": "releases: [{name: web}]" }, "has no `chart`", true],
  ["a release twice", { "helmfile.yaml": `releases: [{${WEB}}, {${WEB}}]` }, "`web` twice", true],
  ["a missing template", release("inherit: [{template: usual}]"), "the template `usual` is missing", true],
  ["a wrong `except`", release("inherit: [{template: a, except: [chart]}]", "templates: {a: {}}\n"), "`except`", true],
  ["a condition of another form", release("condition: web.on"), "must end in `.enabled`", true],
  ["a missing file of an environment", after("environments: {default: {values: [a.yaml]}}"), "`a.yaml` does not", true],
  ["a missing base", after("bases: [a.yaml]"), "`a.yaml` does not exist", true],
  ["a missing nested state", after("helmfiles: [a.yaml]"), "`a.yaml` does not exist", true],
  ["a base of a base", after("bases: [a.yaml]", { "a.yaml": "bases: [b.yaml]", "b.yaml": "values: []" }), "own", true],
  ["a wrong merge strategy", after("environments: {default: {mergeStrategy: first}}"), "`mergeStrategy`", true],
  ["a glob with two values files", { ...release("values: ['*.yml']"), "a.yml": "", "b.yml": "" }, "matches", true],
  ["a malformed template", reading("a: {{ if }}"), "malformed", true],
  ["a missing key before `default`", reading("a: {{ .Values.a | default 1 }}"), "`.Values.a`, which is not set", false],
  ["a missing key in a condition", reading("{{ if .Values.a }}a: 1{{ end }}"), "`.Values.a`, which is not set", false],
  ["a condition on missing values", release("condition: web.enabled"), "values that are not set", false],
  ["a need that is not there", release("needs: [shop/store]"), "needs `shop/store`", false],
  ["a template in a plain state", release("wait: {{ true }} "), "ends in `.gotmpl`", false],
  ["environments beside releases", release("", "environments: {default: {}}\n"), "need a `---`", false],
  [
    "environments after releases",
    { "helmfile.yaml": `releases: [{${WEB}}]\n---\nenvironments: {default: {}}` },
    "before",
    false,
  ],
  ["a key of Tiller's", release("tillerless: true"), "no longer has", false],
];
