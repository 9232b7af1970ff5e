import { describe, expect, test } from "vitest";
import { check, WEB } from "../support/check.ts";
import { CHART, chart, claim, configMap, deployment, FROM_SECRET, job, manifest, object } from "../support/objects.ts";

const CONFIG = configMap({ MODE: "fast" });
const TOUCH = { "chart/templates/note.yaml": "# A change that renders nothing\n" };
const BROKEN = chart("\nkind: {{ .Values.a.b }}");

describe("a chart that does not render", () => {
  test("is an introduced error at its file and line, even if base is broken too", async () => {
    const { status, findings } = await check(chart("{{ fail }}"), BROKEN, WEB, { stored: manifest(CONFIG) });
    expect(status).toBe(1);
    expect(findings).toMatchObject([
      { rule: "render-fails", origin: "introduced", file: { path: "chart/templates/all.yaml", line: 2 } },
    ]);
    expect(findings[0].message).toContain("`.Values.a.b`");
  });

  test("on base never blocks its mending, and the stored release stands in", async () => {
    const stored = manifest(CONFIG, claim());
    expect(await check(BROKEN, chart([CONFIG, claim()]), WEB, { stored })).toMatchObject({ status: 0, findings: [] });
    expect((await check(BROKEN, chart(CONFIG), WEB, { stored })).introduced).toEqual(["error pending-deletion data"]);
  });

  test("shows Helm's own text only on request", async () => {
    const result = await check(chart(CONFIG), chart('{{ fail "canary" }}'), WEB);
    expect(result.stdout).not.toContain("canary");
    expect(await result.as("text", "--show-values")).toContain("canary");
  });

  test("by its schema names the values path, file and line, without the value", async () => {
    const schema = JSON.stringify({ properties: { db: { properties: { port: { type: "integer" } } } } });
    const base = { ...chart(CONFIG), "chart/values.schema.json": schema, "prod.yaml": "" };
    const { findings, stdout } = await check(base, { "prod.yaml": "a: 1\ndb:\n  port: canary\n" }, [
      ...WEB,
      "-f",
      "prod.yaml",
    ]);
    expect(findings).toMatchObject([{ rule: "render-fails", key: "db.port", file: { path: "prod.yaml", line: 3 } }]);
    expect(stdout).not.toContain("canary");
  });

  test.each([
    ["version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer"],
    ["a: 1\n\tb: canary\n", "not a valid YAML mapping"],
  ])("for a values file %j names the cause", async (content, cause) => {
    const { findings } = await check({ ...chart(CONFIG), "prod.yaml": "" }, { "prod.yaml": content }, [
      ...WEB,
      "-f",
      "prod.yaml",
    ]);
    expect(findings).toMatchObject([{ message: expect.stringContaining(cause), file: { path: "prod.yaml" } }]);
  });
});

describe("where helm template misleads", () => {
  const LOOKUP = '(lookup "v1" "Secret" .Release.Namespace "web-secrets")';
  const secretFrom = (value) =>
    `apiVersion: v1\nkind: Secret\nmetadata: {name: web-secrets}\ndata:\n  PASSWORD: ${value}`;
  const READER = deployment({ envFrom: FROM_SECRET });

  test.each([
    ["random", "{{ randAlphaNum 16 | b64enc }}"],
    ["the clock", '{{ now | date "2006-01-02" | b64enc }}'],
    ["looked up", `{{ with ${LOOKUP} }}{{ .data.PASSWORD }}{{ else }}{{ b64enc "first" }}{{ end }}`],
  ])("a value that is %s is unknown, not changed", async (kind, value) => {
    const { findings, diff } = await check(chart([secretFrom(value), READER]), TOUCH, WEB, {
      stored: manifest(secretFrom("b2xk"), READER),
    });
    const rotation = kind === "random" ? [{ rule: "secret-rotates", origin: "existing" }] : [];
    expect([findings, diff]).toMatchObject([rotation, []]);
  });

  test.each(["{{ .Release.Revision }}", "{{ $.Release.Revision }}", "{{ randAlphaNum 5 | lower }}"])(
    "a Job named with %s is routine",
    async (suffix) => {
      const [base, head] = ["web:1", "web:2"].map((image) => chart(job(`migrate-${suffix}`, { image })));
      for (const stored of [manifest(job("migrate-1")), undefined])
        expect((await check(base, head, WEB, { stored })).findings).toEqual([]);
    },
  );

  test("an API that the stored release proves, or the flag names, is there", async () => {
    const monitor = object("monitoring.coreos.com/v1", "ServiceMonitor", "web");
    const gated = chart([
      CONFIG,
      `{{ if .Capabilities.APIVersions.Has "monitoring.coreos.com/v1" }}\n${manifest(monitor)}\n{{ end }}`,
    ]);
    expect((await check(gated, TOUCH, WEB, { stored: manifest(CONFIG, monitor) })).findings).toEqual([]);
    expect(
      (await check(gated, chart(CONFIG), [...WEB, "--api-versions", "monitoring.coreos.com/v1"])).introduced,
    ).toEqual(["warning pending-deletion web"]);
  });

  test("an upgrade guard that needs lookup falls back to an install, and says where", async () => {
    const guard = `\n{{ if and .Release.IsUpgrade (not ${LOOKUP}) }}{{ fail "needs the old password" }}{{ end }}`;
    const { status, unchecked } = await check(chart([guard, CONFIG]), TOUCH, WEB, { stored: manifest(CONFIG) });
    expect([status, unchecked]).toEqual([
      0,
      expect.stringContaining("rendered as an install, since the guard at `chart/templates/all.yaml:2`"),
    ]);
    expect(
      (await check(chart(CONFIG), chart('{{ if .Release.IsUpgrade }}{{ fail "no" }}{{ end }}'), WEB)).introduced,
    ).toEqual(["error render-fails"]);
  });

  test("an upgrade-only error that has nothing to do with lookup stays an error", async () => {
    const base = chart([secretFrom(`{{ ${LOOKUP} | len | toString | b64enc }}`)]);
    const head = { "chart/templates/bug.yaml": "{{ if .Release.IsUpgrade }}{{ .Values.a.b }}{{ end }}" };
    expect((await check(base, head, WEB)).introduced).toEqual(["error render-fails"]);
  });

  test("only an object whose own presence hangs on lookup is an uncertain deletion", async () => {
    const extra = configMap({ A: "1" }, "extra");
    const gated = `{{ if ${LOOKUP} }}\n${manifest(extra)}\n{{ end }}`;
    const stored = manifest(CONFIG, extra, claim());
    const { introduced, findings, unchecked } = await check(
      chart([CONFIG, gated, claim()]),
      chart([CONFIG, gated]),
      WEB,
      { stored },
    );
    expect([introduced, findings.length]).toEqual([["error pending-deletion data"], 1]);
    expect(unchecked).toContain("whether `ConfigMap/extra` is deleted");
    expect(
      (await check(chart([CONFIG, gated, claim()]), chart([CONFIG, claim()]), WEB, { stored })).introduced,
    ).toEqual(["warning pending-deletion extra"]);
  });

  test("an object that is rendered only while lookup finds nothing may be deleted", async () => {
    const once = `{{ if not ${LOOKUP} }}\n${secretFrom("b2xk")}\n{{ end }}`;
    const { introduced } = await check(chart([CONFIG, secretFrom("b2xk")]), chart([CONFIG, once]), WEB);
    expect(introduced).toEqual(["warning pending-deletion web-secrets"]);
  });

  test("a change to crds/ is not applied, and says so", async () => {
    expect((await check(chart(CONFIG), { "chart/crds/a.yaml": "# new" }, WEB)).unchecked).toContain(
      "never applies that folder",
    );
  });

  test("an object that becomes a hook is deleted, and a dropped hook stays", async () => {
    const hook = configMap({ A: "1" }, "extra", { metadata: { annotations: { "helm.sh/hook": "pre-install" } } });
    expect(
      (await check(chart([CONFIG, configMap({ A: "1" }, "extra")]), chart([CONFIG, hook]), WEB)).introduced,
    ).toEqual(["warning pending-deletion extra"]);
    for (const stored of [undefined, manifest(CONFIG)]) {
      expect((await check(chart([CONFIG, hook]), chart(CONFIG), WEB, { stored })).introduced).toEqual([
        "notice left-behind extra",
      ]);
    }
  });
});

describe("noise", () => {
  const labels = { "helm.sh/chart": "web-{{ .Chart.Version }}" };
  const bump = { "chart/Chart.yaml": CHART.replace("1.0.0", "1.0.1") };

  test("gives no finding and no diff line", async () => {
    const workload = (cpu) => deployment({ resources: { limits: { cpu } } }, { metadata: { labels } });
    const respelled =
      "\uFEFFkind: ConfigMap\r\napiVersion: v1\r\nmetadata: {namespace: shop, name: web-config}\r\ndata:\r\n  MODE: slow\r\n  'MODE': fast\r\n";
    const { findings, diff } = await check(
      chart([CONFIG, workload("500m")]),
      { ...chart([respelled, workload(0.5)]), ...bump },
      WEB,
    );
    expect([findings, diff]).toEqual([[], []]);
  });

  test("still breaks the upgrade inside a selector", async () => {
    const base = chart(deployment({}, { spec: { selector: { matchLabels: labels } }, template: { labels } }));
    expect((await check(base, bump, WEB)).introduced).toEqual(["error upgrade-fails web"]);
  });
});

test("the same inputs give the same receipt, which holds no secret and no hash of one", async () => {
  const files = (password, mode) => ({
    ...chart([
      configMap({ MODE: mode }),
      object("v1", "Secret", "web-secrets", { stringData: { A: password, B: "{{ randAlpha 9 }}" } }),
      deployment(
        { envFrom: [...FROM_SECRET, { configMapRef: { name: "web-config" } }] },
        { template: { annotations: { "checksum/secret": password } } },
      ),
    ]),
  });
  const receiptOf = async (...args) =>
    (await check(chart(CONFIG), files(...args), [...WEB, "--set", "db.password=canary"])).releases[0].receipt;
  const [first, otherSecret, otherSetting] = [
    await receiptOf("one", "a"),
    await receiptOf("two", "a"),
    await receiptOf("one", "b"),
  ];
  expect(first).toMatchObject({
    chart: { version: "1.0.0" },
    images: ["registry.example/web:1"],
    secrets: ["web-secrets"],
    helm: { setPaths: ["db.password"] },
  });
  expect(JSON.stringify(first)).not.toContain("canary");
  expect(otherSecret).toEqual(first);
  expect(otherSetting.workloads).not.toEqual(first.workloads);
});
