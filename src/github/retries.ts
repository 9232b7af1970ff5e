// Retries and pacing are Octokit's plugins' work. This file sets them up, and holds what they cannot do.

import type { ThrottlingOptions } from "@octokit/plugin-throttling";
import Bottleneck from "bottleneck";

export const RETRIES = 5;
/** A longer wait is left to the next sweep, so that it holds no place in the queue. */
const LONGEST_WAIT_SECONDS = 120;
const CLIENT_ERRORS = Array.from({ length: 100 }, (_, index) => 400 + index);
const UNPACED = new Bottleneck.Group({});

export interface RetryOptions {
  /** The first pause between tries; each later one is longer. */
  retrySeconds: number;
  /** Those who share an `id` share GitHub's limits. */
  pace?: { id: string; writes: Bottleneck.Group };
}

interface PluginOptions {
  retry: { retries: number; retryAfterBaseValue: number; doNotRetry: number[] };
  throttle: ThrottlingOptions;
}

/** Lets each id write so often in a minute. */
export function writeLimit(perMinute: number): Bottleneck.Group {
  return new Bottleneck.Group({
    reservoir: perMinute,
    reservoirRefreshAmount: perMinute,
    reservoirRefreshInterval: 60_000,
  });
}

function isWorthWaiting(seconds: number, _request: unknown, _octokit: unknown, retried: number): boolean {
  return seconds <= LONGEST_WAIT_SECONDS && retried < RETRIES;
}

export function pluginOptions({ retrySeconds, pace }: RetryOptions): PluginOptions {
  return {
    retry: { retries: RETRIES, retryAfterBaseValue: retrySeconds * 1000, doNotRetry: CLIENT_ERRORS },
    throttle: {
      id: pace?.id,
      write: pace?.writes ?? UNPACED,
      notifications: UNPACED,
      onRateLimit: isWorthWaiting,
      onSecondaryRateLimit: isWorthWaiting,
    },
  };
}

/** The throttling plugin knows a secondary limit only by its message. A status and a header can say the same. */
export async function namingSecondaryLimit(response: Response): Promise<Response> {
  const { status, headers } = response;
  const namesWait = (status === 403 || status === 429) && headers.has("retry-after");
  const isUnexplained = status === 429 && headers.get("x-ratelimit-remaining") !== "0";
  if (!namesWait && !isUnexplained) return response;
  await response.body?.cancel();
  return new Response("secondary rate limit", { status, headers: { "retry-after": headers.get("retry-after") ?? "" } });
}
