// One instance of a module: the values of its variables and locals, and the modules that it calls.

import { posix } from "node:path";
import { cleanPath } from "../../sources/git/tree.ts";
import type { Evaluation } from "./evaluation.ts";
import { CHECKOUT, Trace } from "./evaluation.ts";
import { callFunction } from "./file-functions.ts";
import type { Scope } from "./hcl/evaluate.ts";
import { evaluate, spendOn, turnsOver, withNames } from "./hcl/evaluate.ts";
import type { Attribute, Block, Body, Step } from "./hcl/syntax.ts";
import { constantKey, literalOf } from "./hcl/syntax.ts";
import { converted } from "./hcl/types.ts";
import type { Value, ValueMap } from "./hcl/value.ts";
import { asNumber, asText, attempt, fail, isKnown, jsonOf, unknownFrom } from "./hcl/value.ts";
import { keepWithin } from "./limits.ts";
import type { Module } from "./module.ts";
import { addressOf, calledFolder } from "./module.ts";

/** One of the instances that `count` or `for_each` makes of a block. */
export interface Repetition {
  /** Such as `["eu"]`. Empty for the first of a `count`, which Terraform takes for the block without one. */
  suffix: string;
  scope: Scope;
  /** Set where it is not known whether, or how often, the block is made. */
  doubt?: Value;
}

/** How a module is called. */
export interface Call extends Repetition {
  caller: Instance;
  block: Block;
  /** What went into `count` or `for_each`. */
  trace: Trace;
}

/** They decide no value. */
const META_ARGUMENTS = /^(depends_on|count|for_each)$/;
const NAMES_A_PROVIDER = /^providers?$/;

export function suffixOf(key: Value): string {
  return key === 0 ? "" : `[${jsonOf(key)}]`;
}

export class Instance {
  readonly evaluation: Evaluation;
  readonly module: Module;
  /** From the root module's on. */
  readonly calls: Call[];
  /** Such as `module.web.`; empty for the root. */
  readonly prefix: string;
  readonly scope: Scope;
  readonly #values = new Map<string, { value?: Value; trace: Trace }>();
  readonly #children = new Map<Block, Instance[]>();

  constructor(evaluation: Evaluation, module: Module, calls: Call[] = []) {
    keepWithin("modules", calls.length);
    this.evaluation = evaluation;
    this.module = module;
    this.calls = calls;
    this.prefix = calls.map(({ block, suffix }) => `${addressOf(block)}${suffix}.`).join("");
    this.scope = {
      budget: evaluation.setting.budget,
      names: new Map(),
      resolve: (name, steps, scope) => this.#resolve(name, steps, scope),
      call: (name, args, scope) => callFunction(evaluation, name, args, scope),
    };
  }

  evaluate({ value, file }: Attribute, scope = this.scope): Value {
    const { budget } = scope;
    const outer = budget.file;
    this.evaluation.trace.files.add(file);
    budget.file = file;
    const result = attempt(() => evaluate(value, scope));
    budget.file = outer;
    if (result === undefined) return fail();
    spendOn(result, scope);
    this.evaluation.trace.noteWritten(result, file);
    return result;
  }

  /** An expression that Terraform would refuse gives an unknown, which changes when the expression does. */
  evaluateLeniently(attribute: Attribute, scope = this.scope): Value {
    const value = attempt(() => this.evaluate(attribute, scope));
    return value === undefined ? this.evaluation.conceal("refused", JSON.stringify(attribute.value)) : value;
  }

  repetitions({ attributes }: Body, scope = this.scope): Repetition[] {
    const control = attributes.get("for_each") ?? attributes.get("count");
    if (!control) return [{ suffix: "", scope }];
    const value = this.evaluateLeniently(control, scope);
    const isCount = !attributes.has("for_each");
    const turns = isKnown(value) ? attempt(() => this.#turns(value, isCount)) : undefined;
    const doubt = turns ? undefined : unknownFrom("instances", value);
    return (turns ?? turnsOver(doubt ?? [])).map(([key, item]) => {
      const names: [string, Value][] = isCount
        ? [["index", doubt ? 0 : key]]
        : [
            ["key", key],
            ["value", item],
          ];
      const suffix = doubt && isCount ? "" : suffixOf(key);
      return { suffix, scope: withNames(scope, [[isCount ? "count" : "each", new Map(names)]]), doubt };
    });
  }

  #turns(control: Value, isCount: boolean): [Value, Value][] {
    const { budget } = this.scope;
    if (isCount) {
      const length = asNumber(control) >= 0 ? asNumber(control) : fail();
      budget.addInstances(length);
      return Array.from({ length }, (_, index) => [index, index]);
    }
    const turns = turnsOver(control);
    budget.addInstances(turns.length);
    return turns.map(([key, item]) => [typeof key === "string" ? key : fail(), item]);
  }

  /** The nested blocks, with each `dynamic` one written out. */
  nestedBlocks({ blocks }: Body, scope: Scope): (Repetition & { type: string; body: Body })[] {
    return blocks.flatMap((block) => {
      const control = block.type === "dynamic" ? block.attributes.get("for_each") : undefined;
      if (!control) return { type: block.type, body: block, suffix: "", scope };
      const [type = ""] = block.labels;
      const iterator = block.attributes.get("iterator")?.value;
      const name = iterator?.kind === "variable" ? iterator.name : type;
      const collection = this.evaluateLeniently(control, scope);
      const turns = isKnown(collection) ? attempt(() => turnsOver(collection)) : undefined;
      const doubt = turns ? undefined : unknownFrom("instances", collection);
      const body = block.blocks[0] ?? block;
      return (turns ?? turnsOver(doubt ?? [])).map(([key, value]) => {
        scope.budget.spend(1);
        return {
          type,
          body,
          suffix: "",
          scope: withNames(scope, [[name, new Map(Object.entries({ key, value }))]]),
          doubt,
        };
      });
    });
  }

  /** All that a block says, only to tell whether that has changed. */
  contentOf(body: Body, scope: Scope): ValueMap {
    const content: ValueMap = new Map();
    for (const [name, attribute] of body.attributes) {
      if (NAMES_A_PROVIDER.test(name)) content.set(name, JSON.stringify(attribute.value));
      else if (!META_ARGUMENTS.test(name)) content.set(name, this.evaluateLeniently(attribute, scope));
    }
    const nested = this.nestedBlocks(body, scope).filter(({ type }) => type !== "lifecycle");
    content.set(
      "",
      nested.map((it) => [it.type, it.doubt ?? null, this.contentOf(it.body, it.scope)]),
    );
    spendOn(content, scope);
    return content;
  }

  /** The instances of the module that a block calls; undefined if that is not in the repository. */
  children(block: Block): Instance[] | undefined {
    const folder = calledFolder(block);
    const module = folder === undefined ? undefined : this.evaluation.setting.modules.get(folder);
    if (!module) return undefined;
    const known = this.#children.get(block);
    if (known) return known;
    const trace = new Trace();
    const repetitions = this.evaluation.tracing(trace, () => this.repetitions(block));
    this.scope.budget.addInstances(1);
    const children = repetitions.map(
      (it) => new Instance(this.evaluation, module, [...this.calls, { ...it, caller: this, block, trace }]),
    );
    this.#children.set(block, children);
    return children;
  }

  /** A value that is asked for while it is worked out refers to itself, and fails. */
  #once(address: string, work: () => Value, isRemote = false): Value {
    let known = this.#values.get(address);
    if (!known) {
      known = { trace: new Trace() };
      this.#values.set(address, known);
      try {
        known.value = this.evaluation.tracing(known.trace, () => attempt(work));
      } catch (error) {
        // Past one block's limit, which another need not meet.
        this.#values.delete(address);
        throw error;
      }
    }
    this.scope.budget.spend(known.trace.size / 10);
    this.evaluation.trace.add(known.trace, isRemote);
    return known.value === undefined ? fail() : known.value;
  }

  #resolve(name: string, steps: Step[], scope: Scope): [Value, Step[]] {
    const length = name === "data" ? 2 : 1;
    const address = [name, ...steps.slice(0, length).map((step) => constantKey(step) ?? fail())].join(".");
    const rest = steps.slice(length);
    const block = this.module.byAddress.get(address);
    const local = name === "local" ? this.module.locals.get(address.slice("local.".length)) : undefined;
    if (local) return [this.#once(address, () => this.evaluate(local)), rest];
    if (name === "path") return [this.#path(address), rest];
    if (name === "var" && block) return [this.#once(address, () => this.#variable(block)), rest];
    if (name === "data" && block) return [this.#once(address, () => this.#dataSource(block)), rest];
    const isUndeclared = /^(var|local|each|count)$/.test(name) && this.module.broken.length === 0;
    if (isUndeclared || steps.length === 0) return fail();
    const stated = block && (name === "module" ? this.#output(block, rest, scope) : this.#statedName(block, rest));
    return stated ?? [unknownFrom(this.prefix + address), rest];
  }

  #path(address: string): Value {
    const { root } = this.evaluation.setting;
    if (address === "path.module") return posix.relative(`/${root}`, `/${this.module.folder}`) || ".";
    return address === "path.cwd" ? posix.join(CHECKOUT, cleanPath(root)) : ".";
  }

  #dataSource(block: Block): Value {
    const contents = this.repetitions(block).map(({ scope, doubt = null }) => [doubt, this.contentOf(block, scope)]);
    return this.evaluation.conceal(this.prefix + addressOf(block), contents);
  }

  /** Undefined where the root module's variable takes its default. */
  #setting(name: string): Value | undefined {
    const { applied, doubtful, byFlag, byEnvironment } = this.evaluation.setting.variables;
    const file = applied.findLast(({ values }) => values.has(name));
    const others = doubtful.filter(({ names }) => names.includes(name));
    for (const { path } of file ? [file, ...others] : others) this.evaluation.trace.files.add(path);
    if (others.length === 0 && !byFlag.has(name) && (file || !byEnvironment.has(name))) return file?.values.get(name);
    const fallback = this.module.byAddress.get(`var.${name}`)?.attributes.get("default");
    const candidates = [file, ...others].map((it) => it?.values.get(name) ?? null);
    return this.evaluation.conceal(`var.${name}`, [candidates, JSON.stringify(fallback?.value ?? null)]);
  }

  #given(name: string): Value | undefined {
    const call = this.calls.at(-1);
    if (!call) return this.#setting(name);
    const argument = call.block.attributes.get(name);
    return argument && call.caller.evaluate(argument, call.scope);
  }

  #variable(block: Block): Value {
    const address = this.prefix + addressOf(block);
    const fallback = block.attributes.get("default");
    this.evaluation.trace.files.add(block.file);
    let value = this.#given(block.labels[0] ?? "");
    const takesDefault = value === undefined || (value === null && literalOf(block, "nullable") === false);
    if (takesDefault) value = fallback ? this.evaluate(fallback) : unknownFrom(address);
    const typed = converted(value ?? null, block.attributes.get("type")?.value, this.scope);
    return isSensitive(block) ? this.evaluation.conceal(address, typed) : typed;
  }

  #output(block: Block, steps: Step[], scope: Scope): [Value, Step[]] | undefined {
    const isRepeated = block.attributes.has("count") || block.attributes.has("for_each");
    const [index] = steps;
    const suffix = isRepeated && index?.kind === "index" ? suffixOf(evaluate(index.key, scope)) : "";
    const [name, ...rest] = isRepeated ? steps.slice(1) : steps;
    const child = this.children(block)?.find(({ calls }) => calls.at(-1)?.suffix === suffix && !calls.at(-1)?.doubt);
    const output = child?.module.byAddress.get(`output.${constantKey(name)}`);
    const attribute = output?.attributes.get("value");
    if (!child || !output || !attribute || index?.kind !== "index") return undefined;
    const address = child.prefix + addressOf(output);
    const work = (): Value => {
      const value = child.evaluate(attribute);
      return isSensitive(output) ? this.evaluation.conceal(address, value) : value;
    };
    return [this.#once(address, work, true), rest];
  }

  /** The name or namespace of a release or a Kubernetes object. Other arguments may be sensitive to their provider. */
  #statedName(block: Block, steps: Step[]): [Value, Step[]] | undefined {
    const [type = ""] = block.labels;
    const path = steps.map(constantKey).join(".").replace(/^0\./, "");
    const isNamespaceId = /^kubernetes_namespace(_v1)?$/.test(type) && path === "id";
    const ofObject = isNamespaceId ? "name" : /^metadata\.0\.(name|namespace)$/.exec(path)?.[1];
    const isOfRelease = type === "helm_release" && /^(name|namespace)$/.test(path);
    const metadata = block.blocks.find((it) => it.type === "metadata");
    const attribute = isOfRelease ? block.attributes.get(path) : metadata?.attributes.get(ofObject ?? "");
    if (!attribute) return undefined;
    // One that depends on `each` or `count` fails here, and stays unknown.
    const name = attempt(() => this.#once(`${addressOf(block)}.${path}`, () => asText(this.evaluate(attribute)), true));
    return name === undefined ? undefined : [name, []];
  }
}

function isSensitive(block: Block): boolean {
  return ["sensitive", "ephemeral"].some((name) => block.attributes.has(name) && literalOf(block, name) !== false);
}
