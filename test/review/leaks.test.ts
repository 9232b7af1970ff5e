import fc from "fast-check";
import { expect, test } from "vitest";
import { WEB } from "../support/check.ts";
import { APP, written } from "../support/judge.ts";
import {
  chart,
  configMap,
  deployment,
  env,
  FROM_CONFIG,
  FROM_SECRET,
  manifest,
  object,
  secret,
} from "../support/objects.ts";
import { cli, Repository, temporaryFile } from "../support/repository.ts";

const suffixes = fc.sample(fc.stringMatching(/^[a-z\d]{1,6}[ "'`:#|*@]{0,3}[a-z]{0,4}$/), { seed: 11, numRuns: 3 });

/** `deployed` fills the places that the diff may show when they come from the repository. */
function objectsWith(marked, deployed) {
  const open = deployed ? marked : "plain";
  const container = {
    envFrom: [...FROM_CONFIG, ...FROM_SECRET],
    env: env({ MODE: marked, TOKEN: marked, [deployed ? "OLD" : "NEW"]: marked }),
    args: [open, "--password", marked, "-a", marked, `-p${marked}`, `--token=${marked}`],
    livenessProbe: { httpGet: { port: 80, path: `/${open}`, httpHeaders: [{ name: "Authorization", value: marked }] } },
  };
  const copy = { "kubectl.kubernetes.io/last-applied-configuration": JSON.stringify({ marked }), note: open };
  return [
    configMap({
      MODE: open,
      name: open,
      DB_PASSWORD: marked,
      DB_PW: marked,
      URL: `postgres://app:${marked.replace(/\W/g, "").slice(0, -1)}@db`,
      COPY: `x ${marked}-secret`,
      "app.yaml": `level: ${JSON.stringify(open)}\ndb:\n  password: ${JSON.stringify(marked)}\n`,
      "app.ini": `level = ${open}\ncopy = ${marked}-secret\npassword = ${marked}\n`,
    }),
    {
      ...secret({ TOKEN: `${marked}-secret` }),
      data: { KEY: btoa(marked) },
      metadata: { name: "web-secrets", annotations: copy },
    },
    written(deployment(container, { metadata: { annotations: copy } }), "kubectl-edit", [...APP, "args"]),
    written(
      object("example.com/v1", "Widget", "gadget", {
        spec: {
          name: open,
          image: open,
          parts: [{ name: open }],
          hosts: [{ name: `${marked}-secret`, token: marked }],
          env: env({ A: marked }),
          auth: { password: marked },
          inner: { kind: "Secret", stringData: { db: marked } },
        },
      }),
      "kubectl-edit",
      ["spec", "parts", { name: open }],
    ),
  ];
}

test.each(suffixes)("a secret marked %j in every input is in no output", async (suffix) => {
  const [stored, live] = ["stored", "live"].map((side) =>
    temporaryFile(manifest(objectsWith(`canary${side}${suffix}`, true))),
  );
  const side = (name) => ({
    ...chart(objectsWith(`canary${name}${suffix}`, false)),
    "prod.yaml": JSON.stringify({ typo: `canary${name}${suffix}` }),
  });
  const repository = new Repository(side("base"));
  repository.branch("broken", chart("{{ fail .Values.typo }}"));
  repository.branch("invalid", chart("a: *{{ .Values.typo }}"));
  repository.write(side("head"));
  const release = [...WEB, "-f", "prod.yaml", "--set", "other=canaryset", "--manifest", stored, "--live", live];
  const commands = [
    ["check", ...release, "--apply", "server", "--format", "json"],
    ["check", ...release, "--format", "markdown"],
    ["check", ...release, "--format", "sarif"],
    ["check", ...release, "--diff"],
    ["check", ...release, "--diff", "--config", temporaryFile("diff: {inlineEnv: hide}")],
    ["check", ...release, "--head", "broken"],
    ["check", ...release, "--head", "invalid"],
    ["check", ...release, "--base", "broken", "--head", "main", "--all", "--diff"],
    ["audit", ...release, "--format", "json"],
    ["audit", ...release, "--apply", "server", "--all"],
    ["explain", "MODE", ...release],
    [
      "predict",
      "--manifest",
      stored,
      "--live",
      live,
      "--proposed",
      stored,
      "--release",
      "web",
      "-n",
      "shop",
      "--apply",
      "server",
    ],
  ];
  for (const command of commands) {
    const { stdout, stderr, status } = await cli(command, { cwd: repository.folder });
    expect([status < 2, stdout.length > 100], stderr).toEqual([true, true]);
    expect(stdout + stderr).not.toMatch(/canary|Y2FuYXJ5/);
  }
  const shown = await cli(["check", ...release, "--diff", "--show-values"], { cwd: repository.folder });
  expect(shown.stdout).toMatch(/env\[NEW\]/);
  expect(shown.stdout).toMatch(/data\.URL: postgres:\/\/app:canarybase/);
});
