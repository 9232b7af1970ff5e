import { createPrivateKey } from "node:crypto";
import { parseEnv } from "node:util";
import * as z from "zod";
import type { OperatorSettings } from "../config/operator.ts";
import type { Credentials } from "../github/app.ts";
import { InputError } from "../sources/errors.ts";
import { readTextFile } from "../sources/text.ts";

const environmentSchema = z.object({
  WEBHOOK_SECRET: z
    .string("is not set; without it, anyone could send events")
    .refine((secret) => secret !== "development", "must not be Probot's well-known default"),
  APP_ID: z.coerce.number("must be the App's numeric id").int().positive(),
  PRIVATE_KEY: z.string().optional(),
  PRIVATE_KEY_PATH: z.string().optional(),
  GITHUB_API_URL: z
    .url({ protocol: /^https?$/, error: "must be an address such as https://HOST/api/v3" })
    .default("https://api.github.com"),
  HOST: z.string().optional(),
  PORT: z.coerce.number("must be a port number").int().min(0).max(65_535).default(3000),
  REDIS_URL: z.url({ protocol: /^rediss?$/, error: "must be a redis:// or rediss:// address" }).optional(),
  LOG_LEVEL: z.enum(["debug", "info", "warn", "error"], "must be debug, info, warn or error").default("info"),
});

export interface ServerEnvironment extends Credentials {
  host?: string;
  port: number;
  redisUrl?: string;
  logLevel: string;
}

/** Where the App listens and finds GitHub, which is known before it has credentials. */
export function readAddresses(): Pick<ServerEnvironment, "apiUrl" | "host" | "port"> {
  const env = parsed(environmentSchema.pick({ GITHUB_API_URL: true, HOST: true, PORT: true }), {});
  return { apiUrl: env.GITHUB_API_URL.replace(/\/$/, ""), host: env.HOST, port: env.PORT };
}

/** What the process's own environment sets wins over `stored`. */
function parsed<Schema extends z.ZodType>(schema: Schema, stored: object): z.output<Schema> {
  const own = Object.entries(process.env).filter(([, value]) => value);
  const { data, error } = schema.safeParse({ ...stored, ...Object.fromEntries(own) });
  if (error) throw new InputError(`${String(error.issues[0]?.path[0])} ${error.issues[0]?.message}`);
  return data;
}

export async function readEnvironment(
  { chartRepositories }: OperatorSettings,
  credentials?: string,
): Promise<ServerEnvironment> {
  // Node's parser trips over a line of spaces.
  const stored = credentials ? (await readTextFile(credentials)).replace(/\s*[\r\n]\s*/g, "\n") : "";
  const env = parsed(environmentSchema, parseEnv(stored));
  const privateKey = env.PRIVATE_KEY_PATH
    ? await readTextFile(env.PRIVATE_KEY_PATH)
    : (env.PRIVATE_KEY ?? "").replaceAll("\\n", "\n");
  try {
    createPrivateKey(privateKey);
  } catch {
    throw new InputError("PRIVATE_KEY or PRIVATE_KEY_PATH must give the App's private key, in PEM");
  }
  const unset = chartRepositories.find(({ passwordEnv }) => passwordEnv && !process.env[passwordEnv]);
  if (unset)
    throw new InputError(
      `${unset.passwordEnv} is not set, though the settings name it as a chart repository's password`,
    );
  return {
    appId: env.APP_ID,
    privateKey,
    webhookSecret: env.WEBHOOK_SECRET,
    apiUrl: env.GITHUB_API_URL.replace(/\/$/, ""),
    host: env.HOST,
    port: env.PORT,
    redisUrl: env.REDIS_URL,
    logLevel: env.LOG_LEVEL,
  };
}
