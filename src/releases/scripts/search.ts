// Finds the files that may run Helm or kubectl.

import { posix } from "node:path";
import { CONFIG_FILES } from "../../config/repository.ts";
import { searchTree } from "../../sources/git/search.ts";
import type { Entry } from "../../sources/git/tree.ts";
import { DOCKERFILE } from "../../suspects/file-kinds.ts";
import type { ExtractionContext } from "../extractor.ts";

const PATHSPECS = [
  "*.sh",
  "*.bash",
  "*.mk",
  "*akefile",
  ".github/*.yml",
  ".github/*.yaml",
  ".circleci/*.yml",
  ".gitlab-ci.yml",
  "azure-pipelines.yml",
];
const ANY_TEXT = [""];
const MOST_BARE_SCRIPTS = 500;

export interface Tool {
  title: string;
  /** A script that runs it holds one of these. */
  words: string[];
  named: RegExp;
  /** Finds the scripts that may deploy with it. */
  deploys: RegExp;
}

export const HELM: Tool = {
  title: "Helm",
  words: ["helm", "HELM"],
  named: /helm/i,
  deploys: /helm[\s\S]{0,200}?\b(upgrade|install)\b/i,
};
export const KUBECTL: Tool = {
  title: "kubectl",
  words: ["kubectl", "KUBECTL", "oc apply", "oc create", "oc -"],
  named: /kubectl|\boc /i,
  deploys: /(kubectl|\boc\b)[\s\S]{0,200}?\b(apply|create (configmap|cm|secret))\b/i,
};

function mayBeBareScript({ path, type, isExecutable }: Entry): boolean {
  if (type !== "file" || posix.extname(path)) return false;
  return (isExecutable || /(^|\/)(bin|scripts?)\//.test(path)) && !DOCKERFILE.test(path);
}

/** The text of every file that the shell may have to read; none unless one of them deploys with the tool. */
export async function scriptTexts({ tree, isFixture }: ExtractionContext, tool: Tool): Promise<Map<string, string>> {
  const bare = tree.entries.filter(mayBeBareScript);
  const pathspecs = [...PATHSPECS, ...bare.slice(0, MOST_BARE_SCRIPTS).map(({ path }) => `:(literal)${path}`)];

  const find = async (words: string[]): Promise<Map<string, string>> => {
    const paths = (await searchTree(tree, words, pathspecs)).map(({ path }) => path);
    const texts = await tree.texts(
      paths.filter((path) => !isFixture(path.replace(/^\.github\//, "")) && !CONFIG_FILES.some((it) => it === path)),
    );
    return new Map([...texts].filter(([, text]) => !/^#!(?!.*sh\b)/.test(text)));
  };
  const naming = await find(tool.words);
  return [...naming.values()].some((text) => tool.deploys.test(text)) ? find(ANY_TEXT) : new Map();
}
