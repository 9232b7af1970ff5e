// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the shell has the same syntax
import { expect, test } from "vitest";
import { reviewOf } from "../support/catalog.ts";
import { deletes, webChart } from "../support/web-chart.ts";

const TEMPLATE = "deploy/prod.yaml";
const HELM = "helm upgrade --install web charts/web -n shop";
const TAGGED = "image:\n  tag: ${TAG}\n";
const repository = (lines, values = TAGGED) => ({ ...webChart(), "deploy.sh": lines.join("\n"), [TEMPLATE]: values });
const dropsClaim = (lines, values = TAGGED) =>
  reviewOf(repository(lines, values), { [TEMPLATE]: `${values}persistence: false\n` });

test.each([
  [[`envsubst < ${TEMPLATE} > out.yaml`, `${HELM} -f out.yaml`]],
  [
    [
      `envsubst < ${TEMPLATE} > /tmp/v.yaml`,
      "helm diff upgrade web charts/web -f /tmp/v.yaml",
      `${HELM} -f /tmp/v.yaml`,
    ],
  ],
  [[`envsubst < ${TEMPLATE} | ${HELM} -f -`]],
  [[`cat ${TEMPLATE} | envsubst | ${HELM} --values=/dev/stdin`]],
  [[`${HELM} -f charts/web/values.yaml -f <(envsubst < ${TEMPLATE})`]],
  [[`${HELM} -f <(cat ${TEMPLATE} | sed "s/\\\${TAG}/$SHA/")`]],
  [["envsubst < deploy/$STAGE.yaml > out.yaml", `${HELM} -f out.yaml`]],
])("%j is predicted", async (lines) => {
  const report = await dropsClaim(lines);
  expect(report).toMatchObject({ introduced: [deletes("web")], unread: [], reviewed: ["shop/web"] });
  expect(report.findings).toHaveLength(1);
});

test.each([
  ["an item", "hosts:\n  - $HOST\n"],
  ["a block of text", 'notes: |\n  password = "${PASSWORD}"\n'],
  ["a comment", "# $ANY\n"],
])("an unknown may stand in %s", async (_, values) => {
  const report = await dropsClaim([`envsubst < ${TEMPLATE} | ${HELM} -f -`], values);
  expect(report).toMatchObject({ introduced: [deletes("web")], unread: [] });
});

test("a variable of the script reaches the chart", async () => {
  const lines = (keeps) => [`export KEEPS=${keeps}`, `envsubst < ${TEMPLATE} | ${HELM} -f -`];
  const report = await reviewOf(repository(lines(true), "persistence: $KEEPS"), {
    "deploy.sh": lines(false).join("\n"),
  });
  expect(report).toMatchObject({ introduced: [deletes("web")], unread: [] });
});

test("a committed file that the script overwrites is not what Helm reads", async () => {
  const lines = [`envsubst < ${TEMPLATE} > deploy/out.yaml`, `${HELM} -f deploy/out.yaml`];
  const base = { ...repository(lines), "deploy/out.yaml": "persistence: true" };
  expect((await reviewOf(base, { [TEMPLATE]: "persistence: false" })).introduced).toEqual([deletes("web")]);
});

test("later values win over those that are filled in", async () => {
  const base = {
    ...repository([`${HELM} -f <(envsubst < ${TEMPLATE}) -f last.yaml`]),
    "last.yaml": "persistence: true",
  };
  const report = await reviewOf(base, { [TEMPLATE]: `${TAGGED}persistence: false` });
  expect(report.reviewed).toEqual(["shop/web"]);
  expect(report.introduced).not.toContain(deletes("web"));
});

test("a template that the change breaks is named with its line", async () => {
  const base = repository([`envsubst < ${TEMPLATE} | ${HELM} -f -`]);
  const report = await reviewOf(base, { [TEMPLATE]: `${TAGGED}mode: a: b` });
  expect(report.conclusion).not.toBe("success");
  expect([...report.findings, ...report.errors]).toMatchObject([{ file: { path: TEMPLATE, line: 3 } }]);
});

test.each([
  ["an unknown key", [`envsubst < ${TEMPLATE} | ${HELM} -f -`], "mode: a\n$MORE: b\n"],
  ["unknown lines", [`envsubst < ${TEMPLATE} | ${HELM} -f -`], "image:\n  ${IMAGE}\n"],
  ["another filter", [`gomplate < ${TEMPLATE} | envsubst | ${HELM} -f -`]],
  ["an addition", [`envsubst < ${TEMPLATE} > out.yaml`, "vault read x >> out.yaml", `${HELM} -f out.yaml`]],
  ["an edit", [`envsubst < ${TEMPLATE} > out.yaml`, "yq -i .a=1 out.yaml", `${HELM} -f out.yaml`]],
  ["a second command", [`${HELM} -f <(envsubst < ${TEMPLATE}; echo 'persistence: true')`]],
])("%s leaves the template unread", async (_, lines, values) => {
  expect(await dropsClaim(lines, values)).toMatchObject({ conclusion: "neutral", unreadPaths: [TEMPLATE] });
});

test("a filter that is not followed is not green beside a change that is", async () => {
  const line = (v) => `sed /line${v}/d ${TEMPLATE} | ${HELM} -f - --set mode=m${v}`;
  expect((await reviewOf(repository([line(1)]), { "deploy.sh": line(2) })).conclusion).toBe("neutral");
});
