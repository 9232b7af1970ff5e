// Seeded helmfile states that cross its ways of layering values with its ways of writing a release.
import fc from "fast-check";

const some = (...choices) => fc.constantFrom(...choices);
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const flow = (fields) =>
  `{${Object.entries(fields)
    .flatMap(([key, value]) => (value === undefined ? [] : `${key}: ${value}`))
    .join(", ")} }`;
const listOf = (item, maxLength = 3) =>
  fc.array(item, { minLength: 1, maxLength }).map((items) => `[${items.join(", ")}]`);
const mapOf = (fields) => fc.record(fields).map(flow);

const scalar = some("no", "yes", "off", "true", "false", "0", "7", "1.10", "010", "''", "text", "null", "'3'");
const values = mapOf({
  a: maybe(scalar),
  b: maybe(scalar),
  list: maybe(some("[1, 2, 3]", "[]", "[null, x]", "[z]")),
  deep: maybe(mapOf({ c: maybe(scalar), d: maybe(scalar) })),
});
const stateValues = listOf(fc.oneof(values, some("envs/1.yaml", "envs/2.yaml", "envs/3.yaml.gotmpl", "'envs/*.yaml'")));

const environments = mapOf({
  prod: fc.oneof(
    mapOf({ values: stateValues, mergeStrategy: maybe(some("fallback", "override")) }),
    mapOf({
      values: fc.tuple(some("absent.yaml", "/absent/host.yaml"), values).map((items) => `[${items.join(", ")}]`),
      missingFileHandler: some("Warn", "Debug"),
    }),
  ),
}).map((text) => `environments: ${text}`);
const defaults = stateValues.map((text) => `values: ${text}`);

const assignments = listOf(
  mapOf({ name: some("a", "s", "deep.c"), value: some("no", "1.10", "010", "'x,y'", "''", "5") }),
  2,
);
const releaseFields = {
  namespace: maybe(some("shop", "'{{ .Release.Name }}-space'")),
  labels: maybe(some("{tier: front}", "{tier: back}")),
  values: maybe(listOf(fc.oneof(values, some("echo.yaml.gotmpl", "envs/1.yaml", "{raw: '{{ .Values.a }}'}")))),
  valuesTemplate: maybe(some("[{a: '{{ .Release.Name }}'}]", "[{in: '{{ .Environment.Name }}'}]")),
  set: maybe(assignments),
  setString: maybe(assignments),
};
const release = fc.record({
  ...releaseFields,
  inherit: maybe(some("[{template: one}]", "[{template: two}, {template: one, except: [values, set]}]")),
  installed: some(undefined, undefined, undefined, "true", "no", "false"),
  condition: some(undefined, undefined, undefined, "extra.enabled"),
});
const templates = mapOf({
  one: mapOf(releaseFields),
  two: mapOf({ ...releaseFields, inherit: some("[{template: one}]") }),
});

const state = fc.record({
  isTemplate: fc.boolean(),
  parts: fc.array(fc.oneof(environments, defaults, some("bases: [base-1.yaml, base-2.yaml.gotmpl]")), { maxLength: 3 }),
  extra: some("true", "true", "false", "yes"),
  settings: fc.subarray(["namespace: forced", "commonLabels: {tier: back}", "defaultInherit: one"]),
  bases: maybe(some("bases: [base-1.yaml]")),
  templates,
  releases: fc.array(release, { minLength: 1, maxLength: 2 }),
});

function fileOf(name, { isTemplate, parts, extra, settings, bases, templates, releases }, ahead = []) {
  const entries = releases.map(
    (fields, index) => `- ${flow({ name: `${name}-${index}`, chart: "./echo", ...fields })}`,
  );
  const last = [bases, ...settings, `templates: ${templates}`, ...ahead, "releases:", ...entries]
    .filter(Boolean)
    .join("\n");
  const text = [`values: [{extra: {enabled: ${extra} } }]`, ...parts, last].join("\n---\n");
  if (!isTemplate) return { path: `${name}.yaml`, text };
  const escaped = text.replace(/\{\{.*?\}\}/g, "{{`$&`}}");
  const seeing = `- {name: ${name}-sees, namespace: shop, chart: ./echo, values: [{seen: {{ toJson .Values }} }]}`;
  return { path: `${name}.yaml.gotmpl`, text: `${escaped}\n${seeing}` };
}

const SEES = "{{ .Values | get `a` `unset` | toJson }}";

const repository = fc
  .record({
    root: state,
    declaration: environments,
    child: maybe(state),
    entry: fc.record({
      values: maybe(stateValues),
      selectors: maybe(some("[tier=front]", "['tier!=back', name=child-0]")),
    }),
    files: fc.tuple(values, values),
    bases: fc.tuple(environments, defaults, environments),
  })
  .map(({ root, declaration, child, entry, files, bases }) => {
    const nested = child && fileOf("child", child);
    const ahead = nested ? [`helmfiles: [${flow({ path: nested.path, ...entry })}]`] : [];
    const top = fileOf("helmfile", { ...root, parts: [declaration, ...root.parts] }, ahead);
    return {
      [top.path]: top.text,
      ...(nested && { [nested.path]: nested.text }),
      "base-1.yaml": `${bases[0]}\n${bases[1]}`,
      "base-2.yaml.gotmpl": `${bases[2]}\nvalues: [{baseSaw: ${SEES} }]`,
      "envs/1.yaml": files[0],
      "envs/2.yaml": `${files[1]}\n---\nsecond: document`,
      "envs/3.yaml.gotmpl": `fileSaw: ${SEES}\nb: {{ .Environment.Name }}`,
      "echo.yaml.gotmpl": [
        "state: {{ toJson .Values }}",
        "ofEnvironment: {{ toJson .Environment.Values }}",
        "labels: {{ toJson .Release.Labels }}",
        "space: '{{ .Release.Namespace }} {{ .Namespace }}'",
      ].join("\n"),
    };
  });

/** Each is the files of one repository, which has the environment `prod` and wants a chart at `echo`. */
export const helmfileCases = (seed, numRuns) => fc.sample(repository, { seed, numRuns, unbiased: true });
