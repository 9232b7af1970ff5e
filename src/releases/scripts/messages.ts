// Much of a script only prints messages. No call depends on that, so it is not walked, and its branches make no worlds.

import type { AndOr, Command, CompoundList, PipelineNode } from "unbash";

export type Node = PipelineNode | AndOr | CompoundList;

const DEEPEST = 20;
const PRINTS = /^(echo|printf|sleep|:)$/;
const NO_FILE = /^(\d|\/dev\/\w+)$/;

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
        return areAll(node.items.map(({ body }) => body));
      case "If": {
        const branches = [node, ...node.elif];
        const bodies = [...branches.map((branch) => branch.then), ...(node.else ? [node.else] : [])];
        return branches.every(({ clause }) => isOnlyTest(clause)) && areAll(bodies);
      }
      default:
        return false;
    }
  }
}

function isOnlyTest({ commands }: CompoundList): boolean {
  return commands.every(
    ({ command }) => command.type === "TestCommand" || (command.type === "Command" && command.name?.text === "["),
  );
}
