import { posix } from "node:path";
import { liesUnder } from "../config/glob.ts";
import { cleanPath, type Tree } from "../sources/git/tree.ts";

const ALWAYS = /^(test-?data|__tests__|(__)?fixtures(__)?|e2e|node_modules|vendor|\.github)$/;
const THIRD_PARTY = /(^|\/)(node_modules|vendor)\//;
const HOLDS_ENVIRONMENTS = /^(clusters?|envs?|environments?|overlays|stages|values)$/;
const OTHER_ENVIRONMENTS = ["dev", "development", "staging", "stage", "uat", "qa", "preprod", "prod", "production"];

/** `test` is an environment where it stands among environments. */
function isEnvironment(tree: Tree, parent: string): boolean {
  const hasSibling = OTHER_ENVIRONMENTS.some((name) => tree.find(cleanPath(parent, name)));
  return hasSibling || HOLDS_ENVIRONMENTS.test(posix.basename(parent));
}

/** Whether the path holds test data and the like. `named` are the patterns of the configuration. */
export function isFixture(tree: Tree, named: string[], path: string): boolean {
  const names = path.split("/");
  const isFixtureFolder = (name: string, index: number): boolean =>
    ALWAYS.test(name) || name === "tests" || (name === "test" && !isEnvironment(tree, names.slice(0, index).join("/")));
  return names.some(isFixtureFolder) && !liesUnder(named, path);
}

/** Whether a command that names the path is a test. What others wrote is deployed like anything else. */
export function isTestInput(context: { isFixture(path: string): boolean }, path: string): boolean {
  return !THIRD_PARTY.test(path) && context.isFixture(path);
}
