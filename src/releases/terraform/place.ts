// Names for where a block lies, which are the same in every commit.

import type { Evaluation } from "./evaluation.ts";
import type { Instance } from "./instance.ts";

/** For a root module's folder, or an environment's file. */
export const parentKey = (path: string): string => `terraform ${path}`;

export function unmodelledKey({ setting }: Evaluation, address: string): string {
  return ["terraform", setting.root, setting.variables.file, address].join(" ");
}

/** The folder of each module from the root on, with the file of each call between them. */
export function lineageOf({ calls, module }: Instance): string[] {
  return [...calls.flatMap(({ caller, block }) => [caller.module.folder, block.file]), module.folder];
}

/** Whether the address is that one, or that of one of its instances or resources. */
export function liesIn(address: string, outer: string): boolean {
  return address === outer || address.startsWith(`${outer}.`) || address.startsWith(`${outer}[`);
}
