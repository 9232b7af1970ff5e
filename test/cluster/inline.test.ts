// What a script states itself is what bash and kubectl make of it.
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the shell has the same syntax
import { dirname } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { catalogAt } from "../../src/releases/catalog.ts";
import { runOn, shopRepository } from "../support/catalog.ts";
import { temporaryFolder, writeTree } from "../support/repository.ts";
import { kubectl, newNamespace } from "./cluster.ts";

const APPLIED = "--dry-run=client -o yaml | kubectl apply -f -";
const FILES = {
  "conf/a.conf": "one\r\ntwo é\n",
  "conf/.hidden": "",
  "conf/deeper/b.conf": "three",
  "app.env": '\uFEFF# note\r\n  A=1\r\n\r\nB="two words" # kept\nC=a=b\nD=\n',
};
const hereDocument = (word, value) =>
  `NAME=shop\nkubectl apply -f - <<${word}\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: it}\ndata:\n  a: |\n    ${value}\nEOF`;

test.each([
  `kubectl create configmap it --from-file=conf ${APPLIED}`,
  "kubectl create cm it --from-file conf/ --from-literal 'x=a,b=c' --from-literal=y=",
  "cd conf; kubectl create cm it --from-file=main=a.conf,deeper/b.conf",
  "kubectl create cm it --from-env-file=app.env",
  `kubectl create secret generic it --from-file=conf/a.conf --from-literal=x=y ${APPLIED}`,
  "kubectl create secret generic it --type kubernetes.io/basic-auth --from-literal=username=me",
  hereDocument("EOF", '$NAME ${NAME}s \\$HOME "$NAME" \'$NAME\' \\n \\\\ \\" \\` one \\\n    line'),
  hereDocument("EOF", "\\$HOME \\\\"),
  hereDocument("'EOF'", "$NAME \\$HOME \\\\"),
])("%s", async (text) => {
  const namespace = await newNamespace();
  const cwd = temporaryFolder();
  writeTree(cwd, FILES);
  const env = { PATH: `${dirname(process.env.KUBECTL)}:${process.env.PATH}`, HOME: temporaryFolder() };
  await execa("bash", ["-ec", `kubectl() { command kubectl -n ${namespace} "$@"; }\n${text}`], { cwd, env });

  const repository = shopRepository({ ...FILES, "go.sh": text });
  const catalog = await catalogAt(await runOn(repository), repository.git("rev-parse", "HEAD"));
  const [{ document }] = [...catalog.releases.values()][0].source.manifests.recipe.inline;
  const real = JSON.parse((await kubectl(["get", document.kind, "it", "-n", namespace, "-o", "json"])).stdout);
  expect({ ...document.data }).toEqual(real.data);
  expect(document.type ?? "Opaque").toBe(real.type ?? "Opaque");
});
