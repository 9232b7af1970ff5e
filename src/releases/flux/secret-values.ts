// A Secret's values are never rendered. Where git holds them unencrypted, it still shows which of them change.

import type { Maybe } from "../../kube/json.ts";
import { at, newMap } from "../../kube/json.ts";
import type { YamlLimits } from "../../kube/yaml.ts";
import type { Release } from "../../model/release.ts";
import { hasStandIn } from "../../model/stand-in.ts";
import type { ValuesPath } from "../../model/values-paths.ts";
import { tryParseValues, valueLeaves } from "../../model/values-paths.ts";
import { isSopsValue } from "../../values/encrypted.ts";

function replacedIn(before: string, after: string, limits: YamlLimits): ValuesPath[] {
  const [old, next = newMap()] = [before, after].map((text) => tryParseValues(Buffer.from(text), limits));
  const isPlainText = (value: Maybe): boolean => typeof value === "string" && !isSopsValue(value) && !hasStandIn(value);
  return [...valueLeaves(next)].flatMap(([path, value]) => {
    const former = at(old, ...path);
    return isPlainText(former) && isPlainText(value) && former !== value ? [path] : [];
  });
}

export function withReplacedSecrets(old: Release, next: Release, limits: YamlLimits): Release {
  const values = next.source.values.map((layer, index) => {
    const former = old.source.values[index];
    if (layer.kind !== "inline" || former?.kind !== "inline" || !layer.isSecret || !former.isSecret) return layer;
    return { ...layer, replaced: replacedIn(former.text, layer.text, limits) };
  });
  return { ...next, source: { ...next.source, values } };
}
