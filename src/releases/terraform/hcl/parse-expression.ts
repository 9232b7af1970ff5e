import type { Node } from "web-tree-sitter";
import { keepWithin } from "../limits.ts";
import type { Convert } from "./nodes.ts";
import { childOfType, childrenOf, childrenOfType, hasChild, lineOf, loopOf } from "./nodes.ts";
import { hereDocument, quotedTemplate } from "./parse-template.ts";
import type { Expression, Step } from "./syntax.ts";
import { HclSyntaxError, literal } from "./syntax.ts";

const isStep = ({ type }: Node): boolean => type === "get_attr" || type === "index" || type === "splat";

function stepsOf(node: Node, convert: Convert): Step[] {
  if (node.type === "get_attr")
    return [{ kind: "index", key: literal(childOfType(node, "identifier").text), isAttribute: true }];
  const [inner = node] = childrenOf(node);
  if (inner.type === "legacy_index") return [{ kind: "index", key: literal(Number(inner.text.slice(1))) }];
  if (inner.type === "new_index") return [{ kind: "index", key: convert(childOfType(inner, "expression")) }];
  // The older `.*` takes only attributes from each item. An index then applies to the list.
  const following = childrenOf(inner).filter(isStep);
  const bracket = inner.type === "attr_splat" ? following.findIndex(({ text }) => text.startsWith("[")) : -1;
  const steps = following.flatMap((it) => stepsOf(it, convert));
  if (bracket < 0) return [{ kind: "splat", steps }];
  return [{ kind: "splat", steps: steps.slice(0, bracket) }, ...steps.slice(bracket)];
}

/** The grammar has no node for a term: its parentheses and steps lie side by side. */
function termOf(nodes: Node[], parent: Node, convert: Convert): Expression {
  const first = nodes.find(({ isNamed }) => isNamed);
  if (!first) throw new HclSyntaxError(lineOf(parent));
  const source = convert(first);
  const steps = nodes.filter(isStep).flatMap((it) => stepsOf(it, convert));
  return steps.length > 0 ? { kind: "traversal", source, steps } : source;
}

function operationOf(node: Node, convert: Convert): Expression {
  const nodes = childrenOf(node);
  const position = nodes.findIndex(({ isNamed, type }) => !isNamed && type !== "(" && type !== ")");
  const sides = [nodes.slice(0, position), nodes.slice(position + 1)].filter((side) => side.length > 0);
  const operands = sides.map((side) => termOf(side, node, convert));
  return { kind: "operation", operator: nodes[position]?.type ?? "", operands };
}

/** The grammar groups `a ? b : c ? d : e` from the left, and HCL from the right. */
function conditionalOf(node: Node, convert: Convert): Expression {
  let whenFalse = convert(childOfType(node, "expression", 2));
  let whenTrue = convert(childOfType(node, "expression", 1));
  let first = childOfType(node, "expression");
  for (let depth = 0; hasChild(first, "conditional"); depth++) {
    keepWithin("levels", depth);
    const outer = childOfType(first, "conditional");
    whenFalse = { kind: "conditional", condition: convert(childOfType(outer, "expression", 2)), whenTrue, whenFalse };
    whenTrue = convert(childOfType(outer, "expression", 1));
    first = childOfType(outer, "expression");
  }
  return { kind: "conditional", condition: convert(first), whenTrue, whenFalse };
}

function entryOf(node: Node, convert: Convert): [Expression, Expression] {
  const written = childOfType(node, "expression");
  const key = convert(written);
  const isBareName = key.kind === "variable" && !hasChild(written, "(");
  const isKeyword = key.kind === "literal" && key.value === null;
  return [isBareName || isKeyword ? literal(written.text) : key, convert(childOfType(node, "expression", 1))];
}

function forOf(node: Node, convert: Convert): Expression {
  const makesObject = node.type === "for_object_expr";
  const [filter] = childrenOfType(node, "for_cond");
  return {
    kind: "for",
    loop: loopOf(childOfType(node, "for_intro"), convert),
    key: makesObject ? convert(childOfType(node, "expression")) : undefined,
    value: convert(childOfType(node, "expression", makesObject ? 1 : 0)),
    condition: filter && convert(childOfType(filter, "expression")),
    isGrouping: hasChild(node, "ellipsis"),
  };
}

function callOf(node: Node, convert: Convert): Expression {
  const [list] = childrenOfType(node, "function_arguments");
  const args = list ? childrenOfType(list, "expression").map(convert) : [];
  const expandsLast = list !== undefined && hasChild(list, "ellipsis");
  return { kind: "call", name: childOfType(node, "identifier").text, args, expandsLast };
}

export function expressionOf(node: Node, depth = 0): Expression {
  // Each level of an expression is about three of the grammar's.
  keepWithin("levels", depth / 3);
  const convert: Convert = (child) => expressionOf(child, depth + 1);
  switch (node.type) {
    case "numeric_lit":
      return literal(Number(node.text));
    case "bool_lit":
      return literal(node.text === "true");
    case "null_lit":
      return literal(null);
    case "string_lit":
    case "quoted_template":
      return quotedTemplate(node, convert);
    case "heredoc_template":
      return hereDocument(node, convert);
    case "variable_expr":
      return { kind: "variable", name: node.text };
    case "tuple":
      return { kind: "tuple", items: childrenOfType(node, "expression").map(convert) };
    case "object":
      return { kind: "object", entries: childrenOfType(node, "object_elem").map((it) => entryOf(it, convert)) };
    case "function_call":
      return callOf(node, convert);
    case "for_tuple_expr":
    case "for_object_expr":
      return forOf(node, convert);
    case "unary_operation":
    case "binary_operation":
      return operationOf(node, convert);
    case "conditional":
      return conditionalOf(node, convert);
    default:
      return termOf(childrenOf(node), node, convert);
  }
}
