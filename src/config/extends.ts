// A configuration on top of those that it extends.

import * as z from "zod";
import { code } from "../text/phrases.ts";
import { ConfigError, lineOfSetting, parseConfigData, validateConfig } from "./document.ts";
import type { RepositoryConfig } from "./repository.ts";
import { repositoryConfigSchema } from "./repository.ts";

export interface ConfigFile {
  name: string;
  text: string;
}

/** Another repository's file, from its default branch; or why it cannot be had. */
export type ReadExtended = (repository: string) => Promise<ConfigFile | Error>;

export interface LoadedConfig {
  config: RepositoryConfig;
  /** The file whose `releases` count. */
  releasesFile?: ConfigFile;
  /** The repositories that it extends, nearest first, each with its file's text. */
  extended: { repository: string; text: string }[];
}

interface Layer extends LoadedConfig {
  /** As written, so that no default of one file hides a setting of another. */
  data: unknown;
}

const LONGEST_CHAIN = 5;
const extendsSchema = z.object({ extends: repositoryConfigSchema.shape.extends });

function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Mappings merge, and anything else replaces. */
function merged(below: unknown, above: unknown): unknown {
  if (!isMapping(below) || !isMapping(above)) return above ?? below;
  const inherited = new Map(Object.entries(below));
  const own = Object.entries(above).map(([key, value]) => [key, merged(inherited.get(key), value)]);
  return Object.fromEntries([...inherited, ...own]);
}

async function loadExtended(file: ConfigFile, repository: string, read: ReadExtended, seen: string[]): Promise<Layer> {
  const fault = (problem: string, cause?: unknown): ConfigError =>
    new ConfigError(file.name, lineOfSetting(file.text, ["extends"]), problem, { cause });
  if (seen.includes(repository)) throw fault(`\`extends\` leads back to ${code(repository)}`);
  if (seen.length >= LONGEST_CHAIN) throw fault(`\`extends\` leads through more than ${LONGEST_CHAIN} repositories`);
  const found = await read(repository);
  if (found instanceof Error) throw fault(`the policy of ${code(repository)} cannot be read: ${found.message}`, found);
  try {
    const layer = await load({ name: `${repository}/${found.name}`, text: found.text }, read, [...seen, repository]);
    return { ...layer, extended: [{ repository, text: found.text }, ...layer.extended] };
  } catch (error) {
    throw error instanceof ConfigError ? fault(`it extends ${error.message}`, error.cause) : error;
  }
}

async function load(file: ConfigFile, read: ReadExtended, seen: string[]): Promise<Layer> {
  const own = parseConfigData(file.text, file.name);
  const repository = validateConfig(own, file.text, file.name, extendsSchema).extends;
  const below = repository ? await loadExtended(file, repository, read, seen) : undefined;
  const data = merged(below?.data, own);
  return {
    data,
    config: validateConfig(data, file.text, file.name, repositoryConfigSchema),
    releasesFile: isMapping(own) && own.releases ? file : below?.releasesFile,
    extended: below?.extended ?? [],
  };
}

/** Each file must be valid together with those below it, so a fault is found in the file that has it. */
export function loadConfig(file: ConfigFile, read: ReadExtended): Promise<LoadedConfig> {
  return load(file, read, []);
}
