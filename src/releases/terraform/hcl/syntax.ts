// The syntax tree of HCL's native syntax.

export type Step =
  /** Both `.name` and `[key]`. */
  | { kind: "index"; key: Expression; isAttribute?: boolean }
  /** `steps` are taken from each item. */
  | { kind: "splat"; steps: Step[] };

/** The head of a `for` expression or directive. */
export interface Loop {
  keyName?: string;
  valueName: string;
  collection: Expression;
}

export type TemplatePart =
  | string
  | { kind: "interpolation"; value: Expression }
  | { kind: "if"; condition: Expression; whenTrue: TemplatePart[]; whenFalse: TemplatePart[] }
  | { kind: "for"; loop: Loop; body: TemplatePart[] };

export interface ForExpression {
  kind: "for";
  loop: Loop;
  /** Set where it makes an object. */
  key?: Expression;
  value: Expression;
  condition?: Expression;
  isGrouping: boolean;
}

export type Expression =
  | { kind: "literal"; value: string | number | boolean | null }
  | { kind: "template"; parts: TemplatePart[] }
  | { kind: "tuple"; items: Expression[] }
  | { kind: "object"; entries: [key: Expression, value: Expression][] }
  | { kind: "variable"; name: string }
  | { kind: "traversal"; source: Expression; steps: Step[] }
  | { kind: "call"; name: string; args: Expression[]; expandsLast: boolean }
  | { kind: "operation"; operator: string; operands: Expression[] }
  | { kind: "conditional"; condition: Expression; whenTrue: Expression; whenFalse: Expression }
  | ForExpression;

export interface Attribute {
  value: Expression;
  file: string;
  line: number;
}

export interface Body {
  attributes: Map<string, Attribute>;
  blocks: Block[];
}

export interface Block extends Body {
  type: string;
  labels: string[];
  file: string;
  line: number;
  text: string;
}

/** Its message completes "FILE is not followed: …". */
export class HclSyntaxError extends Error {
  constructor(line: number) {
    super(`it is not valid HCL at line ${line}`);
  }
}

export const literal = (value: string | number | boolean | null): Expression => ({ kind: "literal", value });

export function blocksOfType({ blocks }: Body, type: string): Block[] {
  return blocks.filter((block) => block.type === type);
}

/** The value of an attribute that is written as a constant. */
export function literalOf({ attributes }: Body, name: string): string | number | boolean | null | undefined {
  const expression = attributes.get(name)?.value;
  return expression?.kind === "literal" ? expression.value : undefined;
}

/** The key of a step that is written as a constant. */
export function constantKey(step: Step | undefined): string | number | undefined {
  if (step?.kind !== "index" || step.key.kind !== "literal") return undefined;
  const { value } = step.key;
  return typeof value === "string" || typeof value === "number" ? value : undefined;
}
