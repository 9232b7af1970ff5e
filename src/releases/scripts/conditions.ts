import type { TestExpression } from "unbash";
import type { Tree } from "../../sources/git/tree.ts";
import { matchesExtended } from "./patterns.ts";
import type { Scope } from "./scope.ts";
import { isKnown, repositoryPath } from "./unknowns.ts";
import { expandText } from "./words.ts";
import type { Branches, World } from "./world.ts";
import { decided, distinctWorlds, whetherEqual } from "./world.ts";

const negated = ({ yes, no }: Branches): Branches => ({ yes: no, no: yes });

/** The worlds in which `test` with these words holds, and those in which it does not. */
export function testWords(words: string[], world: World, tree: Tree): Branches {
  const [first = "", second = "", third = ""] = words;
  if (first === "!") {
    const negations = words.findIndex((word) => word !== "!");
    const branches = testWords(negations < 0 ? [] : words.slice(negations), world, tree);
    return negations % 2 === 0 ? branches : negated(branches);
  }
  if (words.length === 3 && /^(==?|!=)$/.test(second)) {
    const branches = isKnown(third) ? whetherEqual(world, first, third) : whetherEqual(world, third, first);
    return second === "!=" ? negated(branches) : branches;
  }
  if (words.length === 2 && first === "-z") return whetherEqual(world, second, "");
  if (words.length === 2 && first === "-n") return negated(whetherEqual(world, second, ""));
  const path = words.length === 2 && /^-[fdesr]$/.test(first) ? repositoryPath(world.folder, second) : undefined;
  // A file that the repository lacks may be made by the deploy.
  if (path !== undefined && isKnown(path) && tree.find(path)) return { yes: [world], no: [] };
  return { yes: [world], no: [world] };
}

/** The same for `[[ … ]]`. */
export function testExpression(test: TestExpression, scope: Scope): Branches {
  const { world } = scope;
  const { tree } = scope.files;
  switch (test.type) {
    case "TestUnary":
      return testWords([test.operator, expandText(test.operand, scope)], world, tree);
    case "TestBinary": {
      const left = expandText(test.left, scope);
      // As it is written, so that one with quotes or variables stays open.
      if (test.operator === "=~") return decided(world, matchesExtended(left, test.right.text));
      return testWords([left, test.operator, expandText(test.right, scope)], world, tree);
    }
    case "TestGroup":
      return testExpression(test.expression, scope);
    case "TestNot":
      return negated(testExpression(test.operand, scope));
    case "TestLogical": {
      const steps = test.operands.map((operand) => (from: World) => testExpression(operand, { ...scope, world: from }));
      return chain(
        world,
        steps,
        steps.map(() => test.operator),
      );
    }
  }
}

/** Runs `a && b || c`. `operators[0]` stands between the first two steps. */
export function chain(world: World, steps: ((world: World) => Branches)[], operators: readonly string[]): Branches {
  let branches: Branches = { yes: [world], no: [] };
  for (const [index, step] of steps.entries()) {
    const isOr = operators[index - 1] === "||";
    const results = (isOr ? branches.no : branches.yes).map(step);
    branches = {
      yes: distinctWorlds([...results.flatMap(({ yes }) => yes), ...(isOr ? branches.yes : [])]),
      no: distinctWorlds([...results.flatMap(({ no }) => no), ...(isOr ? [] : branches.no)]),
    };
  }
  return branches;
}
