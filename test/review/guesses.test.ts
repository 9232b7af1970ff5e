// No command may answer differently for a right guess at a Secret's value than for a wrong one.
import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { WEB } from "../support/check.ts";
import { chart, deployment, env, FROM_SECRET, manifest, secret } from "../support/objects.ts";
import { cli, Repository, temporaryFile } from "../support/repository.ts";

const objects = (password, checksum, more = {}) => [
  { ...secret({ PASSWORD: password }), ...more },
  deployment(
    { envFrom: FROM_SECRET, env: env({ PASSWORD: password === "hunter-two" ? "other" : password }) },
    { template: { annotations: { "checksum/secret": checksum } } },
  ),
];
const TEMPLATES = ["{{ .Values.guess }}", "{{ .Values.guess | sha256sum }}"];

test.each([
  ["a Secret", {}],
  ["an immutable Secret", { immutable: true }],
])("guesses at %s tell nothing", async (_, more) => {
  const real = objects("hunter-two", createHash("sha256").update("hunter-two").digest("hex"), more);
  const stored = ["--manifest", temporaryFile(manifest(real))];
  const repository = new Repository({ ...chart(objects(...TEMPLATES, more)), "chart/values.yaml": "guess: committed" });
  const answers = async (guess) => {
    const head = repository.branch("guess", { "chart/values.yaml": `guess: ${guess}` });
    const set = ["--set", `guess=${guess}`];
    const commands = [stored, [...stored, "--live", stored[1]]].flatMap((state) => [
      ["check", "--head", "guess", ...state],
      ["check", "--head", "guess", ...state, "--apply", "server", "--show-values"],
      ["check", "--head", "main", "--all", ...set, ...state],
      ["audit", ...set, ...stored, "--live", stored[1], "--apply", state === stored ? "client" : "server"],
      ["explain", "PASSWORD", ...set, ...state, "--show-values"],
      ["explain", "guess", ...set, ...state, "--show-values"],
    ]);
    const results = [];
    for (const command of commands) {
      const { status, stdout, stderr } = await cli([...command, ...WEB, "--format", "json"], {
        cwd: repository.folder,
      });
      results.push([
        command[0],
        status,
        stderr,
        stdout
          .replaceAll(head, "")
          .replaceAll(guess, "GUESS")
          .replace(/"gitId": "\w+"/g, ""),
      ]);
    }
    return results;
  };
  const wrong = await answers("hunter-one");
  expect(wrong.filter(([, status, , stdout]) => status > 1 || stdout.length < 100)).toEqual([]);
  expect(await answers("hunter-two")).toEqual(wrong);
});
