import { Agent, request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest, type RequestOptions } from "node:https";
import { text } from "node:stream/consumers";
import type { KubeConfig } from "@kubernetes/client-node";
import PQueue from "p-queue";
import pRetry from "p-retry";
import type { ClusterAccess, Limits } from "../../config/operator.ts";
import type { Json } from "../../kube/json.ts";
import { code } from "../../text/phrases.ts";
import { errorCode, InputError, TransientError } from "../errors.ts";

export class Forbidden extends InputError {}

const REQUESTS_AT_ONCE = 12;
const METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

/** Raw JSON from an API server. It can only GET. The official client supplies kubeconfig and authentication. */
export class ApiClient {
  readonly #config: KubeConfig;
  readonly #server: string;
  readonly #seconds: number;
  readonly #requests = new PQueue({ concurrency: REQUESTS_AT_ONCE });
  #agent: RequestOptions["agent"];
  /** Once the server has stopped answering, the requests still in line need not each wait for it. */
  #outage: TransientError | undefined;

  private constructor(config: KubeConfig, server: string, limits: Limits) {
    this.#config = config;
    this.#server = server.replace(/\/$/, "");
    this.#seconds = limits.clusterSeconds;
  }

  static async connect({ kubeconfig, context }: ClusterAccess, limits: Limits): Promise<ApiClient> {
    const { KubeConfig } = await import("@kubernetes/client-node");
    const config = new KubeConfig();
    try {
      if (kubeconfig) config.loadFromFile(kubeconfig);
      else if (!context && !process.env.KUBECONFIG && process.env.KUBERNETES_SERVICE_HOST) config.loadFromCluster();
      else config.loadFromDefault();
    } catch (error) {
      throw new InputError(`the kubeconfig cannot be read (${errorCode(error)})`);
    }
    if (context) config.setCurrentContext(context);
    // With no kubeconfig at all, the library makes up a context for localhost:8080.
    const server = config.getCurrentContext() === "loaded-context" ? undefined : config.getCurrentCluster()?.server;
    if (!server)
      throw new InputError(
        context ? `the kubeconfig has no context ${code(context)}` : "no kubeconfig with a current context was found",
      );
    return new ApiClient(config, server, limits);
  }

  async #once(path: string, what: string, accept: string): Promise<Json | undefined> {
    const options: RequestOptions = { headers: { accept, "user-agent": "chart-drift" } };
    await this.#config.applyToHTTPSOptions(options).catch((error: unknown) => {
      throw new InputError(`the cluster's credentials cannot be had (${errorCode(error)})`);
    });
    this.#agent ??= options.agent instanceof Agent ? Object.assign(options.agent, { keepAlive: true }) : options.agent;
    const signal = AbortSignal.timeout(this.#seconds * 1000);
    let status: number;
    let body: string;
    try {
      const send = this.#server.startsWith("https:") ? httpsRequest : httpRequest;
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        send(this.#server + path, { ...options, agent: this.#agent, signal }, resolve)
          .on("error", reject)
          .end();
      });
      status = response.statusCode ?? 0;
      body = await text(response);
    } catch (error) {
      throw new NoAnswer(
        `the cluster ${signal.aborted ? `did not answer within ${this.#seconds} s` : `could not be reached (${errorCode(error)})`}`,
      );
    }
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
    const attempt = (): Promise<Json | undefined> =>
      this.#outage
        ? Promise.reject(this.#outage)
        : this.#once(path, what, metadataOnly ? METADATA_ONLY : "application/json");
    const shouldRetry = (error: Error): boolean => error instanceof TransientError && !this.#outage;
    const withRetries = (): Promise<Json | undefined> =>
      pRetry(attempt, { retries: 2, minTimeout: 200, shouldRetry }).catch((error: unknown) => {
        if (error instanceof NoAnswer) this.#outage = error;
        throw error;
      });
    return this.#requests.add(withRetries, { throwOnTimeout: true });
  }

  close(): void {
    if (this.#agent instanceof Agent) this.#agent.destroy();
  }
}

class NoAnswer extends TransientError {}
