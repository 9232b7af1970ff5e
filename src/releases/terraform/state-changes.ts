// `moved` and `removed` blocks, which change Terraform's state and leave the release alone.

import type { Block, Expression } from "./hcl/syntax.ts";
import { blocksOfType, constantKey, literalOf } from "./hcl/syntax.ts";
import type { Instance } from "./instance.ts";
import { suffixOf } from "./instance.ts";
import type { Module } from "./module.ts";
import { liesIn } from "./place.ts";

function addressIn(expression: Expression | undefined): string {
  if (expression?.kind !== "traversal" || expression.source.kind !== "variable") return "";
  const names = [expression.source.name];
  for (const step of expression.steps) {
    const key = constantKey(step) ?? "";
    const isInstanceKey = step.kind === "index" && !step.isAttribute;
    if (isInstanceKey) names.push(suffixOf(key));
    else names.push(`.${key}`);
  }
  return names.join("");
}

const addressAt = ({ attributes }: Block, name: string): string => addressIn(attributes.get(name)?.value);

/** The `removed` blocks that may hand a release over, and do not destroy it. */
export function forgetting(module: Module): Block[] {
  return module.blocks.filter(
    (block) =>
      block.type === "removed" &&
      /^(helm_release|module)\./.test(addressAt(block, "from")) &&
      blocksOfType(block, "lifecycle").every((lifecycle) => literalOf(lifecycle, "destroy") === false),
  );
}

/** The addresses that the resource can take a release over from, without a replacement. */
export function formerAddresses(instance: Instance, address: string): string[] {
  const instances = [...instance.calls.map(({ caller }) => caller), instance];
  const moves = instances.flatMap(({ module, prefix }) =>
    module.blocks
      .filter(({ type }) => type === "moved")
      .map((block) => ({ from: prefix + addressAt(block, "from"), to: prefix + addressAt(block, "to") })),
  );
  const found = [address];
  // A move may lead into its own target, so each one is undone only once.
  const left = new Set(moves);
  for (const later of found) {
    instance.scope.budget.spend(left.size);
    for (const move of left) {
      if (!liesIn(later, move.to)) continue;
      left.delete(move);
      found.push(move.from + later.slice(move.to.length));
    }
  }
  const forgotten = instances.flatMap(({ module, prefix }) =>
    forgetting(module).map((it) => prefix + addressAt(it, "from")),
  );
  return [...found.slice(1), ...forgotten];
}
