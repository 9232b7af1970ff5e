// The objects that a script states itself: in a here-document, or by the flags of `kubectl create`.
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the shell has the same syntax
import { describe, expect, test } from "vitest";
import { isIncomplete } from "../../src/report/report.ts";
import { catalogOf, reviewOf, shopRepository } from "../support/catalog.ts";
import { script, WORKFLOW } from "../support/changes.ts";
import { application, documents } from "../support/gitops.ts";
import { deployment } from "../support/objects.ts";
import { cli } from "../support/repository.ts";
import { webChart } from "../support/web-chart.ts";

const APPLIED = "--dry-run=client -o yaml | kubectl apply -f -";
const going = (...lines) => ({ "go.sh": script(...lines) });
const edited = (files, from, to) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [path, text.replace(from, to)]));
const reviewOfEdit = (files, from, to) => reviewOf(files, edited(files, from, to));

const JOB = `apiVersion: batch/v1
kind: Job
metadata: {name: init}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: app, image: "app:1", args: ["$MODE"]}]`;
const APPLY_JOB = `kubectl apply -n shop -f - <<EOF\n${JOB}\nEOF`;
const FAILS = [expect.stringMatching(/^error upgrade-fails/)];

describe("a here-document", () => {
  test.each([
    APPLY_JOB,
    `cat <<EOF | kubectl -n shop apply -f -\n${JOB}\nEOF`,
    `cat <<'EOF' | envsubst | kubectl apply -n shop -f -\n${JOB}\nEOF`,
    `if true; then\n\tkubectl apply -n shop -f - <<-EOF\n${JOB.replace(/^/gm, "\t")}\n\tEOF\nfi`,
  ])("is predicted in: %s", async (line) => {
    const report = await reviewOfEdit(going(line), "app:1", "app:2");
    expect(report).toMatchObject({ reviewed: ["shop/go-sh"], introduced: FAILS, unread: [] });
  });

  test("is predicted in a workflow, and when it is saved first", async () => {
    const run = `cat > /tmp/job.yaml <<EOF\n${JOB}\nEOF\nkubectl apply -f /tmp/job.yaml`;
    const files = { [WORKFLOW]: JSON.stringify({ on: "push", jobs: { go: { steps: [{ run }] } } }) };
    expect((await reviewOfEdit(files, "app:1", "app:2")).introduced).toEqual(FAILS);
  });

  test.each([
    [["kubectl delete job init", APPLY_JOB], []],
    [[APPLY_JOB, "kubectl delete job/init"], []],
    [[APPLY_JOB, '[ "$1" = down ] && kubectl delete job/init'], FAILS],
  ])("among %j gives %j", async (lines, introduced) => {
    expect((await reviewOfEdit(going(...lines), "app:1", "app:2")).introduced).toEqual(introduced);
  });

  test("is not green where it relies on a later delete", async () => {
    const report = await reviewOfEdit(going(APPLY_JOB, "kubectl wait job/init || kubectl delete job/init"), ":1", ":2");
    expect(report.unchecked).toContain("deletes a Job or a Pod afterwards");
  });

  test("takes the script's variables", async () => {
    const report = await reviewOfEdit(going("MODE=fast", APPLY_JOB), "fast", "slow");
    expect(report).toMatchObject({ introduced: FAILS, unread: [] });
  });

  test("never shows a credential", async () => {
    const files = going("DB_PASSWORD=hunter2one", APPLY_JOB.replace("MODE", "DB_PASSWORD"));
    const report = await reviewOfEdit(files, "2one", "2two");
    expect([report.reviewed, isIncomplete(report)]).toEqual([["shop/go-sh"], true]);
    expect(JSON.stringify(report)).not.toContain("hunter");
  });

  test("is not green when a default changes", async () => {
    const report = await reviewOfEdit(going("MODE=${MODE:-fast}", APPLY_JOB), "fast", "slow");
    expect(isIncomplete(report)).toBe(true);
  });
});

describe("the script stays unread", () => {
  const MODE = `kubectl create configmap mode --from-literal=a=one ${APPLIED}`;

  test.each([
    ["whole lines come from the run", APPLY_JOB.replace("kind: Job", "kind: Job\n$MORE # one\nx: one")],
    ["the text is no valid YAML", APPLY_JOB.replace("{name: init}", "{name: one")],
    ["the text is all unknown", "kubectl apply -f - <<EOF\n$(render one)\nEOF"],
    [
      "it defines a release",
      "kubectl apply -f - <<EOF\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: one}\nEOF",
    ],
    ["the keys are not known", `kubectl create secret generic db --from-env-file=one.env ${APPLIED}`],
    ["a flag is not known", `kubectl create configmap b --from-literal=b=one --append-hash ${APPLIED}`],
    [
      "another tool gets the object",
      "kubectl create secret generic db --from-literal=a=one --dry-run=client -o yaml | kubeseal | kubectl apply -f -",
    ],
    [
      "the object is only saved",
      "kubectl create secret generic db --from-literal=a=one --dry-run=client -o yaml > db.yaml",
    ],
    ["it goes to another machine", "ssh node <<EOF\nkubectl apply -f one.yaml\nEOF"],
    [
      "an object is stated in two ways",
      `${MODE.replace("mode", "b")}\n${MODE.replace("mode", "b").replace("one", "2")}`,
    ],
    [
      "a namespace is edited on its way",
      "kubectl create ns b --dry-run=client -o yaml | sed s/b/one/ | kubectl apply -f -",
    ],
    ["a here-string changes", "TEXT=one\nkubectl apply -f - <<< $TEXT"],
    [
      "a command follows an unusual delimiter",
      `${APPLY_JOB.replace("-n shop ", "").replaceAll("EOF", "END+1")}\nkubectl delete ns one`,
    ],
    ["a filter is not followed", "cat a.yaml | sed 's/a*/one/' | kubectl apply -f -"],
    ["a text goes through such a filter", "cat <<EOF | sed /a/d | kubectl apply -f -\na: one\nEOF"],
    ["a variable goes to another script", "SIZE=one\n./scale.sh $SIZE"],
    ["a condition changes", `if [ "$STAGE" = one ]; then\n${APPLY_JOB.replace("-n shop ", "")}\nfi`],
    ["it patches too", `kubectl patch configmap b -p '{"data":{"b":"one"}}'`],
  ])("beside a change that is followed, if %s", async (_, line) => {
    const report = await reviewOfEdit(going(MODE, line), /one/g, "two");
    expect(report).toMatchObject({ reviewed: ["default/go-sh"], unreadPaths: ["go.sh"] });
  });

  test("and its release is not taken for dropped, if all of it breaks", async () => {
    const report = await reviewOfEdit(going(APPLY_JOB), "{name: init}", "{name: init");
    expect(report).toMatchObject({ introduced: [], unreadPaths: ["go.sh"] });
  });

  test("and so does a file with a second use", async () => {
    const create = (name) => `kubectl create cm ${name} --from-file=a.conf ${APPLIED}`;
    const files = { ...going(create("a"), create("b").replace("apply", "replace")), "a.conf": "one" };
    expect((await reviewOf(files, { "a.conf": "two" })).unreadPaths).toEqual(["a.conf"]);
  });

  test("with a chart that it deploys in another way", async () => {
    const files = { ...webChart(), ...going(MODE, "helm template web charts/web | kubectl apply -f -") };
    const report = await reviewOf(files, { "charts/web/templates/claim.yaml": null });
    expect(report.unreadPaths).toEqual(["charts/web/templates/claim.yaml"]);
  });
});

describe("`kubectl create`", () => {
  const reader = deployment({ env: [{ name: "A", valueFrom: { secretKeyRef: { name: "db", key: "login" } } }] });
  const withSecret = (ending) => ({
    "k8s/web.yaml": documents(reader),
    ...going(`kubectl create secret generic db --from-literal=login=hunter2one ${ending}`, "kubectl apply -f k8s"),
  });

  test("loses a key that other pods need", async () => {
    const report = await reviewOfEdit(withSecret(APPLIED), "=login=", "=user=");
    expect(report).toMatchObject({ introduced: ["error pending-deletion login"], unread: [] });
    expect(JSON.stringify(report)).not.toMatch(/hunter|aHVudGVy/);
  });

  test("alone changes no object that exists, and so neither blocks nor is green", async () => {
    for (const [from, to] of [
      ["=login=", "=user="],
      ["2one", "2two"],
    ]) {
      const report = await reviewOfEdit(withSecret("|| true"), from, to);
      expect([report.conclusion, report.unread, isIncomplete(report)]).toEqual(["neutral", [], true]);
    }
  });

  test("is no more certain behind a look for the object", async () => {
    const files = withSecret(APPLIED);
    const guarded = edited(files, "kubectl create", "kubectl get secret db || kubectl create");
    expect(isIncomplete(await reviewOfEdit(files, "2one", "2two"))).toBe(false);
    expect(isIncomplete(await reviewOfEdit(guarded, "2one", "2two"))).toBe(true);
  });

  test("alone takes nothing from the script's other objects", async () => {
    const files = going("kubectl create secret generic db -n shop --from-literal=a=b", APPLY_JOB);
    expect((await reviewOfEdit(files, "app:1", "app:2")).introduced).toEqual(FAILS);
  });

  test("has no say on pods that ask for another key, which it may add in some other way", async () => {
    const files = withSecret(APPLIED);
    const report = await reviewOf(files, { "k8s/web.yaml": files["k8s/web.yaml"].replace("login", "added") });
    expect(report).toMatchObject({ reviewed: ["default/k8s"], introduced: [] });
  });

  test.each([
    ["stay", (files) => files, ["warning stale-pods db"]],
    ["are restarted", (files) => edited(files, "-f k8s", "-f k8s\nkubectl rollout restart deploy/web"), []],
    ["read another key", (files) => edited(files, "key: login", "key: other"), []],
  ])("changes a key for pods that %s", async (_, variant, introduced) => {
    expect((await reviewOfEdit(variant(withSecret(APPLIED)), "2one", "2two")).introduced).toEqual(introduced);
  });

  test.each([
    going("DB_PASSWORD=hunter2one", `kubectl create cm db --from-literal=url=me:$DB_PASSWORD ${APPLIED}`),
    {
      ...going(`kubectl create secret generic db --from-env-file=db.env ${APPLIED}`),
      "db.env": "KEY=MIIE\nkqhkiG9w0BAQEFhunter2one==",
    },
  ])("shows no credential of %j", async (files) => {
    const report = await reviewOfEdit(files, "2one", "2two");
    expect(isIncomplete(report)).toBe(true);
    expect(JSON.stringify(report)).not.toContain("hunter");
  });

  test("is not followed past what an object can hold", async () => {
    const files = { ...going("kubectl create cm a --from-file=a=big,b=big"), big: "x".repeat(600_000) };
    expect((await catalogOf(files)).withoutChart).toEqual([]);
  });

  test("sees a change to a registry's login file", async () => {
    const files = going(`kubectl create secret docker-registry a --from-file=.dockerconfigjson=login.json ${APPLIED}`);
    const report = await reviewOf({ ...files, "login.json": "{}" }, { "login.json": '{"auths":{}}' });
    expect(report.unchecked).toContain("what changes in `Secret/a`");
  });

  test("knows no keys of a folder that git only keeps in place", async () => {
    const files = { ...going(`kubectl create secret generic db --from-file=keys ${APPLIED}`), "keys/.gitkeep": "" };
    expect((await catalogOf(files)).withoutChart).toEqual([]);
  });

  test.each([
    ["go.sh", `kubectl create configmap proxy --from-file=web/conf/proxy.conf ${APPLIED}`],
    ["web/go.sh", `kubectl create cm proxy --from-file conf ${APPLIED}`],
    ["go.sh", "kubectl delete cm proxy\nkubectl create cm proxy --from-file=main=web/conf/proxy.conf"],
    ["Makefile", `up:\n\tcd web && kubectl create cm proxy --from-env-file=conf/proxy.conf ${APPLIED}`],
  ])("in %s reads the file of: %s", async (path, text) => {
    const report = await reviewOf({ [path]: text, "web/conf/proxy.conf": "a=1" }, { "web/conf/proxy.conf": "a=2" });
    expect([report.diff[0], isIncomplete(report)]).toEqual([expect.stringContaining("ConfigMap/proxy"), false]);
  });

  test.each([
    ["sed -i s/a/b/ proxy.conf", "a=2"],
    ["", "a=\0"],
  ])("is not green for a file that it does not get as text from git: %s", async (edit, text) => {
    const files = { ...going(edit, `kubectl create cm proxy --from-file=proxy.conf ${APPLIED}`), "proxy.conf": "a=1" };
    expect(isIncomplete(await reviewOf(files, { "proxy.conf": text }))).toBe(true);
  });

  test("of a namespace is no release, and leaves a script's variables readable", async () => {
    const lines = [
      "COUNT=2",
      `kubectl create namespace shop ${APPLIED}`,
      "helm upgrade web charts/web --set replicas=$COUNT",
    ];
    const files = { ...webChart(), ...going(...lines) };
    expect((await catalogOf(files)).lines).toHaveLength(1);
    expect((await reviewOfEdit(files, "COUNT=2", "COUNT=3")).unread).toEqual([]);
  });

  test("is reviewed without a change if it is asked for by name", async () => {
    const { folder } = shopRepository(going(`kubectl create cm mode --from-literal=a=1 ${APPLIED}`));
    const { stdout } = await cli(["check", "--base", "HEAD", "--release", "go-sh", "--format", "json"], {
      cwd: folder,
    });
    expect(JSON.parse(stdout).releases).toMatchObject([{ name: "go-sh" }]);
  });

  test("does not alter what the gate says of a refused definition", async () => {
    const findingsWith = async (...lines) => {
      const refused = { "apps/gone.yaml": documents(application("gone", { path: "gone" })) };
      const { folder } = shopRepository({
        ...webChart(),
        ...refused,
        ...going(...lines, "helm upgrade web charts/web"),
      });
      return JSON.parse((await cli(["gate", "--format", "json"], { cwd: folder })).stdout).findings;
    };
    expect(await findingsWith(`kubectl create cm mode --from-literal=a=1 ${APPLIED}`)).toEqual(await findingsWith());
  });

  test("is left out by the gate", async () => {
    const lines = [`kubectl create cm mode --from-literal=a=1 ${APPLIED}`, "helm upgrade web charts/web"];
    const { folder } = shopRepository({ ...webChart(), ...going(...lines) });
    const { stdout, stderr } = await cli(["gate", "--set", "replicas=2"], { cwd: folder });
    expect(stdout + stderr).toContain("web");
    expect(stdout + stderr).not.toContain("go-sh");
  });
});
