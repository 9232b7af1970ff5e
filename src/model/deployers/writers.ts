import type { Manager } from "../../kube/ownership.ts";
import type { Release } from "../release.ts";
import { deployerOf } from "./registry.ts";

/** Whether the release's deployer wrote these fields. `kubectl scale` has kubectl's name, but writes a subresource. */
export function isOwnWriter(release: Release, { name, subresource }: Manager): boolean {
  if (subresource) return false;
  return name === release.source.options.kubectl?.fieldManager || (deployerOf(release).writer?.test(name) ?? false);
}
