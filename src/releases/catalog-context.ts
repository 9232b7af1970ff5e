import type { ChartRepository } from "../config/operator.ts";
import type { NamedText, Release } from "../model/release.ts";
import type { RenderTools } from "../render/engine.ts";
import type { WantedChart } from "../sources/chart/assemble.ts";
import type { Cluster } from "../sources/cluster/cluster.ts";

/** Where a run takes its releases from. */
export type ReleaseOrigin =
  | { kind: "repository" }
  /** A configuration in place of the repository's own. */
  | { kind: "configuration"; file: NamedText }
  /** A configuration beside the flags gives only the policy. */
  | { kind: "flags"; release: Release; file?: NamedText };

export interface CatalogContext extends RenderTools {
  origin: ReleaseOrigin;
  /** Opened once a run. */
  cluster(name: string): Promise<Cluster>;
  chartRepositories: ChartRepository[];
  mayUseNewRepositories: boolean;
  /** Whether every registry is offered the logins of Helm and Docker, and not only those that the operator names. */
  usesOwnLogins?: boolean;
  /** A dependency that need not be fetched, since it lies in the working tree. */
  builtDependency?(chart: WantedChart): Promise<Buffer | undefined>;
  /** False until a maintainer approves the commit of an outside author. */
  mayReadState: boolean;
  /** For a change that no release can depend on. */
  skipsDiscovery?: boolean;
  /** See `ExtractionContext`. */
  changed?: string[];
  /** Set in the deploy job itself, which is trusted, and has the deploy's own flags. */
  deploy?: {
    /** The paths to which it gives values that no commit holds. */
    givenPaths: string[][];
    /** It passes nothing but what the flags say. */
    isWholeCommand: boolean;
  };
}
