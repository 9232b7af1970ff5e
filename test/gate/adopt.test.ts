import { test } from "vitest";
import { chart, configMap, deployment, manifest } from "../support/objects.ts";
import { cliJson, Repository, temporaryFile } from "../support/repository.ts";

const web = (tag, mode, fixed) => [deployment({ image: `web:${tag}` }), configMap({ MODE: mode, FIXED: fixed })];
const FILES = {
  ...chart(web("{{ .Values.image.tag }}", "{{ index .Values `app.mode` }}", "same")),
  "chart/values.yaml": "image: {tag: v1}\nmodeOfOthers: safe\napp.mode: safe\nunused: same\n",
  "prod.yaml": "image: {tag: v2}\n",
};

test.concurrent.for([["audit"], ["check", "--all"]])(
  "%s names the value that adopts a hand edit, where a render proves it",
  async (command, { expect }) => {
    const flags = ["--chart", "chart", "-f", "prod.yaml", "--release", "web", "-n", "shop"];
    const stored = ["--manifest", temporaryFile(manifest(web("v2", "safe", "same")))];
    const live = ["--live", temporaryFile(manifest(web("hotfix", "fast", "edited")))];
    const { findings } = await cliJson([...command, ...flags, ...stored, ...live], {
      cwd: new Repository(FILES).folder,
    });
    const adoptionOf = (end) => findings.find(({ path }) => path?.endsWith(end)).adopt;
    expect(adoptionOf("image")).toEqual({ file: "prod.yaml", path: "image.tag" });
    expect(adoptionOf("MODE")).toEqual({ file: "prod.yaml", path: "app\\.mode" });
    expect(adoptionOf("FIXED")).toBeUndefined();
  },
);
