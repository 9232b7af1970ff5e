import type { RepositoryConfig } from "../config/repository.ts";
import type { Maybe } from "../kube/json.ts";
import type { KubeObject } from "../kube/object.ts";
import type { Path } from "../kube/path.ts";
import type { Unchecked } from "../model/unchecked.ts";
import type { ReleaseAt } from "../releases/catalog.ts";
import type { CatalogContext } from "../releases/catalog-context.ts";
import type { RenderContext } from "../render/plan.ts";
import type { ChangedDefault } from "../report/bump.ts";
import type { Adoption } from "../report/report.ts";
import type { Change } from "../rules/model/change.ts";
import type { LostValues } from "../rules/model/lost-values.ts";
import type { RenderFacts } from "../rules/model/render-facts.ts";
import type { ChartError, InputError } from "../sources/errors.ts";
import type { State } from "../sources/release-state.ts";
import type { StoredRelease } from "../sources/state.ts";
import type { Output } from "./output.ts";

export interface BothSides {
  base?: ReleaseAt;
  head: ReleaseAt;
}

export interface ProductionRequest extends BothSides {
  state: State;
  context: RenderContext;
  /** Asks for what the deployed revision was made of, and not the next one. */
  isAudit: boolean;
}

export interface BothFacts {
  base: RenderFacts;
  head: RenderFacts;
  unchecked: Unchecked[];
}

export interface OwnFindings extends Pick<Change, "deadValues" | "lostSupplied" | "staleDependencies" | "inputs"> {
  unchecked: Unchecked[];
}

/** A field of the object `id`, as the cluster has it. */
export interface HandEdit {
  id: string;
  path: Path;
  live: Maybe;
}

/** What only the producer can tell, since the objects do not show it. */
export interface Insight {
  /** The value that would make head render the edit. */
  adoption?(edit: HandEdit): Promise<Adoption | undefined>;
  /** What each side does without the stored values that git does not give. */
  lost?: Partial<Record<"base" | "head", LostValues>>;
  /** What base would have left in the cluster, where that is not just its objects. */
  baseAsDeployed?(): Promise<StoredRelease>;
  /** `carried` are the stored objects that are taken to stay, though head lacks them. */
  caveats?(carried: KubeObject[]): Unchecked[];
  /** `stored` is the stored release, or what stands in for it. */
  facts?(state: State, stored: StoredRelease): Promise<BothFacts>;
  /** Those of a chart's new version that reach the release. */
  changedDefaults?(): Promise<ChangedDefault[]>;
  /** `isFormer` is for files that head no longer names. */
  findings?(config: RepositoryConfig, isFormer: boolean): Promise<OwnFindings>;
}

export interface Production {
  base?: Output | ChartError;
  head: Output | ChartError;
  /** What kept base from being read at all. */
  baseFault?: InputError;
  /** Why head's failure is no fault of the change. */
  excuse?: string;
  insight: Insight;
}

/** Makes a release's objects. To add one, write its folder and name it in `registry.ts`. */
export interface Producer {
  /** Throws a `ChartError` where the real tool would refuse, and an `OutOfReach` for what is out of our reach. */
  produce(run: CatalogContext, side: ReleaseAt, context: RenderContext): Promise<Output>;
  /** For a producer whose two sides depend on each other. */
  produceSides?(run: CatalogContext, request: ProductionRequest): Promise<Production>;
}
