// However a script gets to its commands, they are those that bash runs.
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the shell has the same syntax
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { flagOf } from "../../src/releases/scripts/arguments.ts";
import { ScriptFiles } from "../../src/releases/scripts/files.ts";
import { callsIn } from "../../src/releases/scripts/read.ts";
import { isKnown } from "../../src/releases/scripts/unknowns.ts";
import { catalogOf, reviewOf, runOn, shopRepository } from "../support/catalog.ts";
import { job, script, WORKFLOW, workflow } from "../support/changes.ts";
import { documents } from "../support/gitops.ts";
import { configMap, deployment } from "../support/objects.ts";
import { temporaryFolder, writeTree } from "../support/repository.ts";
import { webChart } from "../support/web-chart.ts";

const LISTED = {
  ...webChart(),
  "k8s/a.yaml": "kind: Job\nimage: ${IMAGE}\n",
  "k8s/b.yml": "name: {{ name }}\n",
  "k8s/secret.yaml": "# no kind: Job\nkind: Secret\n",
  "k8s/.hidden.yaml": "",
  "k8s/notes.txt": "",
  "k8s/jobs/c.yaml": "",
  "k8s/jobs/old/d.yaml": "",
  "apps.txt": "web  shop and more\n\napi\n",
};

/** `NOTE` stands for a Helm command that takes one value. */
const withNotes = (lines) => script(lines.replaceAll("NOTE ", "helm upgrade site charts/web --set-literal a="));

async function notedByBash({ folder }) {
  const bin = writeTree(temporaryFolder(), { helm: '#!/bin/sh\nprintf "%s\\n" "${5#a=}"' });
  chmodSync(join(bin, "helm"), 0o755);
  const env = { PATH: `${bin}:${process.env.PATH}`, LC_ALL: "C" };
  return (await execa("bash", ["go.sh"], { cwd: folder, env, lines: true })).stdout.sort();
}

async function notedByUs(repository) {
  const { git, engine } = await runOn(repository);
  const tree = await git.treeAt({ ref: "main" });
  const texts = await tree.texts(["go.sh"]);
  const files = new ScriptFiles(tree, texts);
  const scripts = { texts, files, limits: engine.limits, mayDeploy: () => true };
  const { calls } = await files.withAllRead(() => callsIn("go.sh", scripts));
  return calls.ofHelm.map(({ command }) => flagOf(command, "set-literal").slice("a=".length)).sort();
}

test.each([
  "for f in k8s/*.yaml ./k8s/*/*.yaml k8s/*/ k8s/.*.yaml; do NOTE $f; done",
  "for f in $(ls k8s) $(ls -1 k8s/*.yaml) $(ls -d k8s/*/); do NOTE $f; done",
  "cd k8s; for f in $(ls) *.yml; do NOTE $f; done",
  "for f in $(find k8s) $(find ./k8s/ -type d); do NOTE $f; done",
  "for f in $(find k8s -type f -name '*.yaml' ! -name 'secret*' | sort); do NOTE $f; done",
  "for f in $(find k8s -mindepth 2 -maxdepth 2 -not -path '*/old'); do NOTE $f; done",
  "for f in $(find k8s -name '*.yml' -o -name '*.yaml' -print); do NOTE $f; done",
  "find k8s \\( -name '*.yml' -o -name 'c*' \\) -exec NOTE {} \\;",
  "find k8s -name '*.yml' -o -name 'c*' -exec NOTE {} ';'",
  "find k8s -name '*.yaml' -print0 | xargs -0 -I{} NOTE x-{}",
  "ls k8s | xargs -I % NOTE %",
  "ls k8s | sort | while read -r f; do NOTE $f; done",
  "find k8s -type f -print0 | while IFS= read -r -d '' f; do NOTE $f; done",
  "all=; while read -r f; do all=$all:$f; done < <(ls k8s/jobs); NOTE $all",
  'while read name rest || [ -n "$name" ]; do [ -z "$name" ] && continue; NOTE "$name/$rest"; done < apps.txt',
  "for f in k8s/*; do case $f in *secret*|*.txt) continue;; esac; NOTE $f; done; NOTE end",
  "for d in k8s k8s/jobs; do for f in $d/*; do [[ $f == *.yaml ]] || continue; NOTE $f; done; NOTE $d; done",
  "f=k8s/jobs/c.tar.gz; for x in ${f%.*} ${f%%.*} ${f#*/} ${f##*/} ${f%/} ${f#k8s}; do NOTE $x; done",
  "n=My_Big_App; for x in ${n/_/-} ${n//_/} ${n,,} ${n^^}; do NOTE $x; done",
  ...["secret", "\\.ya.*l$", "^k8s/(a|b)\\.", "^a|txt$"].map(
    (pattern) => `for f in k8s/*; do [[ $f =~ ${pattern} ]] && continue; NOTE $f; done`,
  ),
  ...["-q '^kind: Job'", "-qi secret", "-q '{{'", "-q '${'", "-q 'Secret\\|name'", "-qE 'kind: (Job|Pod)$'"].map(
    (args) => `for f in k8s/*.y*ml; do if grep ${args} "$f"; then continue; fi; NOTE $f; done`,
  ),
  "for f in k8s/*; do echo $f | grep -q yaml || continue; NOTE $f; done",
  "bash -ec 'NOTE $1' sh first",
  "find k8s -name '*.yml' -exec sh -c 'NOTE $0' {} \\;",
  "echo 'dev  prod' | xargs -n1 sh -c 'NOTE $1' sh",
  "echo -e 'dev\\nprod' | while read name; do NOTE $name; done",
  "x=outer; env x=inner true; x=inner true; NOTE $x",
  "x=outer; show() { NOTE $x; }; x=inner show; show",
  "x=outer; ls k8s | while read f; do x=inner; cd k8s; done; for f in *.txt; do NOTE $x-$f; done",
  "while read name rest; do [ $name = web ] && break; done < apps.txt; NOTE $name",
  "for a in 1 2; do for b in x y z; do NOTE $a$b; [ $b = y ] && break; done; done; NOTE $b",
  "x=outer; f() { local x=inner y; y=1; NOTE $x; }; y=0; f; NOTE $x$y",
  "x=a; y=a; g() { x=c; }; f() { declare x=b; declare -g y=b; g; NOTE $x; }; f; NOTE $x$y",
  "export a=1; b=2; export b; declare -x c=3; a=4; d=5 sh -c 'NOTE $a$b$c$d'",
  "set -ea; a=1; set +a; set -o allexport; b=2; sh -c 'NOTE $a$b'",
  "a=1; export $(echo a=2 | cut -d= -f1); sh -c 'NOTE $a'",
  "NOTE $(printf '%s-%s\\n' a b)",
  "export $(echo a=1 b=2); sh -c 'NOTE $a$b'",
  'out=$(NOTE x); echo "$out"',
  "timeout -k 5 --signal=TERM 60 nice -n 5 nohup NOTE x",
])("%s", async (lines) => {
  const repository = shopRepository({ ...LISTED, "go.sh": withNotes(lines) });
  const noted = await notedByBash(repository);
  expect(noted).not.toEqual([]);
  expect(await notedByUs(repository)).toEqual(noted);
});

test.each([
  "for f in $(find k8s -newer apps.txt); do NOTE $f; done",
  "for f in $(find k8s -name '[ab].yaml'); do NOTE $f; done",
  "for f in $(ls build); do NOTE $f; done",
  "for f in $(ls -t k8s); do NOTE $f; done",
  "cd /tmp; for f in $(ls); do NOTE $f; done",
  "cd /tmp; for f in k8s/*; do NOTE $f; done",
  "find k8s -name '*.json' | while read f; do NOTE $f; done",
  "./tenants | xargs -I{} NOTE {}",
  `echo '${"name\n".repeat(51)}' | while read name; do NOTE $name; done`,
  "while IFS=, read name rest; do NOTE $name; done < apps.txt",
  'echo "$APPS" | while read name rest; do NOTE $rest; done',
  "f=a.yaml; NOTE ${f%.y?ml}",
  "NOTE ${PWD##*/}",
  "x=1; sh -c 'NOTE $x'",
  "set -a; set +a; x=1; sh -c 'NOTE $x'",
  "x=1 true; x=2; sh -c 'NOTE $x'",
  "f() { local x=1; export x; }; f; x=2; sh -c 'NOTE $x'",
])("only the run knows the value in: %s", async (lines) => {
  const noted = await notedByUs(shopRepository({ ...LISTED, "go.sh": withNotes(lines) }));
  expect(noted.map(isKnown)).toEqual([false]);
});

test.each([
  "[[ $f =~ [ab] ]]",
  "[[ $f =~ $NAME ]]",
  "grep -qv Job $f",
  "grep -q 'J.b' $f",
  "grep -q 'Jo*b' $f",
  "grep -qE 'J+' $f",
])("both ways count after %s", async (condition) => {
  const lines = `for f in k8s/a.yaml; do if ${condition}; then NOTE yes; else NOTE no; fi; done`;
  expect(await notedByUs(shopRepository({ ...LISTED, "go.sh": withNotes(lines) }))).toEqual(["no", "yes"]);
});

test("both ways count after a search of a file that the script has edited", async () => {
  const loop = "for f in k8s/a.yaml; do if grep -q IMAGE $f; then NOTE yes; else NOTE no; fi; done";
  const files = { ...LISTED, "go.sh": withNotes(`sed -i s/IMAGE/web/ k8s/*.yaml; ${loop}`) };
  expect(await notedByUs(shopRepository(files))).toEqual(["no", "yes"]);
});

describe("the namespace that reaches Helm", () => {
  const UP = 'helm upgrade web charts/web -n "${NS:-dev}"';
  const steps = (...all) => ({ [WORKFLOW]: workflow({ deploy: job(...all, UP) }) });

  test.each([
    ["dev", steps("export NS=live")],
    ["dev", steps({ run: "echo $NS", env: { NS: "live" } })],
    ["live", steps("echo NS=live >> $GITHUB_ENV")],
    ["live", steps('{ echo A=1; echo "NS=live"; } >> "$GITHUB_ENV"')],
    ["live", steps("printf 'NS=%s\\n' live >> $GITHUB_ENV")],
    ["live", steps("echo NS=live | tee -a $GITHUB_ENV")],
    ["live", steps("NS=live; (echo NS=$NS) >> $GITHUB_ENV")],
    ["live", { ...steps("./pick.sh"), "pick.sh": "echo NS=live >> $GITHUB_ENV" }],
    ["dev", { "go.sh": "NS=live; ./up.sh", "up.sh": UP }],
    ["live", { "go.sh": "#!/bin/bash -a\nNS=live; ./up.sh", "up.sh": UP }],
    ["live", { ".gitlab-ci.yml": "up: {variables: {NS: $SLUG}, script: [NS=live, ./up.sh]}", "up.sh": UP }],
  ])("is %s with %j", async (namespace, files) => {
    const { lines } = await catalogOf({ ...webChart(), ...files });
    expect(lines.map((line) => line.split("/")[0])).toEqual([namespace]);
  });
});

const FOLDER = { "web/app.yaml": documents(deployment()), "web/more/mode.yaml": documents(configMap({ a: "1" })) };
const NEW_MODE = { "web/more/mode.yaml": documents(configMap({ a: "2" })) };

describe("a release of kubectl", () => {
  test.each([
    "kubectl apply -Rf web -nshop",
    "kubectl apply -n shop -Rf=web",
    "oc project shop\noc apply -Rf web",
    "microk8s kubectl -n shop apply -Rf web",
    "microk8s.kubectl -n shop apply -Rf web",
    "sudo -E -u deploy k3s kubectl -n shop apply -Rf web",
    "kubectl.exe -n shop apply -Rf web",
    "find web -name '*.yaml' | xargs -n1 kubectl -n shop apply -f",
    "if ! out=$(kubectl -n shop apply -Rf web 2>&1); then exit 1; fi",
  ])("comes of: %s", async (lines) => {
    const report = await reviewOf({ ...FOLDER, "go.sh": script(lines) }, NEW_MODE);
    expect(report).toMatchObject({ releases: [{ namespace: "shop", guessed: false }], unread: [] });
  });

  test.each([
    "sudo -i kubectl apply -Rf web",
    "command -v kubectl apply -Rf web",
    "kubectl apply -R=false -f web",
    "ls web/more/*.yaml | xargs -p -n1 kubectl apply -f",
  ])("that holds the file does not come of: %s", async (lines) => {
    const { releases } = await reviewOf({ ...FOLDER, "go.sh": script(lines) }, NEW_MODE);
    expect(releases.filter(({ guessed }) => !guessed)).toEqual([]);
  });

  test("gains the file that its loop no longer skips", async () => {
    const loop = "for f in web/*.yaml; do grep -q draft $f && continue; kubectl apply -f $f; done";
    const mode = (a) => ({ "web/mode.yaml": documents(configMap({ a })) });
    const report = await reviewOf({ ...FOLDER, ...mode("draft"), "go.sh": script(loop) }, mode("final"));
    expect(report).toMatchObject({ releases: [{ effects: { created: [expect.any(String)] } }], unread: [] });
  });

  test("gains the file that its script now finds", async () => {
    const files = { ...FOLDER, "web/up.sh": script("for f in $(ls *.yaml); do kubectl apply -f $f; done") };
    const report = await reviewOf(files, { "web/new.yaml": documents(configMap({ a: "1" })) });
    expect(report).toMatchObject({
      releases: [{ guessed: false, effects: { created: [expect.any(String)] } }],
      unread: [],
    });
  });

  test.each([
    ["adds a file to a subfolder", './generate > "web/jobs/$NAME.yaml"'],
    ["edits a file in another shell", "sh -c 'sed -i s/a/b/ web/more/mode.yaml'"],
  ])("is not predicted where its script %s", async (_, line) => {
    const lines = script(line, "kubectl apply -Rf web");
    expect((await reviewOf({ ...FOLDER, "go.sh": lines }, NEW_MODE)).unreadPaths).toEqual(["web/more/mode.yaml"]);
  });

  test("moves with a changed command of OpenShift's client", async () => {
    const applying = (flags) => ({ "go.sh": script(`oc apply -n shop ${flags} web`) });
    const report = await reviewOf({ ...FOLDER, ...applying("-f") }, applying("-Rf"));
    expect(report).toMatchObject({ reviewed: ["shop/web"], unread: [] });
  });
});

describe.each([
  ["kubectl apply -f web", "web"],
  ["helm upgrade web web", "web/templates"],
])("pods miss a new setting after `%s`", (deploy, folder) => {
  const reader = deployment({ envFrom: [{ configMapRef: { name: "mode" } }] });
  const withMode = (MODE) => ({ [`${folder}/all.yaml`]: documents(reader, configMap({ MODE }, "mode")) });
  const chart = deploy.startsWith("helm") && { "web/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0" };
  const reviewWith = (...lines) => reviewOf({ ...chart, ...withMode("a"), "go.sh": script(...lines) }, withMode("b"));

  test.each(["deployment/web", "deploy api web", "-n default deployments.apps"])(
    "unless it restarts %s",
    async (what) => {
      const report = await reviewWith(deploy, `kubectl rollout restart ${what}`);
      expect(report).toMatchObject({ findings: [], releases: [{ effects: { restarts: [{ certain: true }] } }] });
    },
  );

  test.each([
    ["kubectl rollout restart deploy/web", deploy],
    [deploy, "kubectl rollout restart deploy/api sts/web"],
    [deploy, "kubectl rollout restart deploy -l app=api"],
    [deploy, "kubectl rollout restart deploy -n other"],
    [deploy, "kubectl rollout restart deploy --context other"],
    [deploy, '[ "$1" = --restart ] && kubectl rollout restart deploy'],
    [`case $1 in up) ${deploy};;`, "*) kubectl rollout restart deploy;; esac"],
    [deploy, "kubectl rollout status deploy/web"],
  ])("with %s; %s", async (...lines) => {
    expect((await reviewWith(...lines)).introduced).toEqual(["warning stale-pods MODE"]);
  });

  test.each([
    [undefined, "inputs.restart", 1],
    ["inputs.go", "inputs.restart", 1],
    ["inputs.go", "${{ inputs.go }}", 0],
    ["inputs.go", undefined, 0],
    [undefined, "success()", 0],
  ])("in a step if %s, with a restart if %s, which gives %i warnings", async (first, second, warnings) => {
    const steps = [
      { if: first, run: deploy },
      { if: second, run: "kubectl rollout restart deploy/web" },
    ];
    const base = { ...chart, ...withMode("a"), [WORKFLOW]: JSON.stringify({ on: "push", jobs: { go: { steps } } }) };
    expect((await reviewOf(base, withMode("b"))).introduced).toHaveLength(warnings);
  });

  test("and Helm alone takes its context from HELM_KUBECONTEXT", async () => {
    const report = await reviewWith("export HELM_KUBECONTEXT=other", deploy, "kubectl rollout restart deploy/web");
    expect(report.introduced).toHaveLength(chart ? 1 : 0);
  });
});

test.each([
  'if [ "$ENV" = prod ]; then echo careful; fi',
  'if [[ -t 1 && "${ENV}" == prod ]]; then echo careful; fi',
  "case $ENV in prod) echo careful;; esac",
])("a message tells of another environment in: %s", async (line) => {
  const lines = script("ENV=${1:-dev}", line, "helm upgrade web charts/web -n $ENV");
  const catalog = await catalogOf({ ...webChart(), "go.sh": lines });
  expect(catalog.lines.map((it) => it.split(" ")[0]).sort()).toEqual(["dev/web", "prod/web"]);
});

test.each([
  "helm upgrade -if prod.yaml web charts/web -n shop",
  "sudo microk8s helm3 upgrade -i web charts/web -n shop -f prod.yaml",
  "env HELM_NAMESPACE=shop helm upgrade web charts/web -f prod.yaml",
])("a release of Helm comes of: %s", async (line) => {
  const { lines } = await catalogOf({ ...webChart(), "prod.yaml": "mode: fast", "go.sh": script(line) });
  expect(lines).toEqual(["shop/web (prod) charts/web prod.yaml"]);
});

test("a Dockerfile among scripts is not read as shell", async () => {
  const Dockerfile = "FROM alpine\nRUN if true; then helm plugin install diff; fi\n";
  const { lines, unfollowed } = await catalogOf({ "scripts/Dockerfile": Dockerfile });
  expect([lines, unfollowed]).toEqual([[], []]);
});
