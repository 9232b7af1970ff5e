import type { Release } from "../model/release.ts";
import type { CatalogContext } from "../releases/catalog-context.ts";
import { ChartError, InputError, orChartError } from "../sources/errors.ts";
import { helm } from "./helm/producer.ts";
import type { Producer, Production, ProductionRequest } from "./producer.ts";

function producerOf(_release: Release): Producer {
  return helm;
}

export const produce: Producer["produce"] = (run, side, context) =>
  producerOf(side.release).produce(run, side, context);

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
    request.base && orChartError(produce(run, request.base, context)).catch(asChartError),
    orChartError(produce(run, request.head, context)),
  ]);
  return { base, head, baseFault, insight: {} };
}

/** A change may move a release from one producer to another. */
export function produceSides(run: CatalogContext, request: ProductionRequest): Promise<Production> {
  const { base, head } = request;
  const producer = producerOf(head.release);
  const isSame = !base || producerOf(base.release) === producer;
  return isSame && producer.produceSides ? producer.produceSides(run, request) : produceEach(run, request);
}
