// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the shell has the same syntax
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { withFillings } from "../../src/model/fillings.ts";
import { filledIn, filtersOf } from "../../src/releases/scripts/filters.ts";
import { newWorld } from "../../src/releases/scripts/world.ts";
import { reviewOf } from "../support/catalog.ts";
import { check } from "../support/check.ts";

const TEMPLATE = "k8s/web.tmpl";
const template = ({ app = "web", replicas = "2", image = "web:1", more = "" }) => ({
  [TEMPLATE]: `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: ${replicas}
  selector: {matchLabels: {app: ${app}}}
  template:
    metadata: {labels: {app: ${app}}}
    spec:
      containers:
        - name: app
          image: ${image}
${more}`,
});
const applying = (...lines) => ({ "deploy.sh": `${lines.join("\n")} | kubectl apply -n shop -f -` });
const newSelector = (lines, fields) =>
  reviewOf({ ...applying(...lines), ...template(fields) }, template({ ...fields, app: "other" }));

test.each([
  [[`envsubst < ${TEMPLATE}`], { image: "web:${TAG}" }],
  [[`envsubst < ${TEMPLATE}`], { replicas: "$COUNT", more: "          ports: [{containerPort: $PORT}]" }],
  [["export COUNT=3", `cat ${TEMPLATE} | envsubst`], { image: "$IMAGE", replicas: "$COUNT" }],
  [[`COUNT=3 envsubst '$COUNT' < ${TEMPLATE}`], { replicas: "$COUNT", more: "          args: [$HOME]" }],
  [[`sed "s|ghcr.io/web:SHA|ghcr.io/web:$SHA|" ${TEMPLATE}`], { image: "ghcr.io/web:SHA" }],
  [[`sed "s/__TAG__/$SHA/g" ./${TEMPLATE}`], { image: "web:__TAG__" }],
  [[`cat ${TEMPLATE} | sed "s|{{N}}|4|" | sed -e "s#TAG#$SHA#"`], { image: "web:TAG", replicas: "{{N}}" }],
  [
    [`envsubst < ${TEMPLATE}`],
    { more: "---\napiVersion: v1\nkind: Secret\nmetadata: {name: a}\ndata:\n  value: $KEY" },
  ],
])("%j is predicted", async (lines, fields) => {
  const report = await newSelector(lines, fields);
  expect(report).toMatchObject({ introduced: ["error upgrade-fails web"], unread: [] });
  expect(report.findings).toHaveLength(1);
});

test.each([
  ["unknown lines", [`envsubst < ${TEMPLATE}`], { more: "          $MORE" }],
  ["an unknown key", [`envsubst < ${TEMPLATE}`], { more: "          $KEY: a" }],
  ["a dot that meets another character", [`sed "s/web.1/$IMAGE/" ${TEMPLATE}`], {}],
  ["a pattern", [`sed "s/image: .*/image: $IMAGE/" ${TEMPLATE}`], {}],
  ["the matched text", [`sed "s/web:1/mirror\\/&/" ${TEMPLATE}`], {}],
  ["another command of sed", [`sed /replicas/d ${TEMPLATE}`], {}],
  ["another filter between", [`cat ${TEMPLATE} | grep -v replicas | envsubst`], {}],
  ["a text that doubles", [`sed "${"s/e/ee/g;".repeat(40)}" ${TEMPLATE}`], {}],
  [
    "one template for two applications",
    [`APP=a envsubst < ${TEMPLATE} | kubectl apply -n shop -f -`, `APP=b envsubst < ${TEMPLATE}`],
    { image: "$APP" },
  ],
])("%s leaves the template unread", async (_, lines, fields) => {
  expect(await newSelector(lines, fields)).toMatchObject({ reviewed: [], unreadPaths: [TEMPLATE] });
});

test("a template that gains unknown lines is unread, and its release is not dropped", async () => {
  const report = await reviewOf(
    { ...applying(`envsubst < ${TEMPLATE}`), ...template({}) },
    template({ more: "          $MORE" }),
  );
  expect(report).toMatchObject({ conclusion: "neutral", introduced: [], unreadPaths: [TEMPLATE] });
});

test.each([
  ["{name: web}", false],
  ["{name: $APP}", true],
  ["{name: web, namespace: $SPACE}", true],
])("with the metadata %s, success is ruled out: %s", async (metadata, isRuledOut) => {
  const at = (image) => ({ [TEMPLATE]: template({ image })[TEMPLATE].replace("{name: web}", metadata) });
  const report = await reviewOf(
    { "deploy.sh": `envsubst < ${TEMPLATE} | kubectl apply -f -`, ...at("web:1") },
    at("web:2"),
  );
  expect(report).toMatchObject({ introduced: [], unread: [] });
  expect(report.notChecked.some(({ rulesOutSuccess }) => rulesOutSuccess)).toBe(isRuledOut);
});

test.each([
  ["__DB_PASSWORD__", (value) => `sed s/__DB_PASSWORD__/${value}/ ${TEMPLATE}`],
  ["$API_TOKEN", (value) => `API_TOKEN=${value} envsubst < ${TEMPLATE}`],
])("what a script puts in for %s is not shown", async (placeholder, fill) => {
  const files = template({ more: `          args: [admin, "${placeholder}"]` });
  const report = await check({ ...files, ...applying(fill("oldcanary")) }, applying(fill("newcanary")));
  expect([report.conclusion, report.releases.length]).toEqual(["neutral", 1]);
  expect(report.stdout).not.toContain("canary");
  expect(report.stdout).toContain("another value there");
});

test("a port that becomes unknown is not said to go", async () => {
  const withPort = (port) =>
    template({ more: `          ports: [{containerPort: 1}, {name: web, containerPort: ${port}}]` });
  const report = await reviewOf({ ...applying(`envsubst < ${TEMPLATE}`), ...withPort(80) }, withPort("$PORT"));
  expect(report.findings).toEqual([]);
  expect(report.unchecked).toContain("another value there");
});

test("a namespace that is filled in is the one of `--namespace`", async () => {
  const head = { [TEMPLATE]: template({})[TEMPLATE].replace("{name: web}", "{name: web, namespace: $SPACE}") };
  const report = await reviewOf({ ...applying(`envsubst < ${TEMPLATE}`), ...template({}) }, head);
  expect(report).toMatchObject({ reviewed: ["shop/shop"], findings: [], diff: [] });
});

test.each([
  ["migrate-$SHA", []],
  ["migrate", ["error upgrade-fails migrate"]],
])("a new image in the Job %s gives %j", async (name, introduced) => {
  const job = (image) => ({
    [TEMPLATE]: stringify({
      apiVersion: "batch/v1",
      kind: "Job",
      metadata: { name },
      spec: { template: { spec: { restartPolicy: "Never", containers: [{ name: "app", image }] } } },
    }),
  });
  const report = await reviewOf({ ...applying(`envsubst < ${TEMPLATE}`), ...job("a:1") }, job("a:2"));
  expect(report).toMatchObject({ reviewed: ["shop/shop"], introduced });
});

test("a file that one command applies and another fills in freely is unread", async () => {
  const lines = [`kubectl apply -n stage -f ${TEMPLATE}`, `sed "s/web:1/web/;s/replicas/$KEY/" ${TEMPLATE}`];
  expect(await newSelector(lines, {})).toMatchObject({ reviewed: ["stage/stage"], unreadPaths: [TEMPLATE] });
});

test("a backup beside the manifests is no edit of them, and a file that may be one of them is", async () => {
  const after = (target) => newSelector([`kubectl get all -o yaml > "${target}"`, `cat ${TEMPLATE}`], {});
  expect((await after("backup-$(date +%s)/all.yaml")).unreadPaths).toEqual([]);
  expect((await after("k8s/w$NAME")).unreadPaths).toEqual([TEMPLATE]);
});

test("a file that a script adds to the applied folder is an edit, whatever its name", async () => {
  const manifest = (app) => ({ "k8s/web.yaml": template({ app })[TEMPLATE] });
  const script = { "deploy.sh": './generate > "k8s/job-$NAME.yaml"\nkubectl apply -n shop -f k8s' };
  expect((await reviewOf({ ...script, ...manifest("web") }, manifest("other"))).unreadPaths).toEqual(["k8s/web.yaml"]);
});

describe("objects that are saved in a file, and applied from there", () => {
  const SAVE = `envsubst < ${TEMPLATE} > out.yaml`;
  const APPLY = "kubectl apply -n shop -f out.yaml";
  const reviewWith = (lines) => {
    const image = "web:$TAG";
    return reviewOf({ "deploy.sh": lines.join("\n"), ...template({ image }) }, template({ image, app: "other" }));
  };

  test.each([
    [[SAVE, APPLY]],
    [[`cat ${TEMPLATE} | envsubst > ./out.yaml`, "cat out.yaml", APPLY]],
    [[`envsubst < ${TEMPLATE} > "$TMP/all.yaml"`, 'kubectl apply -n shop -f "$TMP/all.yaml"']],
  ])("%j is predicted", async (lines) => {
    expect(await reviewWith(lines)).toMatchObject({ introduced: ["error upgrade-fails web"], unread: [] });
  });

  test.each([
    ["another program is given the file", [SAVE, "./mend out.yaml", APPLY]],
    ["an edit may reach it", [SAVE, "sed -i /replicas/d out*", APPLY]],
    ["it is added to", [SAVE, "./more >> out.yaml", APPLY]],
    ["it is written anew", [SAVE, "./other > out.yaml", APPLY]],
    ["it takes only the errors", [SAVE.replace("> out", "2> out"), APPLY]],
    ["it is another folder's", [SAVE, "cd k8s", APPLY]],
  ])("the template is unread where %s", async (_, lines) => {
    expect(await reviewWith(lines)).toMatchObject({ reviewed: [], unreadPaths: [TEMPLATE] });
  });

  test("each turn of a loop applies its own build", async () => {
    const overlay = (stage) => [
      `envs/${stage}/kustomization.yaml`,
      `namespace: ${stage}\nresources: [../../${TEMPLATE}]`,
    ];
    const loop = "for e in dev prod; do\nkustomize build envs/$e > out.yaml\nkubectl apply -f out.yaml\ndone";
    const files = { "deploy.sh": loop, ...template({}), ...Object.fromEntries(["dev", "prod"].map(overlay)) };
    const { releases, unread } = await reviewOf(files, template({ image: "web:2" }));
    expect([releases.map(({ environment, guessed }) => `${environment} ${guessed}`), unread]).toEqual([
      ["dev false", "prod false"],
      [],
    ]);
  });
});

test("a value that the script commits is reviewed when it changes", async () => {
  const withCount = (count) => applying(`export COUNT=${count}`, `envsubst < ${TEMPLATE}`);
  const report = await reviewOf({ ...withCount(2), ...template({ replicas: "$COUNT" }) }, withCount(5));
  expect([report.diff.slice(1), report.unread]).toEqual([["- spec.replicas: 2", "+ spec.replicas: 5"], []]);
});

test("a password that the script fills into a Secret is not shown", async () => {
  const more = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {word: WORD}";
  const withWord = (word) => applying(`sed s/WORD/${word}/ ${TEMPLATE}`);
  const { fingerprints: _, ...report } = await reviewOf(
    { ...withWord("canary1"), ...template({ more }) },
    withWord("canary2"),
  );
  expect(report.reviewed).toHaveLength(1);
  expect(JSON.stringify(report)).not.toContain("canary");
});

test.each([
  [["s/TAG/1/"]],
  [["s/TAG/1/g"]],
  [["s|${TAG}|a/b|g"]],
  [["s/\\$TAG/$1/"]],
  [["-e", "s#{{ TAG }}#x#", "-e", "s/x/y/g"]],
  [["s|a.b a/b|c|"]],
  [["s/a\\.b//; s/a\\/b/<c>/g"]],
])("sed %j gives what the real one gives", async (args) => {
  const input = "TAG TAG\r\n$TAG ${TAG} {{ TAG }}\naxb a.b a/b TAG\n";
  const fillings = filledIn(filtersOf(["sed", ...args], newWorld()).filters, input, newWorld()).fillings;
  expect(withFillings(input, fillings)).toBe((await execa("sed", args, { input, stripFinalNewline: false })).stdout);
});

test("what a process substitution prints is applied", async () => {
  const script = { "deploy.sh": `kubectl apply -n shop -f <(envsubst < ${TEMPLATE})` };
  const report = await reviewOf({ ...script, ...template({}) }, template({ app: "other" }));
  expect(report).toMatchObject({ introduced: ["error upgrade-fails web"], unread: [] });
});

describe("what is filled into a kustomization's build", () => {
  const overlay = (more = "") => ({ "k8s/kustomization.yaml": `namespace: shop\nresources: [web.tmpl]\n${more}` });
  const reviewWith = (filter, fields, more) =>
    reviewOf(
      { ...applying(`kustomize build k8s | ${filter}`), ...overlay(more), ...template(fields) },
      template({ ...fields, app: "other" }),
    );

  test.each([
    ["envsubst", { image: "web:$TAG" }],
    ["COUNT=3 envsubst", { replicas: '"$COUNT"' }],
    ['sed "s/NEW/$SHA/"', {}, "images:\n  - name: web\n    newTag: NEW"],
  ])("by %s is predicted", async (filter, fields, more) => {
    const report = await reviewWith(filter, fields, more);
    expect(report).toMatchObject({ introduced: ["error upgrade-fails web"], unread: [] });
    expect(report.findings).toHaveLength(1);
  });

  test.each([
    ["an unknown key", { more: "          $KEY: a" }],
    ["a part that is not at hand", {}, "components: [https://example.com/acme/parts//one?ref=v1]"],
  ])("is unread with %s", async (_, fields, more) => {
    expect(await reviewWith("envsubst", fields, more)).toMatchObject({ reviewed: [], unreadPaths: [TEMPLATE] });
  });

  test("is not green where a patch takes an unknown to a name", async () => {
    const patch = [{ op: "replace", path: "/metadata/name", value: "$NAME" }];
    const patches = stringify({ patches: [{ target: { kind: "Deployment" }, patch: stringify(patch) }] });
    const report = await reviewOf(
      { ...applying("kustomize build k8s | envsubst"), ...overlay(), ...template({}) },
      overlay(patches),
    );
    expect(report).toMatchObject({ conclusion: "neutral", introduced: [] });
    expect(report.unchecked).toContain("only the deploy knows their names");
  });

  test("is reviewed when the script changes it", async () => {
    const withCount = (count) => applying(`export COUNT=${count}`, "kubectl kustomize k8s | envsubst");
    const report = await reviewOf({ ...withCount(2), ...overlay(), ...template({ replicas: "$COUNT" }) }, withCount(5));
    expect([report.diff.slice(1), report.unread]).toEqual([["- spec.replicas: 2", "+ spec.replicas: 5"], []]);
  });

  test("fails the deploy where it breaks the YAML", async () => {
    const withTag = (tag) => applying(`kustomize build k8s | sed "s/TAG/${tag}/"`);
    const report = await reviewOf(
      { ...withTag("1"), ...overlay(), ...template({ image: "web:TAG" }) },
      withTag("1: a"),
    );
    expect(report.introduced).toEqual(["error definition-refused"]);
  });
});

describe("what `sed -i` puts into the files", () => {
  const FILE = "k8s/web.yaml";
  const COUNT = `sed -i s/COUNT/3/ ${FILE}`;
  const APPLY = "kubectl apply -n shop -f k8s";
  const manifest = (app) => ({ [FILE]: template({ app, image: "IMAGE", replicas: "COUNT" })[TEMPLATE] });
  const reviewWith = (lines, path = "deploy.sh") =>
    reviewOf({ [path]: lines.join("\n"), ...manifest("web") }, manifest("other"));

  test.each([
    [[COUNT, `sed -i "s|IMAGE|web:$SHA|g" ${FILE}`, APPLY]],
    [['sed -i.bak -e s/COUNT/3/ -e "s/IMAGE/$IMAGE/" k8s/*.yaml', APPLY]],
    [[`for f in k8s/*; do sed -i '' "s/COUNT/$N/;s/IMAGE/web/" $f; done`, APPLY]],
    [[COUNT, `sed s/IMAGE/web/ ${FILE} | kubectl apply -n shop -f -`]],
    [['sed -i "s/COUNT/3/;s/IMAGE/web/" web.yaml', "kubectl apply -f ."], "k8s/up.sh"],
  ])("is predicted: %j", async (lines, path) => {
    const report = await reviewWith(lines, path);
    expect(report).toMatchObject({ introduced: ["error upgrade-fails web"], unread: [] });
    expect(report.findings).toHaveLength(1);
    expect(report.notChecked.filter(({ rulesOutSuccess }) => rulesOutSuccess)).toEqual([]);
  });

  test.each([
    ["on one branch", [`if [ -n "$(cat /on)" -a "$A" ]; then ${COUNT}; fi`]],
    ["in another shell", [`sh -c '${COUNT}'`]],
    ["ahead of a restore", [COUNT, "git checkout k8s"]],
    ["beside another edit", [COUNT, `yq -i .a=1 ${FILE}`]],
    ["of a key", [`sed -i "s/replicas/$KEY/" ${FILE}`]],
    ["of files that only the run knows", ["sed -i s/COUNT/3/ k8s/$NAME.yaml"]],
  ])("is unread %s", async (_, lines) => {
    expect((await reviewWith([...lines, APPLY])).unreadPaths).toEqual([FILE]);
  });

  test.each([
    ["inputs.scale", [FILE]],
    [undefined, []],
  ])("in a step with the condition %s leaves %j unread", async (condition, unread) => {
    const steps = [{ run: COUNT, if: condition }, { run: APPLY }];
    const report = await reviewWith([stringify({ jobs: { up: { steps } } })], ".github/workflows/up.yml");
    expect(report.unreadPaths).toEqual(unread);
  });

  test("is put in once by a script in the root", async () => {
    const at = (app) => ({ "web.yaml": template({ app })[TEMPLATE] });
    const files = { "up.sh": "sed -i s/other/other-one/ web.yaml; kubectl apply -f .", ...at("other-one") };
    expect((await reviewOf(files, at("other"))).diff.join()).not.toContain("one-one-one");
  });

  test("is reviewed when the script changes it, and only in the files that it names", async () => {
    const withCount = (count) => ({ "deploy.sh": `sed -i "s/COUNT/${count}/;s/IMAGE/web/" k8s/w*.yaml\n${APPLY}` });
    const other = { "k8s/mode.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: mode}, data: {a: COUNT}}" };
    const { diff } = await reviewOf({ ...withCount(2), ...manifest("web"), ...other }, withCount(5));
    expect(diff.join()).toContain("5");
    expect(diff.join()).not.toContain("ConfigMap");
  });
});
