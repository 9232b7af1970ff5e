// The logins that Helm itself would use for a registry. They are read anew each time, since many expire within hours.

import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { code } from "../../text/phrases.ts";
import { InputError } from "../errors.ts";
import { runProcess } from "../process.ts";
import type { Login } from "./http.ts";

/** The user name with which Docker marks a password as a refresh token. */
export const REFRESH_TOKEN = "<token>";
const HELPER_TIMEOUT = 30_000;
const DOCKER_HUB = "https://index.docker.io/v1/";

const entrySchema = z
  .object({ auth: z.string(), username: z.string(), password: z.string(), identitytoken: z.string() })
  .partial();
const configSchema = z.object({
  auths: z.record(z.string(), entrySchema).catch({}),
  credHelpers: z.record(z.string(), z.string()).catch({}),
  credsStore: z.string().optional(),
});
const answerSchema = z.object({ Username: z.string(), Secret: z.string() });

function configFiles(): string[] {
  const { HELM_REGISTRY_CONFIG, HELM_CONFIG_HOME, XDG_CONFIG_HOME, DOCKER_CONFIG } = process.env;
  const configHome =
    XDG_CONFIG_HOME || join(homedir(), process.platform === "darwin" ? "Library/Preferences" : ".config");
  return [
    HELM_REGISTRY_CONFIG || join(HELM_CONFIG_HOME || join(configHome, "helm"), "registry/config.json"),
    join(DOCKER_CONFIG || join(homedir(), ".docker"), "config.json"),
  ];
}

function parseJson<Schema extends z.ZodType>(text: string, schema: Schema, what: string): z.output<Schema> {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    throw new InputError(`${what} is not valid`);
  }
}

async function askHelper(helper: string, server: string): Promise<Login | undefined> {
  const program = `docker-credential-${helper}`;
  const options = { env: process.env, input: server, timeout: HELPER_TIMEOUT };
  const { status, output, stoppedBy } = await runProcess(program, ["get"], options);
  if (output.includes("credentials not found")) return undefined;
  if (status !== 0)
    throw new InputError(`the credential helper ${code(program)} failed (${stoppedBy ?? `status ${status}`})`);
  const { Username, Secret } = parseJson(output.toString(), answerSchema, `the answer of ${code(program)}`);
  return Secret ? { username: Username, password: Secret } : undefined;
}

function storedLogin({ auth, username, password = "", identitytoken }: z.infer<typeof entrySchema>): Login | undefined {
  if (identitytoken) return { username: REFRESH_TOKEN, password: identitytoken };
  if (!auth) return username ? { username, password } : undefined;
  const [name = "", ...rest] = Buffer.from(auth, "base64").toString().split(":");
  return { username: name, password: rest.join(":") };
}

export async function registryLogin(host: string): Promise<Login | undefined> {
  const server = /^(registry-1\.)?docker\.io$/.test(host) ? DOCKER_HUB : host;
  const isForServer = ([key]: [string, unknown]): boolean =>
    key === server || key.replace(/^https?:\/\/|\/.*/g, "") === host;
  for (const file of configFiles()) {
    const text = await readFile(file, "utf8").catch(() => "");
    const { auths, credHelpers, credsStore } = parseJson(
      text.trim() || "{}",
      configSchema,
      `the registry configuration ${code(file)}`,
    );
    const helper = Object.entries(credHelpers).find(isForServer)?.[1] ?? credsStore;
    const login = helper
      ? await askHelper(helper, server)
      : storedLogin(Object.entries(auths).find(isForServer)?.[1] ?? {});
    if (login) return login;
  }
  return undefined;
}
