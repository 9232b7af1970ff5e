import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";

export class Metrics {
  readonly registry = new Registry();
  readonly conclusions = new Counter({
    name: "chart_drift_conclusions_total",
    help: "Finished checks, by conclusion",
    labelNames: ["conclusion"],
    registers: [this.registry],
  });
  readonly jobSeconds = new Histogram({
    name: "chart_drift_job_seconds",
    help: "Time that a job took; type pull is a review",
    labelNames: ["type", "result"],
    buckets: [0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180, 600],
    registers: [this.registry],
  });

  constructor(queueDepth: () => Promise<number>) {
    collectDefaultMetrics({ register: this.registry });
    const depth: Gauge = new Gauge({
      name: "chart_drift_queue_depth",
      help: "Jobs that wait or run",
      registers: [this.registry],
      collect: async () => depth.set(await queueDepth().catch(() => Number.NaN)),
    });
  }
}
