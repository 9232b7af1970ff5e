import { execa } from "execa";
import { expect, test } from "vitest";
import { check, WEB } from "../support/check.ts";
import { chart, configMap, deployment, env, object, secret } from "../support/objects.ts";
import { CLI, Repository } from "../support/repository.ts";
import { DROP_CLAIM, SHOP } from "../support/shop.ts";

test("a `ulimit` below our own caps is no fault of the chart", async () => {
  const repository = new Repository(SHOP);
  repository.write(DROP_CLAIM);
  const limited = ['ulimit -t 100 && exec "$0" "$@"', process.execPath, CLI, "check"];
  const { stdout } = await execa("bash", ["-c", ...limited], { cwd: repository.folder, reject: false });
  expect(stdout).toContain("deletes `PersistentVolumeClaim/data`");
});

test("the command keeps to `reviewSeconds`", async () => {
  const endless = { "chart/templates/loop.yaml": "{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}" };
  const report = await check(SHOP, endless, [], { settings: { limits: { reviewSeconds: 2, renderSeconds: 150 } } });
  expect(report).toMatchObject({ status: 2, errors: [{ message: expect.stringContaining("(reviewSeconds)") }] });
});

test.each([
  ["a word", "a1"],
  ["words", "a b"],
  ["lines", "a: b\\n"],
])("a scalar of 6 MiB, of %s, is judged like any other", async (_, unit) => {
  const huge = `{{ repeat ${Math.ceil((6 * 2 ** 20) / unit.length)} \`${unit}\` }}`.replace("\\n", "\\u000a");
  const holding = (text) => [
    configMap({ A: text }),
    { ...secret({ A: text }), data: { B: text } },
    deployment({ env: env({ A: text }) }),
    object("example.com/v1", "Widget", "w", { spec: { text } }),
  ];
  const asTemplate = (text) =>
    chart(holding(text).map((it) => JSON.stringify(it, null, 1).replaceAll("\\\\u000a", "\\n")));
  const report = await check(
    asTemplate("YQ=="),
    { ...asTemplate(huge), "chart/values.yaml": `a: ${"x".repeat(4 * 2 ** 20)}` },
    WEB,
    {
      settings: { limits: { outputMiB: 64 } },
    },
  );
  expect([report.status, report.errors]).toEqual([1, []]);
  expect(report.introduced).toContain("error upgrade-fails web-config");
});
