// A source's `kustomize` block, as Argo CD writes it into the kustomization.

import { parseImage } from "../../kube/image.ts";
import type { Json, JsonMap } from "../../kube/json.ts";
import { isEmpty, listAt, mapAt, mapsAt, mapValues, newMap } from "../../kube/json.ts";
import type { Gap } from "../../model/gap.ts";
import { unknownFields } from "../gitops/fields.ts";

const AS_THEY_ARE = ["namePrefix", "nameSuffix", "namespace", "commonAnnotations", "components", "patches"];
const KNOWN = `${AS_THEY_ARE.join(" ")} images replicas commonLabels labelWithoutSelector labelIncludeTemplates
  forceCommonLabels forceCommonAnnotations version kubeVersion apiVersions commonAnnotationsEnvsubst
  ignoreMissingComponents`;

/** `[old=]new[:tag][@digest]` */
function imageOf(stated: Json): JsonMap {
  const [first = "", second] = String(stated).split("=");
  const { repository: name, tag, digest } = parseImage(second ?? first);
  const named = second === undefined ? { name } : { name: first, newName: name };
  return JSON.parse(JSON.stringify({ ...named, newTag: tag, digest }));
}

function labelsOf({ commonLabels, labelWithoutSelector, labelIncludeTemplates }: JsonMap): JsonMap {
  if (!commonLabels || isEmpty(commonLabels)) return {};
  if (!labelWithoutSelector) return { commonLabels };
  return { labels: [{ pairs: commonLabels, includeTemplates: labelIncludeTemplates ?? false }] };
}

export interface KustomizeSetting {
  /** Puts in the build variables. */
  expand(text: string): string;
  exists(component: string): boolean;
}

function settled(stated: JsonMap, { expand, exists }: KustomizeSetting): JsonMap {
  const expanded = (field: string): JsonMap => mapValues(mapAt(stated, field), (value) => expand(String(value)));
  const components = listAt(stated, "components");
  return newMap(stated, {
    images: listAt(stated, "images").map((image) => expand(String(image))),
    commonLabels: expanded("commonLabels"),
    commonAnnotations: stated.commonAnnotationsEnvsubst
      ? expanded("commonAnnotations")
      : mapAt(stated, "commonAnnotations"),
    components: stated.ignoreMissingComponents ? components.filter((it) => exists(String(it))) : components,
  });
}

export function overlayOf(stated: JsonMap, setting: KustomizeSetting): JsonMap {
  const kustomize = settled(stated, setting);
  const plain = mapValues(kustomize, (value, field) => (AS_THEY_ARE.includes(field) ? value : undefined));
  return newMap(plain, labelsOf(kustomize), {
    images: listAt(kustomize, "images").map(imageOf),
    replicas: mapsAt(kustomize, "replicas").map(({ name = "", count }) => ({ name, count: Number(count) })),
  });
}

export const unknownKustomizeFields = (kustomize: JsonMap | undefined, file: string): Gap[] =>
  unknownFields(kustomize, KNOWN, file);
