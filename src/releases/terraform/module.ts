// A module is the Terraform files of one folder.

import { posix } from "node:path";
import { LRUCache } from "lru-cache";
import { groupBy } from "../../kube/json.ts";
import type { Tree } from "../../sources/git/tree.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { PastLimit } from "../scripts/limits.ts";
import type { HclParser } from "./hcl/parser.ts";
import type { Attribute, Block, Body } from "./hcl/syntax.ts";
import { HclSyntaxError, literalOf } from "./hcl/syntax.ts";

export interface BrokenFile {
  path: string;
  /** Completes "FILE is not followed: …". */
  reason: string;
}

export interface Module {
  folder: string;
  blocks: Block[];
  /** Such as `var.size`, `module.web`, `output.name`, `data.aws_vpc.main` and `helm_release.web`. */
  byAddress: Map<string, Block>;
  locals: Map<string, Attribute>;
  broken: BrokenFile[];
}

const OVERRIDE = /(^|[/_])override\.(tf|tofu)$/;
const HAS_ADDRESS = /^(resource|data|module|variable|output)$/;

/** By path and blob. Base and head share most files. */
const parsed = new LRUCache<string, Body>({ maxSize: 20_000_000 });

export function addressOf({ type, labels }: Block): string {
  if (type === "resource") return labels.join(".");
  return [type === "variable" ? "var" : type, ...labels].join(".");
}

/** The folder of the module that a `module` block calls, if its source is a path. */
export function calledFolder(block: Block): string | undefined {
  const source = block.type === "module" ? literalOf(block, "source") : undefined;
  return typeof source === "string" && /^\.\.?(\/|$)/.test(source) ? cleanPath(block.file, "..", source) : undefined;
}

export function parseFile(parser: HclParser, path: string, text: string | undefined): Body | BrokenFile {
  if (text === undefined) return { path, reason: "git lacks it" };
  if (/[\0\uFFFD]/.test(text)) return { path, reason: "it is not UTF-8 text" };
  try {
    return parser.file(text, path);
  } catch (error) {
    if (error instanceof HclSyntaxError || error instanceof PastLimit) return { path, reason: error.message };
    throw error;
  }
}

function overridden(block: Block, override: Block): Block {
  const replaced = new Set(override.blocks.map(({ type }) => type));
  return {
    ...block,
    attributes: new Map([...block.attributes, ...override.attributes]),
    blocks: [...block.blocks.filter(({ type }) => !replaced.has(type)), ...override.blocks],
  };
}

function moduleOf(folder: string, bodies: Body[], broken: BrokenFile[]): Module {
  const all = bodies.flatMap(({ blocks }) => blocks);
  const byAddress = new Map<string, Block>();
  for (const block of all.filter(({ type }) => HAS_ADDRESS.test(type))) {
    const first = byAddress.get(addressOf(block));
    if (!first) byAddress.set(addressOf(block), block);
    else if (OVERRIDE.test(block.file)) byAddress.set(addressOf(block), overridden(first, block));
    else broken.push({ path: block.file, reason: `its block at line ${block.line} has the name of an earlier one` });
  }
  const locals = new Map(all.flatMap(({ type, attributes }) => (type === "locals" ? [...attributes] : [])));
  const blocks = [...byAddress.values(), ...all.filter(({ type }) => !HAS_ADDRESS.test(type))];
  return { folder, blocks, byAddress, locals, broken };
}

/** Overrides come last, and OpenTofu reads `x.tofu` in place of `x.tf`. */
function inReadingOrder(paths: string[]): string[] {
  const names = new Set(paths);
  return paths
    .filter((path) => !path.endsWith(".tf") || !names.has(path.replace(/tf$/, "tofu")))
    .sort((a, b) => Number(OVERRIDE.test(a)) - Number(OVERRIDE.test(b)));
}

/** The files of each module, by its folder. */
export function moduleFiles(tree: Tree): Map<string, string[]> {
  const paths = tree.filesBelow("").filter((path) => /^[^.].*\.(tf|tofu)$/.test(posix.basename(path)));
  return groupBy(paths, (path) => cleanPath(path, ".."));
}

export async function readModules(
  tree: Tree,
  parser: HclParser,
  files: Map<string, string[]>,
): Promise<Map<string, Module>> {
  const { texts } = await tree.textsAtHand([...files.values()].flat());
  const bodyOf = (path: string): Body | BrokenFile => {
    const key = `${path} ${tree.file(path)?.id}`;
    const body = parsed.get(key) ?? parseFile(parser, path, texts.get(path));
    if ("blocks" in body) parsed.set(key, body, { size: (texts.get(path)?.length ?? 0) + 100 });
    return body;
  };
  const modules = [...files].map(([folder, paths]): [string, Module] => {
    const results = inReadingOrder(paths).map(bodyOf);
    const bodies = results.filter((it) => "blocks" in it);
    const broken = results.filter((it) => "reason" in it);
    return [folder, moduleOf(folder, bodies, broken)];
  });
  return new Map(modules);
}
