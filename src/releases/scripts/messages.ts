// Much of a script only prints messages. No call depends on that, so it is not walked, and its branches make no worlds.

import type { AndOr, Command, CompoundList, PipelineNode, TestExpression } from "unbash";

export type Node = PipelineNode | AndOr | CompoundList;

const DEEPEST = 20;
const PRINTS = /^(echo|printf|sleep|:)$/;
const NO_FILE = /^(\d|\/dev\/\w+)$/;
/** What such a variable is compared with is a place that the script deploys to. */
const PICKS_PLACE = /\$\{?(\w+_)?(env|environment|stage|namespace|ns|cluster|context)\b/i;

export class Messages {
  readonly #bodyOf: (name: string) => Node | undefined;
  #known = new WeakMap<Node, boolean>();

  /** `bodyOf` gives the functions that are defined so far. */
  constructor(bodyOf: (name: string) => Node | undefined) {
    this.#bodyOf = bodyOf;
  }

  /** For when a name gets another meaning. */
  forget(): void {
    this.#known = new WeakMap();
  }

  areAllOf(node: Node, depth = 0): boolean {
    const known = this.#known.get(node);
    if (known !== undefined) return known;
    // It also ends a function that calls itself.
    const isMessage = depth < DEEPEST && this.#judge(node, depth + 1);
    this.#known.set(node, isMessage);
    return isMessage;
  }

  #isMessage({ name, prefix, redirects }: Command, depth: number): boolean {
    const writesNoFile = redirects.every((it) => it.type === "Redirect" && NO_FILE.test(it.target?.text ?? ""));
    if (!name || prefix.length > 0 || !writesNoFile) return false;
    const body = this.#bodyOf(name.text);
    return body ? this.areAllOf(body, depth) : PRINTS.test(name.text);
  }

  #judge(node: Node, depth: number): boolean {
    const areAll = (nodes: Node[]): boolean => nodes.every((it) => this.areAllOf(it, depth));
    switch (node.type) {
      case "Command":
        return this.#isMessage(node, depth);
      case "CompoundList":
        return areAll(node.commands.map(({ command }) => command));
      case "BraceGroup":
        return areAll([node.body]);
      case "Case":
        return !PICKS_PLACE.test(node.word.text) && areAll(node.items.map(({ body }) => body));
      case "If": {
        const branches = [node, ...node.elif];
        const bodies = [...branches.map((branch) => branch.then), ...(node.else ? [node.else] : [])];
        return branches.every(({ clause }) => isIdleTest(clause)) && areAll(bodies);
      }
      default:
        return false;
    }
  }
}

function comparesPlace(test: TestExpression): boolean {
  if (test.type === "TestBinary") return PICKS_PLACE.test(test.left.text);
  if (test.type === "TestLogical") return test.operands.some(comparesPlace);
  return test.type === "TestGroup" && comparesPlace(test.expression);
}

function isIdleTest({ commands }: CompoundList): boolean {
  return commands.every(({ command }) => {
    if (command.type === "TestCommand") return !comparesPlace(command.expression);
    return command.type === "Command" && command.name?.text === "[" && !PICKS_PLACE.test(command.args[0]?.text ?? "");
  });
}
