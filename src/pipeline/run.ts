import type { Release, ReleaseId } from "../model/release.ts";
import { isInline, isOnlyParent } from "../model/release.ts";
import type { Catalog } from "../releases/catalog.ts";
import type { CatalogContext } from "../releases/catalog-context.ts";
import type { Outcome } from "./outcome.ts";

/** Which releases a run is about, and what the front door changes in them. */
export interface Selection {
  /** Only releases with these fields are looked at. */
  only: Partial<ReleaseId>;
  adjust(release: Release): Release;
  /** The cluster that `adjust` gives every release, unless the user has said which releases go there. */
  context?: KubeContext;
}

export interface KubeContext {
  name: string;
  /** The address of each cluster in the user's kubeconfig, by the name of its context. */
  servers(): Promise<ReadonlyMap<string, string>>;
}

export const EVERY_RELEASE: Selection = { only: {}, adjust: (release) => release };

/** What one front door gives the pipeline for one run. */
export interface Run extends CatalogContext {
  selection: Selection;
  /** Who reads the result. Only a terminal is shown values. */
  audience: "reviewers" | "terminal";
  /** Where set, each predicted deploy is put here, by its release's key. */
  outcomes?: Map<string, Outcome>;
  /** Where this gives a release, that is rendered too, for `Outcome.otherObjects`. */
  withOtherValues?(release: Release): Release | undefined;
  progress?(message: string): void;
}

export const RELEASES_AT_ONCE = 4;

export function isSelected({ selection: { only } }: Run, { id }: Release): boolean {
  const fields = ["name", "namespace", "environment"] as const;
  return fields.every((field) => only[field] === undefined || only[field] === id[field]);
}

export function selectedReleases(run: Run, { releases }: Catalog): Release[] {
  const withObjects = [...releases.values()].filter((release) => !isOnlyParent(release) && !isInline(release));
  return withObjects.filter((release) => isSelected(run, release)).map(run.selection.adjust);
}
