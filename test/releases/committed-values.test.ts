import { describe, expect, test } from "vitest";
import { definitionSignature } from "../../src/releases/signature.ts";
import { catalogOf, reviewOf } from "../support/catalog.ts";
import { deletes, webChart } from "../support/web-chart.ts";

/** Shell and workflow syntax, with `%{` for a dollar sign and a brace. */
const text = (...lines) => `${lines.join("\n").replaceAll("%{", "${")}\n`;
const WORKFLOW = ".github/workflows/deploy.yml";
const UPGRADE = "helm upgrade --install site charts/web -n shop";
const steps = (...items) => ({ [WORKFLOW]: JSON.stringify({ jobs: { deploy: { steps: items } } }) });

async function scripted(files) {
  const { releases } = await catalogOf({ ...webChart(), ...files });
  return releases.filter(({ source }) => source.definition.isCommand);
}

async function setByEnvironment(files) {
  const releases = await scripted(files);
  return releases.map(({ id, source }) => `${id.environment}: ${source.set.map((it) => it.text)}`).sort();
}

describe("a committed value is reviewed, and its file is an input, when it comes from", () => {
  const set = `${UPGRADE} --set persistence=`;
  test.each([
    ["an included Makefile", { Makefile: `include it\ndeploy:\n\t${set}$(KEEP)` }, "KEEP := #"],
    ["an env file that Make exports", { Makefile: `-include it\nexport\ndeploy:\n\t${set}$$KEEP` }, "KEEP=#"],
    ["Make's shell function", { Makefile: `KEEP = $(shell cat it)\ndeploy:\n\t${set}'$(KEEP)'` }, "#"],
    ["a sourced env file", { "x.sh": `set -a; . ./it; set +a\n${set}$KEEP` }, "# why\r\nexport KEEP='#'\r"],
    ["an exported env file", { "x.sh": `export $(grep -v '^#' it | xargs)\n${set}$KEEP` }, "# why\nA=1\nKEEP=#"],
    ["a job's environment", steps({ run: "cat it >> $GITHUB_ENV" }, { run: `${set}$KEEP` }), "A=1\nKEEP=#"],
    ["cat", { "x.sh": `${set}"$(cat it | tr -d '\\n')"` }, "#"],
    ["a redirection", { "x.sh": `${set}$(< it)` }, "#"],
    ["standard input", { "x.sh": `${UPGRADE} -f - < it` }, "persistence: #"],
  ])("%s", async (_, scripts, content) => {
    const holding = (value) => ({ it: `${content.replace(/#(?! why)/, value)}\n` });
    const base = { ...webChart(), ...scripts, ...holding(true) };
    expect((await scripted(base))[0].inputs).toContain("it");
    expect((await reviewOf(base, holding(false))).introduced).toEqual([deletes("site")]);
  });
});

test("a here-document holds values", async () => {
  const script = (value) => ({
    "x.sh": `KEEP=${value}\n${UPGRADE} -f - <<END\npersistence: $KEEP\nmode: $MODE\nEND\n`,
  });
  expect((await reviewOf({ ...webChart(), ...script(true) }, script(false))).introduced).toEqual([deletes("site")]);
});

test("`--set-file` passes a committed file as it is", async () => {
  const [{ source, inputs }] = await scripted({ "x.sh": `${UPGRADE} --set-file mode=a.txt`, "a.txt": "{a,b}\n" });
  expect([source.set, inputs.includes("a.txt")]).toEqual([[{ flag: "set-string", text: "mode=\\{a\\,b}\n" }], true]);
});

test("a file that the script writes first is not the committed one", async () => {
  const [{ source }] = await scripted({ "x.sh": `date > it\n${UPGRADE} --set mode=$(cat it)`, it: "old" });
  expect(source).toMatchObject({ set: [], supplied: [{ path: ["mode"] }] });
});

describe("variants that set literals differently are separate releases, told apart by", () => {
  const matrix = (flags) => ({
    [WORKFLOW]: text(
      "jobs:",
      "  deploy:",
      "    strategy: {matrix: {include: [{size: 3, cluster: east}, {size: 5, cluster: west}]}}",
      `    steps: [{run: '${UPGRADE} --set size=%{{ matrix.size }} ${flags}'}]`,
    ),
  });
  const deploy = `deploy:\n\t${UPGRADE} --set size=$(SIZE)`;
  test.each([
    ["their context", matrix("--kube-context %{{ matrix.cluster }}")],
    ["their matrix cell", matrix("")],
    ["their goal", { Makefile: `east: SIZE = 3\nwest: SIZE = 5\neast west: deploy\n${deploy}` }],
    [
      "Make's condition",
      { Makefile: `ifeq ($(ENV),east)\nSIZE = 3\nelse ifeq "$(ENV)" "west"\nSIZE = 5\nendif\n${deploy}` },
      ["undefined: "],
    ],
    ["the included file", { Makefile: `include e/$(E).mk\n${deploy}`, "e/east.mk": "SIZE=3", "e/west.mk": "SIZE=5" }],
    [
      "the sourced file",
      { "x.sh": `source "e/$1.env"\n${UPGRADE} --set size=$SIZE`, "e/east.env": "SIZE=3", "e/west.env": "SIZE=5" },
    ],
    ["their argument", { "x.sh": `case $1 in east) S=3;; west) S=5;; *) exit 1;; esac\n${UPGRADE} --set size=$S` }],
  ])("%s", async (_, files, more = []) => {
    expect(await setByEnvironment(files)).toEqual(["east: size=3", "west: size=5", ...more].sort());
  });

  test("and a literal context is the destination", async () => {
    const releases = await scripted(matrix("--kube-context %{{ matrix.cluster }}"));
    expect(releases.map(({ source }) => source.definition.destination)).toEqual(["east", "west"]);
    expect(
      (await scripted({ "x.sh": `${UPGRADE} --kube-context $C` }))[0].source.definition.destination,
    ).toBeUndefined();
  });
});

test("conditions that do not bear on Helm make no variants", async () => {
  const conditions = Array.from({ length: 20 }, (_, n) => `ifeq ($(OS${n}),a)\nGO += -${n}\nendif`);
  const Makefile = text(...conditions, "build:", "\tgo build $(GO)", "deploy: build", `\t${UPGRADE} --set a=1`);
  expect(await setByEnvironment({ Makefile })).toEqual(["undefined: a=1"]);
});

test.each([
  ["a default that the deploy may override", (value) => `MODE ?= ${value}\ndeploy:\n\t${UPGRADE} --set mode=$(MODE)`],
  ["a command that gives a value", (value) => `deploy:\n\t${UPGRADE} --set mode=$$(./pick ${value})`],
  ["one of two equal variants", (value) => `a:\n\t${UPGRADE} --set mode=one\nb:\n\t${UPGRADE} --set mode=${value}`],
])("a change to %s shows in no render, and is unread", async (_, makefile) => {
  const { unreadPaths } = await reviewOf({ ...webChart(), Makefile: makefile("one") }, { Makefile: makefile("two") });
  expect(unreadPaths).toEqual(["Makefile"]);
});

test("the signature moves with what Helm is given, and with nothing else", async () => {
  const signature = async (script) => definitionSignature((await scripted({ "x.sh": script }))[0]);
  const plain = `${UPGRADE} -f "$(./make-values)" --set mode=a`;
  const reworded = `# why\nM=a\nif ./probe; then B=1; fi\n${UPGRADE} \\\n  --values $(./make-values) --set "mode=$M"`;
  expect(await signature(reworded)).toBe(await signature(plain));
  expect(await signature(`${plain} --atomic`)).not.toBe(await signature(plain));
});

describe("an uninstall", () => {
  const remove = "helm uninstall site -n shop";
  test.each([
    ["in the line before", true, { "x.sh": `${remove} || true\n${UPGRADE}` }],
    [
      "in a script that is called first",
      true,
      { "x.sh": `./rm.sh\n${UPGRADE}`, "rm.sh": "helm -n shop delete a site" },
    ],
    ["in an earlier step", true, steps({ run: remove }, { run: UPGRADE })],
    ["in a prerequisite", true, { Makefile: `clean:\n\t-${remove}\ndeploy: clean\n\t${UPGRADE}` }],
    ["afterwards", false, { "x.sh": `${UPGRADE}\n${remove}` }],
    ["of a namesake", false, { "x.sh": `helm uninstall site -n old\n${remove} --kube-context old\n${UPGRADE}` }],
    ["as a dry run", false, { "x.sh": `${remove} --dry-run\n${UPGRADE}` }],
    ["under a condition", false, { "x.sh": `if ./is-broken; then ${remove}; fi\n${UPGRADE}` }],
    ["in a step with a condition", false, steps({ run: remove, if: "inputs.reset" }, { run: UPGRADE })],
    ["in another target", false, { Makefile: `clean:\n\t${remove}\ndeploy:\n\t${UPGRADE}\nagain: clean deploy` }],
    ["in another job", false, { [WORKFLOW]: `jobs: {a: {steps: [run: ${remove}]}, b: {steps: [run: ${UPGRADE}]}}` }],
  ])("%s surely runs first: %s", async (_, expected, files) => {
    expect((await scripted(files)).map(({ source }) => Boolean(source.options.uninstallsFirst))).toEqual([expected]);
  });
});

test.each([
  ["a comment", 1, { "x.sh": `# kind create cluster\n${UPGRADE}` }],
  ["a message", 1, steps({ run: `echo try minikube start; log "or kind create cluster"\n${UPGRADE}` })],
  ["another branch", 1, { "x.sh": `if [ "$1" = local ]; then kind create cluster; fi\n${UPGRADE}` }],
  ["a test that calls the deploy", 1, { "e2e.sh": "kind create cluster\n./x.sh", "x.sh": UPGRADE }],
  ["a start where it is missing", 0, { "x.sh": `kind get clusters | grep -q a || kind create cluster\n${UPGRADE}` }],
  ["a prerequisite", 0, { Makefile: `up:\n\t$(KIND) create cluster\ntry: up\n\t${UPGRADE}` }],
  ["an earlier step", 0, steps({ run: "sudo minikube start" }, { run: UPGRADE })],
])("a test cluster in %s leaves %i release", async (_, count, files) => {
  expect(await scripted(files)).toHaveLength(count);
});

test.each([
  ["an unclosed quote", "x.sh", { "x.sh": `echo "start\n${UPGRADE}` }],
  ["an unclosed substitution", "x.sh", { "x.sh": `A=$(date\n${UPGRADE}` }],
  ["a missing `fi`", WORKFLOW, steps({ run: `if true; then\n${UPGRADE}` })],
  ["a broken recipe", "Makefile", { Makefile: `deploy:\n\techo 'a; ${UPGRADE}` }],
  ["a broken env file", "it.env", { "x.sh": `. it.env\n${UPGRADE}`, "it.env": "A='b\n" }],
])("%s makes the file unread", async (_, path, files) => {
  const { unreadPaths, conclusion } = await reviewOf(webChart(), files);
  expect(unreadPaths).toContain(path);
  expect(conclusion).not.toBe("success");
});

test("a step in another language, which runs no Helm, is no syntax error", async () => {
  const files = steps({ shell: "python", run: "print(len('a'))" }, { run: UPGRADE });
  expect((await catalogOf({ ...webChart(), ...files })).unfollowed).toEqual([]);
});

test("sourcing a variable makes no variant of each file beside the script", async () => {
  const files = { "ci/x.sh": `source "$SETTINGS"\n${UPGRADE} --set mode=a`, "ci/a.env": "A=1", "ci/b.env": "A=2" };
  expect(await setByEnvironment(files)).toEqual(["undefined: mode=a"]);
});
