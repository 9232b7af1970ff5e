// Follows a guide as its reader would: one shell runs each `$` line, and YAML that starts with `# PATH` is saved there.
import { readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { CLI, ROOT, temporaryFolder } from "./repository.ts";

const FOLDER = join(ROOT, "docs/guides");
const BREAK = "=== next command ===\n";

function stepsOf(page) {
  return [...page.matchAll(/^```(console|yaml)\n([\s\S]*?)^```/gm)].flatMap(([, language, text]) => {
    if (language === "console") {
      const commands = text.split(/^\$ /m).slice(1);
      return commands.map((part) => ({ command: part.split("\n")[0], shown: part.replace(/.*\n/, "") }));
    }
    const path = /^# (\S+)\n/.exec(text)?.[1];
    return path ? { command: `mkdir -p "$(dirname ${path})" && cat > ${path} <<'END'\n${text}END`, shown: "" } : [];
  });
}

export const GUIDES = readdirSync(FOLDER).map((name) => {
  const page = readFileSync(join(FOLDER, name), "utf8");
  return { name, steps: stepsOf(page), needsCluster: /^\$ \.\/deploy\.sh/m.test(page) };
});

/** `…` stands for any text. */
function fits(printed, shown) {
  const parts = shown.split(/…\n?/).map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return new RegExp(`^${parts.join("[\\s\\S]*")}$`).test(printed);
}

/** Gives the steps back, each with what it printed where that is not what the guide shows. */
export async function follow(steps, { programs = {}, env = {} } = {}) {
  const bin = temporaryFolder();
  writeFileSync(join(bin, "chart-drift"), `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`, { mode: 0o755 });
  for (const [name, path] of Object.entries(programs)) symlinkSync(path, join(bin, name));
  const script = steps.map(({ command }) => `${command}\nstatus=$?; printf '${BREAK}'; (exit $status)`).join("\n");
  const { stdout } = await execa("bash", ["-c", script], {
    cwd: ROOT,
    env: { ...env, PATH: `${bin}:${process.env.PATH}` },
    stripFinalNewline: false,
    reject: false,
  });
  const outputs = stdout.split(BREAK);
  return steps.map((step, index) => (fits(outputs[index], step.shown) ? step : { ...step, shown: outputs[index] }));
}
