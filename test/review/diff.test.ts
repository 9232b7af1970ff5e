import { describe, expect, test } from "vitest";
import { diffOf } from "../../src/review/diff/changes.ts";
import { configMap, deployment, env, object, read, secret, service } from "../support/objects.ts";

const diff = (base, head, inlineEnv = "hide") =>
  diffOf(read([base].flat(), "repository"), read([head].flat(), "repository"), "reviewers", { inlineEnv }).diff;
const fileDiff = (old, next, ...more) =>
  diff([configMap({ conf: old }), ...more], [configMap({ conf: next }), ...more]).slice(1);
const rules = (...alerts) =>
  object("monitoring.coreos.com/v1", "PrometheusRule", "web", { spec: { groups: [{ name: "g", rules: alerts }] } });

describe("a list without a key", () => {
  const [a, b] = [
    { alert: "A", for: "5m" },
    { alert: "B", for: "5m" },
  ];
  test.each([
    [
      "a changed item",
      [a, { ...b, for: "9m" }],
      ["- spec.groups[g].rules[B].for: 5m", "+ spec.groups[g].rules[B].for: 9m"],
    ],
    ["an item put first", [{ alert: "C" }, a, b], ['+ spec.groups[g].rules[C]: {"alert":"C"}']],
    ["another order", [b, a], ["! spec.groups[g].rules: reordered"]],
  ])("shows %s alone", (_, head, lines) => {
    expect(diff(rules(a, b), rules(...head)).slice(1)).toEqual(lines);
  });

  test("of arguments shows those that differ", () => {
    expect(
      diff(
        deployment({ args: ["run", "--level=1", "--fast"] }),
        deployment({ args: ["run", "--level=2", "--fast"] }),
      ).slice(1),
    ).toEqual(["- ….containers[app].args[]: --level=1", "+ ….containers[app].args[]: --level=2"]);
  });
});

describe("a file in a ConfigMap", () => {
  test.each([
    ["YAML", "db:\n  password: canary\n  pool: 5\n", "db:\n  pool: 9\n  password: canary\n"],
    [
      "YAML with Windows line ends",
      "db:\r\n  password: canary\r\n  pool: 5\r\n",
      "db:\n  password: canary\n  pool: 9\n",
    ],
    ["JSON on one line", '{"db":{"password":"canary","pool":5}}', '{"db":{"password":"canary","pool":9}}'],
  ])("in %s is compared by field", (_, old, next) => {
    expect(fileDiff(old, next)).toEqual(["- data.conf › db.pool: 5", "+ data.conf › db.pool: 9"]);
  });

  test("in another format is compared by line, and a changed credential shows as changed", () => {
    const text = (password, pool) => `a = 1\nb = 2\npassword = ${password}\npool = ${pool}\nc = 3\nd = 4\n`;
    expect(fileDiff(text("canary1", 5), text("canary2", 9))).toEqual([
      "  data.conf:",
      "    b = 2",
      "-   password = (hidden)",
      "-   pool = 5",
      "+   password = (hidden)",
      "+   pool = 9",
      "    c = 3",
    ]);
  });

  test("shows a key that is added with nothing after it", () => {
    expect(fileDiff("a: 1\nb:\n  c: 1\n", "a: 2\nb:\n  c: 1\n  http:\n  debug: {}\n").join()).toMatch(
      /b\.http.*b\.debug/,
    );
  });

  test("shows a long line where it differs", () => {
    const line = (end) => `${"word ".repeat(100)}${end}`;
    expect(fileDiff(line("old"), line("new")).map((it) => it.slice(-8))).toEqual(["word old", "word new"]);
  });

  test.each([
    ["a block scalar", "password: |\n  canary\n  canary\n"],
    ["a list", "tokens:\n- canary\n- canary\n"],
    ["keys below a credential's name", "tokens:\n  canary: admin\n"],
    ["a name and a value", "- name: DB_PASSWORD\n  value: canary\n"],
    ["an env entry", "env:\n- name: MODE\n  value: canary\n"],
    ["an env map", "env:\n  MODE: canary\n"],
    ["an argument", "args:\n- --password\n- canary\n"],
    ["a Secret", "kind: Secret\nstringData:\n  a: canary\n"],
    ["a private key", "-----BEGIN PRIVATE KEY-----\ncanary\ncanary\n-----END PRIVATE KEY-----\n"],
    ["a section", "[credentials]\nalice = canary\nbob = canary\n[other]\n"],
    ["XML", "<password>\ncanary\n</password>\n"],
    ["an open quote", 'secret = "one\ncanary\ncanary"\n'],
    ["a continued line", "login --password \\\ncanary \\\ncanary\n"],
    ["a here-document", "cat > token <<END\ncanary\ncanary\nEND\n"],
    ["an address", "db = postgres://app:canary@db/shop\n"],
    ["a directive", "requirepass canary\n"],
    ["a short name", "DB_PW=canary\n"],
    ["brackets", 'passwords = [\n"canary",\n"canary",\n]\n'],
    ["a property", "<name>db.password</name>\n<description>a</description>\n<value>canary</value>\n"],
    ["a key and a value", "- key: db.password\n  value: canary\n"],
    ["Redis's words", "masterauth canary\nuser app on >canary\n"],
    ["SQL", "CREATE USER app IDENTIFIED BY 'canary';\n"],
    ["a driver's address", "db = app:canary@tcp(db:3306)/app\nother = jdbc:oracle:thin:app/canary@db\n"],
    ["a chat hook", "url = https://chat.example/api/webhooks/1/canary\n"],
  ])("hides a credential in %s", (_, text) => {
    for (const start of ["", "not: [yaml\n\n"]) {
      const [old, next] = ["1", "2"].map(
        (version) => `${start}${text.replaceAll("canary", `canary${version}`)}# end\n`,
      );
      const lines = [...fileDiff(old, next), ...fileDiff("", next)];
      expect(lines.length).toBeGreaterThan(1);
      expect(lines.join("\n")).not.toContain("canary");
    }
  });

  test("hides a Secret's value on one line, on several, and as a key", () => {
    const held = secret({ one: "canary-one", several: "first: canary-two\nsecond: canary-three\n" });
    for (const text of [
      "a = canary-one\nb\n",
      "outer:\n  first: canary-two\n  second: canary-three\n",
      "canary-one: 1\nb: 2\n",
    ]) {
      expect([...fileDiff("a: 1\nb: 1\n", text, held), ...fileDiff("", text, held)].join("\n")).not.toContain("canary");
    }
  });
});

test("an object that is new or gone is shown in brief", () => {
  expect(diff(secret({ TOKEN: "canary" }), [deployment({}, { spec: { replicas: 2 } }), service()])).toEqual([
    "- Secret/web-secrets (removed)",
    "-   keys: TOKEN",
    "+ Deployment/web (new)",
    "+   image: registry.example/web:1; replicas: 2",
    "+ Service/web (new)",
    "+   ports: 80",
  ]);
});

test("a setting with `hash` in its name is no checksum, and swapped arguments show whole", () => {
  const routed = (by) => configMap({}, "a", { metadata: { annotations: { "ingress.example/upstream-hash-by": by } } });
  expect(diff(routed("path"), routed("client"))).toHaveLength(3);
  const bounded = (min, max) => deployment({ args: ["--min", min, "--max", max] });
  expect(diff(bounded("1", "5"), bounded("5", "1")).at(-1)).toContain('["--min","5","--max","1"]');
});

test("one change in many objects stands once", () => {
  const all = (team) => ["a", "b", "c"].map((name) => configMap({}, name, { metadata: { labels: { team } } }));
  expect(diff(all("red"), all("blue"))).toEqual([
    "@@ ConfigMap/a, ConfigMap/b and ConfigMap/c @@",
    "- metadata.labels.team: red",
    "+ metadata.labels.team: blue",
  ]);
});

test("inline env values show only where the configuration says so, and credentials not even then", () => {
  const side = (version) => [
    secret({ KEY: `canary-key${version}` }),
    deployment({
      env: env({
        MODE: `mode${version}`,
        TOKEN: `canary${version}`,
        URL: `pg://a:canary${version}@db`,
        COPY: `canary-key${version}`,
      }),
    }),
  ];
  expect(diff(side(1), side(2)).join()).not.toMatch(/mode2|canary/);
  expect(diff(side(1), side(2), "show").join()).toContain("env[MODE].value: mode2");
  expect(diff(side(1), side(2), "show").join()).not.toContain("canary");
});
