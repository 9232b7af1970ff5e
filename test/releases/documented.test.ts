// Values whose Helm command is only written down.
import { expect, test } from "vitest";
import { reviewOf } from "../support/catalog.ts";
import { archive, serve } from "../support/chart-server.ts";
import { claim, manifest } from "../support/objects.ts";

const VALUES = "store/values.yaml";
const NO_CLAIM = { [VALUES]: "persistence: false" };
const INSTALL = "helm upgrade --install db acme/store -n shop";

async function hostedChart() {
  const content = archive({
    "store/Chart.yaml": "apiVersion: v2\nname: store\nversion: 1.0.0\n",
    "store/templates/claim.yaml": `{{ if .Values.persistence }}\n${manifest(claim())}\n{{ end }}`,
    "store/templates/mode.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: mode}}",
  });
  const index = { entries: { store: [{ version: "1.0.0", urls: ["store.tgz"] }] } };
  return serve({ "/index.yaml": JSON.stringify(index), "/store.tgz": content });
}

async function reviewWith(notes, head = NO_CLAIM) {
  const { url, requests } = await hostedChart();
  const withUrl = (files) =>
    Object.fromEntries(Object.entries(files).map(([path, text]) => [path, text.replace("URL", url)]));
  const base = { [VALUES]: "persistence: true", "README.md": "    helm repo add acme URL", ...notes };
  return { ...(await reviewOf(withUrl(base), withUrl(head))), requests };
}

test.each([
  ["store/README.md", `\`\`\`sh\n${INSTALL} -f values.yaml\n\`\`\``],
  ["store/notes.txt", `\uFEFF$ ${INSTALL} \\ \r\n  --values ./values.yaml \\\r\n  --set password=<your password>\r\n`],
  ["docs/setup.md", `Run \`${INSTALL} -f ${VALUES}\` once, and \`helm uninstall db -n shop\` to end it.`],
  ["docs/setup.md", `helm install db store --repo URL -n shop -f ${VALUES} # the database`],
])("a command in %s is reviewed as a guess: %j", async (path, text) => {
  const report = await reviewWith({ [path]: text });
  expect(report).toMatchObject({
    reviewed: ["shop/db"],
    introduced: ["warning pending-deletion data"],
    unread: [],
    conclusion: "neutral",
  });
  expect(report.notes.join()).toContain(`as written in \`${path}\``);
});

test("so is one in a comment of the file itself", async () => {
  const note = `# ${INSTALL} \\\n#   -f values.yaml\n`;
  const report = await reviewWith({ [VALUES]: `${note}persistence: true` }, { [VALUES]: `${note}persistence: false` });
  expect(report.introduced).toEqual(["warning pending-deletion data"]);
});

test.each([
  ["it means another file", { "other/README.md": `${INSTALL} -f values.yaml`, "other/values.yaml": "" }],
  ["its repository is not known", { "store/README.md": "helm install db other/store -f values.yaml" }],
  ["it is only spoken of", { "store/README.md": `Never ${INSTALL} -f values.yaml` }],
  [
    "something else deploys the file",
    { "store/README.md": `${INSTALL} -f values.yaml`, Jenkinsfile: `sh '${INSTALL} -f ${VALUES}'` },
  ],
])("the file stays unread if %s", async (_, notes) => {
  expect(await reviewWith(notes)).toMatchObject({ reviewed: [], unreadPaths: [VALUES], requests: [] });
});

test("a repository that only the pull request names is not asked", async () => {
  const report = await reviewWith({}, { ...NO_CLAIM, "store/README.md": `${INSTALL} -f values.yaml` });
  expect(report).toMatchObject({ unreadPaths: [VALUES], requests: [], waiting: [] });
  expect(report.unchecked).toContain("is new to this repository");
});

test("every command that names the file counts", async () => {
  const notes = { "store/README.md": `${INSTALL} -f values.yaml`, "docs/eu.md": `${INSTALL}-eu -f ${VALUES}` };
  expect((await reviewWith(notes)).reviewed.sort()).toEqual(["shop-eu/db", "shop/db"]);
  const withUnknown = await reviewWith({ ...notes, "docs/us.md": `helm install cache other/store -f ${VALUES}` });
  expect(withUnknown.unreadPaths).toEqual([VALUES]);
});

test("a login in a repository's address is not shown", async () => {
  const command = "helm install db store --repo http://me:hunter2@127.0.0.1:1 -f values.yaml";
  const report = await reviewWith({ "store/README.md": command });
  expect(report.unchecked).toContain("127.0.0.1:1");
  expect(JSON.stringify(report)).not.toContain("hunter2");
});
