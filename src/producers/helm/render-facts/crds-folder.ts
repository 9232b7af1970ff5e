import { ManifestError, type ManifestReader } from "../../../kube/manifest.ts";
import type { KubeObject } from "../../../kube/object.ts";
import { apiOf, indexById, isBuiltIn } from "../../../kube/object.ts";
import type { Rendering } from "../../../render/render.ts";
import type { Chart } from "../../../sources/chart/assemble.ts";
import { IN_CRDS_FOLDER } from "../../../sources/chart/assemble.ts";
import type { ChangedDefinition, LateDefinition } from "../../../upgrade/definitions.ts";
import { definitionOfKind } from "../../../upgrade/definitions.ts";

function definitionsOf(files: [string, Buffer][], reader: ManifestReader): KubeObject[] {
  return files.flatMap(([, content]) => {
    try {
      return reader.read(content.toString(), "", "repository").filter(({ schemas }) => schemas);
    } catch (error) {
      // An upgrade does not read the folder either.
      if (error instanceof ManifestError) return [];
      throw error;
    }
  });
}

/** Such files run to megabytes, so only one that names a wanted kind is parsed. */
function definitionsIn(chart: Chart, wanted: KubeObject[], reader: ManifestReader): KubeObject[] {
  const files = [...chart.files].filter(
    ([path, content]) => IN_CRDS_FOLDER.test(path) && wanted.some(({ kind }) => content.includes(kind)),
  );
  return definitionsOf(files, reader);
}

/** The definitions in those files of the chart's own `crds/` that differ. A subchart's may be switched off. */
export function changedDefinitions(earlier: Chart, chart: Chart, reader: ManifestReader): ChangedDefinition[] {
  const onlyIn = (one: Chart, other: Chart): [string, Buffer][] =>
    [...one.files].filter(([path, content]) => path.startsWith("crds/") && !other.files.get(path)?.equals(content));
  const before = indexById(definitionsOf(onlyIn(earlier, chart), reader));
  return definitionsOf(onlyIn(chart, earlier), reader).map((next) => ({ next, old: before.get(next.id) }));
}

/** What `crds/` defines of the custom kinds that the render uses, and the deployed release does not. */
export function unappliedDefinitions(
  { request, objects }: Rendering,
  earlier: Chart | undefined,
  stored: KubeObject[],
  reader: ManifestReader,
): LateDefinition[] {
  const inUse = new Set(stored.map(apiOf));
  const wanted = objects.filter((object) => !isBuiltIn(object) && !inUse.has(apiOf(object)));
  if (wanted.length === 0) return [];
  const now = definitionsIn(request.chart, wanted, reader);
  const before = earlier && now.length > 0 ? definitionsIn(earlier, wanted, reader) : now;
  return wanted.flatMap((object) => {
    const definition = definitionOfKind(object, now);
    return definition ? { definition, isNew: !definitionOfKind(object, before), place: "crds" } : [];
  });
}
