import { Agent, request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest, type RequestOptions } from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { KubeConfig } from "@kubernetes/client-node";
import PQueue from "p-queue";
import pRetry from "p-retry";
import type { ClusterAccess, Limits } from "../../config/operator.ts";
import type { Json } from "../../kube/json.ts";
import { code } from "../../text/phrases.ts";
import { errorCode, InputError, TransientError } from "../errors.ts";
import { retryAfterSeconds } from "../network.ts";
import { loadKubeconfig } from "./kubeconfig.ts";

export class Forbidden extends InputError {}

/** One API group fails or hangs, while the cluster itself may be well. */
export class GroupFault extends TransientError {}

/** Whether a review may go on without what it merely wanted to look at. */
export const isOutOfReach = (error: unknown): error is InputError =>
  error instanceof Forbidden || error instanceof GroupFault;

const MOST_WAITS = 10;
const LONGEST_WAIT_SECONDS = 30;
const REQUESTS_AT_ONCE = 12;
const METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

/** Raw JSON from an API server. It can only GET. The official client supplies kubeconfig and authentication. */
export class ApiClient {
  readonly #config: KubeConfig;
  readonly #server: string;
  readonly #seconds: number;
  readonly #requests = new PQueue({ concurrency: REQUESTS_AT_ONCE });
  #agent: RequestOptions["agent"];
  /** Once an API group has stopped answering, its requests that are still in line need not each wait for it. */
  readonly #outages = new Map<string, TransientError>();

  private constructor(config: KubeConfig, server: string, limits: Limits) {
    this.#config = config;
    this.#server = server.replace(/\/$/, "");
    this.#seconds = limits.clusterSeconds;
  }

  static async connect(access: ClusterAccess, limits: Limits): Promise<ApiClient> {
    const { context } = access;
    const config = await loadKubeconfig(access);
    // With no kubeconfig at all, the library makes up a context for localhost:8080.
    const server = config.getCurrentContext() === "loaded-context" ? undefined : config.getCurrentCluster()?.server;
    if (!server)
      throw new InputError(
        context ? `the kubeconfig has no context ${code(context)}` : "no kubeconfig with a current context was found",
      );
    return new ApiClient(config, server, limits);
  }

  async #send(path: string, accept: string, seconds: number): Promise<{ status: number; body: string; wait?: number }> {
    const options: RequestOptions = { headers: { accept, "user-agent": "chart-drift" } };
    await this.#config.applyToHTTPSOptions(options).catch((error: unknown) => {
      throw new InputError(`the cluster's credentials cannot be had (${errorCode(error)})`);
    });
    this.#agent ??= options.agent instanceof Agent ? Object.assign(options.agent, { keepAlive: true }) : options.agent;
    const signal = AbortSignal.timeout(seconds * 1000);
    try {
      const send = this.#server.startsWith("https:") ? httpsRequest : httpRequest;
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        send(this.#server + path, { ...options, agent: this.#agent, signal }, resolve)
          .on("error", reject)
          .end();
      });
      const wait = retryAfterSeconds(response.headers["retry-after"]);
      return { status: response.statusCode ?? 0, body: await text(response), wait };
    } catch (error) {
      const cause = signal.aborted
        ? `did not answer within ${seconds} s`
        : `could not be reached (${errorCode(error)})`;
      throw new NoAnswer(`the cluster ${cause}`);
    }
  }

  async #once(path: string, what: string, accept: string, seconds: number): Promise<Json | undefined> {
    let answer = await this.#send(path, accept, seconds);
    for (let waits = 0; waits < MOST_WAITS; waits++) {
      if (answer.status < 429 || answer.wait === undefined || answer.wait > LONGEST_WAIT_SECONDS) break;
      await sleep(answer.wait * 1000);
      answer = await this.#send(path, accept, seconds);
    }
    const { status, body } = answer;
    if (status === 403) throw new Forbidden(`reading ${what} is forbidden`);
    if (status === 401) throw new InputError("the cluster refused our credentials");
    // A 404 from a proxy, or for a whole API, does not say that the object is absent.
    if (status === 404 && /"reason":\s*"NotFound"/.test(body)) return undefined;
    if (status !== 200) throw new TransientError(`the cluster answered ${status} for ${what}`);
    try {
      return JSON.parse(body);
    } catch {
      throw new TransientError(`the cluster's answer for ${what} is not JSON`);
    }
  }

  /** Undefined only where the server says that there is no such thing. `what` names it in errors. */
  get(path: string, what: string, metadataOnly = false): Promise<Json | undefined> {
    const group = /^\/apis\/([^/]+)/.exec(path)?.[1] ?? "";
    const outage = (): TransientError | undefined => this.#outages.get(group) ?? this.#outages.get("");
    const attempt = (): Promise<Json | undefined> =>
      outage()
        ? Promise.reject(outage())
        : this.#once(path, what, metadataOnly ? METADATA_ONLY : "application/json", this.#seconds);
    const shouldRetry = (error: Error): boolean => error instanceof TransientError && !outage();
    const withRetries = (): Promise<Json | undefined> =>
      pRetry(attempt, { retries: 2, minTimeout: 200, shouldRetry }).catch((error: unknown) => {
        if (error instanceof NoAnswer) this.#outages.set(group, error);
        throw group && error instanceof TransientError ? new GroupFault(error.message) : error;
      });
    return this.#requests.add(withRetries, { throwOnTimeout: true });
  }

  /** One short try, for what may well not be needed. */
  glance(path: string, what: string, seconds: number): Promise<Json | undefined> {
    const ask = (): Promise<Json | undefined> =>
      this.#once(path, what, "application/json", Math.min(seconds, this.#seconds));
    return this.#requests.add(ask, { throwOnTimeout: true });
  }

  close(): void {
    if (this.#agent instanceof Agent) this.#agent.destroy();
  }
}

class NoAnswer extends TransientError {}
