import type { Release } from "../model/release.ts";
import type { ReleaseAt } from "../releases/catalog.ts";
import type { CatalogContext } from "../releases/catalog-context.ts";
import { ChartError, describeChartError, InputError, orChartError } from "../sources/errors.ts";
import { helm } from "./helm/producer.ts";
import { kustomization } from "./kustomize/producer.ts";
import { plainFiles } from "./manifests/producer.ts";
import type { Output } from "./output.ts";
import type { Producer, Production, ProductionRequest } from "./producer.ts";
import type { JoinedProducer, JoinedProduction } from "./several-sources/producer.ts";
import { severalSources } from "./several-sources/producer.ts";
import { despiteUnreadParts } from "./unread-parts.ts";

function producerOf({ source }: Release): Producer {
  const recipe = source.manifests?.recipe;
  switch (recipe?.kind) {
    case undefined:
      return helm;
    case "files":
      return plainFiles(recipe);
    case "kustomization":
      return kustomization(recipe);
  }
}

const produceOne: Producer["produce"] = (run, side, context) => producerOf(side.release).produce(run, side, context);

/** A deployer that has lived with a fault may not take it for one. */
function excuseFor(base: Output | ChartError | undefined, head: Output | ChartError): string | undefined {
  if (!(base instanceof ChartError && head instanceof ChartError)) return undefined;
  const isSame = base.message === head.message && base.file?.path === head.file?.path;
  return isSame ? `neither side can be built: ${describeChartError(head)}` : undefined;
}

async function produceEach(run: CatalogContext, request: ProductionRequest): Promise<Production> {
  const { context } = request;
  let baseFault: InputError | undefined;
  // Whatever keeps base from being read, head may be what mends it.
  const asChartError = (error: unknown): ChartError => {
    if (!(error instanceof InputError)) throw error;
    baseFault = error;
    return new ChartError(error.message);
  };
  const [base, head] = await Promise.all([
    request.base && orChartError(produceOne(run, request.base, context)).catch(asChartError),
    orChartError(produceOne(run, request.head, context)),
  ]);
  const hasBoth = base && !(base instanceof ChartError || head instanceof ChartError);
  return {
    base,
    head: hasBoth ? despiteUnreadParts(base, head) : head,
    baseFault,
    excuse: excuseFor(base, head),
    insight: {},
  };
}

/** A change may move a release from one producer to another. */
function produceSidesOfOne(run: CatalogContext, request: ProductionRequest): Promise<Production> {
  const { base, head } = request;
  const producer = producerOf(head.release);
  const isSame = !base || producerOf(base.release) === producer;
  return isSame && producer.produceSides ? producer.produceSides(run, request) : produceEach(run, request);
}

const oneSource = { produce: produceOne, produceSides: produceSidesOfOne };

function producerFor(...sides: (ReleaseAt | undefined)[]): JoinedProducer {
  return sides.some((side) => side?.release.source.otherSources) ? severalSources(oneSource) : oneSource;
}

export const produce: Producer["produce"] = (run, side, context) => producerFor(side).produce(run, side, context);

export function produceSides(run: CatalogContext, request: ProductionRequest): Promise<JoinedProduction> {
  return producerFor(request.base, request.head).produceSides(run, request);
}
