// Parses HCL with tree-sitter's grammar, as WebAssembly.

import { createRequire } from "node:module";
import type * as TreeSitter from "web-tree-sitter";
import { keepWithin, MOST_PARSING_STEPS } from "../limits.ts";
import { childOfType, childrenOf, childrenOfType, lineOf } from "./nodes.ts";
import { expressionOf } from "./parse-expression.ts";
import { hereDocument } from "./parse-template.ts";
import type { Block, Body, Expression } from "./syntax.ts";
import { HclSyntaxError } from "./syntax.ts";

type Node = TreeSitter.Node;

const END_OF_TEMPLATE = "END_OF_THE_TEMPLATE_FILE";

function firstFault(root: Node): Node {
  let node = root;
  for (;;) {
    const faulty = node.children.find(({ hasError, isMissing }) => hasError || isMissing);
    if (!faulty) return node;
    node = faulty;
  }
}

function blockOf(node: Node, file: string, depth: number): Block {
  const [type = "", ...labels] = node.children
    .filter((it) => it.type === "identifier" || it.type === "string_lit")
    .map(({ text }) => text.replace(/^"|"$/g, ""));
  return { type, labels, file, line: lineOf(node), text: node.text, ...bodyOf(node, file, depth + 1) };
}

/** The grammar ignores line breaks, so it takes some text that HCL refuses. */
function bodyOf(parent: Node, file: string, depth: number): Body {
  keepWithin("levels", depth);
  const body: Body = { attributes: new Map(), blocks: [] };
  let lastRow = -1;
  for (const node of childrenOfType(parent, "body").flatMap(childrenOf)) {
    const line = lineOf(node);
    if (node.startPosition.row === lastRow) throw new HclSyntaxError(line);
    lastRow = node.endPosition.row;
    if (node.type === "block") {
      body.blocks.push(blockOf(node, file, depth));
      continue;
    }
    const name = childOfType(node, "identifier").text;
    const value = childOfType(node, "expression");
    if (body.attributes.has(name) || lineOf(value) !== line) throw new HclSyntaxError(line);
    body.attributes.set(name, { value: expressionOf(value), file, line });
  }
  return body;
}

/** Each method throws an `HclSyntaxError` or `PastLimit`. */
export class HclParser {
  static #loading: Promise<HclParser> | undefined;
  readonly #parser: TreeSitter.Parser;

  private constructor(parser: TreeSitter.Parser) {
    this.#parser = parser;
  }

  static load(): Promise<HclParser> {
    HclParser.#loading ??= HclParser.#load();
    return HclParser.#loading;
  }

  static async #load(): Promise<HclParser> {
    // The package finds its WebAssembly beside itself, so it must stay out of the bundle.
    const load = createRequire(import.meta.url);
    const { Parser, Language } = load("web-tree-sitter") as typeof TreeSitter;
    await Parser.init();
    const grammar = await Language.load(load.resolve("@tree-sitter-grammars/tree-sitter-hcl/tree-sitter-hcl.wasm"));
    return new HclParser(new Parser().setLanguage(grammar));
  }

  #parse<Result>(text: string, read: (root: Node) => Result): Result {
    keepWithin("file", text.length);
    let steps = 0;
    let faultAt: number | undefined;
    // Recovery from an error can take very long, and nothing after the first one is used.
    const progressCallback = ({ hasError, currentOffset }: TreeSitter.ParseState): boolean => {
      if (hasError) faultAt ??= currentOffset / 2;
      steps += hasError ? 500 : 1;
      return steps > MOST_PARSING_STEPS;
    };
    this.#parser.reset();
    const tree = this.#parser.parse(text, null, { progressCallback });
    if (!tree) {
      if (faultAt === undefined) keepWithin("parsing", steps);
      throw new HclSyntaxError(text.slice(0, faultAt).split("\n").length);
    }
    try {
      if (tree.rootNode.hasError) throw new HclSyntaxError(lineOf(firstFault(tree.rootNode)));
      return read(tree.rootNode);
    } finally {
      tree.delete();
    }
  }

  file(text: string, path: string): Body {
    return this.#parse(`${text}\n`, (root) => {
      const [json] = childrenOfType(root, "object");
      if (json) throw new HclSyntaxError(lineOf(json));
      return bodyOf(root, path, 0);
    });
  }

  /** The text of a file for `templatefile`. */
  template(text: string): Expression {
    return this.#parse(`text = <<${END_OF_TEMPLATE}\n${text}\n${END_OF_TEMPLATE}\n`, (root) => {
      const [document] = root.descendantsOfType("heredoc_template");
      if (!document || text.includes(END_OF_TEMPLATE)) throw new HclSyntaxError(1);
      return hereDocument(document, expressionOf, true);
    });
  }
}
