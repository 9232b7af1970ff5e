const ENVIRONMENT =
  /(?:^|[-_./])((?:dev|development|test|qa|uat|stag(?:e|ing)|stg|sandbox|preprod|prod|production|prd)(?:-[a-z\d]+)*)(?=$|[_./])/;

export function guessEnvironment(...names: string[]): string | undefined {
  return names.map((name) => ENVIRONMENT.exec(name)?.[1]?.replace(/-values$/, "")).find(Boolean);
}

/** Whether some of the environments come ahead of production, and none of them is it. */
export function lacksProduction(environments: string[]): boolean {
  const words = environments.flatMap((name) => name.toLowerCase().split(/[-_./\d]+/));
  const hasStage = words.some((word) =>
    /^(dev|development|test|qa|uat|stag(e|ing)|stg|sandbox|preprod|local|preview)$/.test(word),
  );
  return hasStage && !words.some((word) => /^(prod|production|prd|live)$/.test(word));
}

/** A name that Helm takes for a release. */
export function releaseNameFor(chartName: string): string {
  const name = chartName
    .toLowerCase()
    .replace(/[^a-z\d-]+/g, "-")
    .slice(0, 53);
  return name.replace(/^-+|-+$/g, "") || "release";
}

/** Registries are often named without their scheme. */
export const withScheme = (url: string): string => (url.includes("://") ? url : `oci://${url}`);

/** `oci://host/path/name` as a repository and a name. */
export function splitReference(reference: string): { repository: string; name: string } {
  const slash = reference.lastIndexOf("/");
  return { repository: reference.slice(0, slash), name: reference.slice(slash + 1) };
}

export const isSharedLayer = (name: string): boolean => /^(common|base|defaults?|global|shared|values)$/.test(name);
export const isSampleName = (name: string): boolean =>
  /(^|[-_.])(schema|examples?|sample|template|lint|ci)($|[-_.])/.test(name);

/** Whether the name of a values file may be that of an environment. */
export function mayBeEnvironment(name: string): boolean {
  return !isSampleName(name) && !/(^|[-_.])(secrets?|enc)($|[-_.])|^(Chart|values|common)$/.test(name);
}
