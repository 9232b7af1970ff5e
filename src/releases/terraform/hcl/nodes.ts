// Reading the nodes of tree-sitter's HCL grammar.

import type { Node } from "web-tree-sitter";
import type { Expression, Loop } from "./syntax.ts";
import { HclSyntaxError } from "./syntax.ts";

export type Convert = (node: Node) => Expression;

export const lineOf = (node: Node): number => node.startPosition.row + 1;

export const childrenOf = (node: Node): Node[] => node.children.filter(({ type }) => type !== "comment");

export const childrenOfType = (node: Node, type: string): Node[] => node.children.filter((it) => it.type === type);

export const hasChild = (node: Node, type: string): boolean => node.children.some((it) => it.type === type);

export function childOfType(node: Node, type: string, position = 0): Node {
  const child = childrenOfType(node, type)[position];
  if (!child) throw new HclSyntaxError(lineOf(node));
  return child;
}

export function loopOf(node: Node, convert: Convert): Loop {
  const [first = "", second] = childrenOfType(node, "identifier").map(({ text }) => text);
  const collection = convert(childOfType(node, "expression"));
  return second === undefined ? { valueName: first, collection } : { keyName: first, valueName: second, collection };
}
