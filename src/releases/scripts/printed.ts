import type { Filling } from "../../model/fillings.ts";
import type { Builder } from "../../model/object-sources.ts";
import type { Arguments } from "./arguments.ts";

/** As the script states it, unknowns and all. */
export type Filter =
  | (Extract<Filling, { tool: "sed" }> & { hasBareDot: boolean })
  | { tool: "envsubst"; variables: Record<string, string[]>; only?: string[] };

/** What a command prints, where that is the repository's objects or values. */
export interface Printed {
  files: string[];
  kustomization?: string;
  builder?: Builder;
  /** In place of files: a text that the script holds, or the `kubectl create` that makes an object. */
  hereDocument?: string;
  created?: Arguments;
  /** What the files have gone through. */
  filters?: Filter[];
}
