// A stand-in for GitHub on loopback: its REST API with its limits, and git over HTTP from real repositories.
import { spawn } from "node:child_process";
import { createHash, createHmac, createVerify, generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { Refusal, ROUTES } from "./github-routes.ts";
import { Repository } from "./repository.ts";

const keys = generateKeyPairSync("rsa", { modulusLength: 2048 });
export const PRIVATE_KEY = keys.privateKey.export({ type: "pkcs1", format: "pem" });
export const WEBHOOK_SECRET = "test-webhook-secret";
export const APP_ID = 7;
export const user = (login) => ({ login, type: login.endsWith("[bot]") ? "Bot" : "User" });

function linkHeader(request, { nextPage }) {
  if (!nextPage) return {};
  const next = new URL(request.url, `http://${request.headers.host}`);
  next.searchParams.set("page", nextPage);
  return { link: `<${next}>; rel="next"` };
}

function isAppToken(token) {
  const [header, claims, signature = ""] = token.split(".");
  return createVerify("RSA-SHA256").update(`${header}.${claims}`).verify(keys.publicKey, signature, "base64url");
}

let lastId = 1000;
export const nextId = () => ++lastId;

export class HostedRepository {
  pulls = new Map();
  comments = [];
  checks = [];
  issues = [];
  writers = ["maintainer", "author"];
  deployments = [];
  isPrivate = true;
  /** What git has sent of it. */
  bytesSent = 0;
  id = nextId();

  constructor(github, name, files, installation) {
    Object.assign(this, {
      github,
      name,
      installation,
      git: files instanceof Repository ? files : new Repository(files),
    });
  }

  get json() {
    return {
      id: this.id,
      name: this.name,
      owner: { login: "acme" },
      private: this.isPrivate,
      default_branch: "main",
      archived: false,
    };
  }

  send(event, payload) {
    return this.github.deliver(event, { ...payload, repository: this.json, installation: { id: this.installation } });
  }

  /** Opens the pull request, or pushes to it. No event is sent. */
  commitTo(number, files, author = "author") {
    const sha = this.git.branch(`change-${number}`, files);
    return this.moveHead(number, sha, author);
  }

  moveHead(number, sha, author = "author") {
    this.git.git("update-ref", `refs/pull/${number}/head`, sha);
    const home = this.writers.includes(author) ? this.json : { id: 1, owner: { login: author } };
    const earlier = this.pulls.get(number);
    const pull = earlier ?? {
      id: nextId(),
      number,
      state: "open",
      user: user(author),
      base: { ref: "main", repo: this.json },
    };
    const before = earlier?.head.sha;
    pull.commits = [...(pull.commits ?? []), { sha }];
    this.pulls.set(
      number,
      Object.assign(pull, {
        head: { sha, ref: `change-${number}`, repo: earlier?.head.repo ?? home },
        updated_at: new Date().toISOString(),
      }),
    );
    return { action: earlier ? "synchronize" : "opened", before, pull_request: pull };
  }

  async push(number, files, author = "author") {
    const payload = this.commitTo(number, files, author);
    await this.send("pull_request", payload);
    return payload.pull_request.head.sha;
  }

  /** Squashes it into `main`. No event is sent. */
  merge(number) {
    this.git.git("merge", "--squash", `change-${number}`);
    this.git.git("commit", "-qm", `Change (#${number})`, "--allow-empty");
    const [commit, now] = [this.git.git("rev-parse", "HEAD"), new Date().toISOString()];
    Object.assign(this.pulls.get(number), {
      state: "closed",
      merge_commit_sha: commit,
      merged_at: now,
      updated_at: now,
    });
    return commit;
  }

  /** Tells how a deploy of the commit has ended. */
  deployed(sha, state, environment = "production") {
    const deployment = { id: nextId(), sha, environment, state, updated_at: new Date().toISOString() };
    this.deployments.unshift(deployment);
    return this.send("deployment_status", { action: "created", deployment, deployment_status: deployment });
  }

  addComment(number, login, body) {
    const comment = {
      id: nextId(),
      number,
      user: user(login),
      body,
      reactions: [],
      created_at: new Date().toISOString(),
    };
    this.comments.push(comment);
    if (this.pulls.has(number)) this.pulls.get(number).updated_at = comment.created_at;
    return comment;
  }

  async say(number, login, body) {
    const comment = this.addComment(number, login, body);
    await this.send("issue_comment", {
      action: "created",
      comment,
      issue: { number, pull_request: this.pulls.has(number) ? {} : undefined },
    });
    return comment;
  }

  ownComments(number) {
    return this.comments.filter((comment) => comment.number === number && comment.user.login === "chart-drift[bot]");
  }

  checksOn(sha) {
    return this.checks.filter(({ head_sha }) => head_sha === sha);
  }

  conclusion(sha) {
    return this.checksOn(sha).at(-1)?.conclusion;
  }
}

export class StandInGitHub {
  repositories = new Map();
  /** What an ETag is the hash of, as observed on github.com. */
  tagged = ({ accept, authorization }, text) => `${accept}:${authorization}:${text}`;
  tokens = new Map([["workflow-token", { login: "github-actions[bot]" }]]);
  app = { slug: "chart-drift", permissions: {}, events: [] };
  /** By the code that the manifest flow hands the browser. */
  registrations = new Map();
  deliveries = [];
  requests = [];
  /** Requests that the real GitHub would have turned down. */
  rejected = [];
  webhookUrls = [];
  /** Gives `before` or `after` to answer 502 without, or after, acting on a request. */
  fault = (_request) => undefined;
  onGitDone = () => undefined;
  writesPerMinute = 80;
  #writes = new Map();
  /** The API's requests that count against a limit: all but those answered with 304. */
  charged = [];
  connections = 0;
  requestsPerHour = 12_500;
  #spent = new Map();
  #server;

  /** With `tls`, it goes by that name and certificate. */
  async start(tls = undefined) {
    const handle = (request, response) => this.#handle(request, response);
    this.#server = tls ? createTlsServer(tls, handle) : createServer(handle);
    this.#server.on("connection", () => this.connections++);
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.apiUrl = `${tls ? "https://localhost" : "http://127.0.0.1"}:${this.#server.address().port}/api/v3`;
    return this;
  }

  stop() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  host(files, { name = `repo-${nextId()}`, installation = nextId() } = {}) {
    this.repositories.set(name, new HostedRepository(this, name, files, installation));
    return this.repositories.get(name);
  }

  /** Like GitHub, it tries once and keeps a record. Replicas take turns. */
  async deliver(event, payload, guid = randomUUID()) {
    const body = JSON.stringify(payload);
    const headers = {
      "x-github-event": event,
      "x-github-delivery": guid,
      "x-hub-signature-256": `sha256=${createHmac("sha256", WEBHOOK_SECRET).update(body).digest("hex")}`,
    };
    const url = this.webhookUrls[nextId() % this.webhookUrls.length];
    const start = performance.now();
    const response = await fetch(url, { method: "POST", headers, body, signal: AbortSignal.timeout(10_000) }).catch(
      () => undefined,
    );
    await response?.text();
    const delivery = {
      id: 2n ** 60n + BigInt(nextId()),
      guid,
      event,
      payload: JSON.parse(body),
      status: response?.status ?? 0,
      milliseconds: performance.now() - start,
    };
    this.deliveries.unshift(delivery);
    return delivery;
  }

  #limitWrites({ installation }) {
    const recent = (this.#writes.get(installation) ?? []).filter((time) => time > Date.now() - 60_000);
    if (recent.length >= this.writesPerMinute) {
      throw new Refusal(403, "You have exceeded a secondary rate limit", {
        "retry-after": Math.ceil((recent[0] + 60_000 - Date.now()) / 1000),
      });
    }
    this.#writes.set(installation, [...recent, Date.now()]);
  }

  /** Counts the request, unless it is `free`, and gives the headers that tell the rest. */
  #charge(line, { installation = "app" } = {}, free = false) {
    const spent = (this.#spent.get(installation) ?? 0) + (free ? 0 : 1);
    this.#spent.set(installation, spent);
    if (!free) this.charged.push(line);
    const headers = {
      "x-ratelimit-limit": this.requestsPerHour,
      "x-ratelimit-remaining": Math.max(0, this.requestsPerHour - spent),
      "x-ratelimit-reset": Math.ceil(Date.now() / 1000) + 3600,
    };
    if (spent > this.requestsPerHour) throw new Refusal(403, "API rate limit exceeded", headers);
    return headers;
  }

  #authorise(request, repository) {
    if (request.url.includes("/app-manifests/")) return undefined;
    const [scheme, credential = ""] = (request.headers.authorization ?? "").split(" ");
    const token = scheme === "Basic" ? Buffer.from(credential, "base64").toString().split(":")[1] : credential;
    const grant = this.tokens.get(token);
    if (/^\/api\/v3\/(app(\/|$)|repos\/.*\/installation$)/.test(request.url) ? !isAppToken(token) : !grant)
      throw new Refusal(401, "Bad credentials");
    if (grant?.isReadOnly && request.method !== "GET" && !request.url.includes(".git/"))
      throw new Refusal(403, "Resource not accessible by integration");
    if (repository && grant?.installation && !grant.repositories?.includes(repository.name))
      throw new Refusal(404, "Not Found");
    return grant;
  }

  #git(request, response, repository, body) {
    const isAdvertisement = request.method === "GET";
    const args = [
      "upload-pack",
      "--stateless-rpc",
      ...(isAdvertisement ? ["--advertise-refs"] : []),
      repository.git.folder,
    ];
    const git = spawn("git", args, { env: { ...process.env, GIT_PROTOCOL: request.headers["git-protocol"] } });
    response.writeHead(200, {
      "content-type": `application/x-git-upload-pack-${isAdvertisement ? "advertisement" : "result"}`,
    });
    git.stdin
      .on("error", () => undefined)
      .end(request.headers["content-encoding"] === "gzip" ? gunzipSync(body) : body);
    git.stdout.on("data", (chunk) => {
      repository.bytesSent += chunk.length;
    });
    git.stdout.pipe(response).on("finish", this.onGitDone);
  }

  async #handle(request, response) {
    const url = new URL(request.url, "http://localhost");
    const line = `${request.method} ${decodeURIComponent(url.pathname).replace("/api/v3", "")}`;
    const reply = (status, data, headers = {}) =>
      response
        .writeHead(status, { "content-type": "application/json", ...headers })
        .end(typeof data === "string" ? data : JSON.stringify(data));
    try {
      const raw = await buffer(request);
      const repository = this.repositories.get(/\/acme\/([\w-]+)/.exec(line)?.[1]);
      const grant = this.#authorise(request, repository);
      this.requests.push(line);
      const fault = await this.fault(line, raw);
      if (fault === "before") return reply(502, { message: "Bad Gateway" });
      if (line.includes(".git/")) return this.#git(request, response, repository, raw);
      if (request.method !== "GET" && grant?.installation) this.#limitWrites(grant);
      const local = line.replace(/\/repos\/acme\/[\w-]+/, "/repo");
      const [pattern, handler] = ROUTES.find(([candidate]) => candidate.test(local)) ?? [];
      if (!handler) throw new Refusal(404, "Not Found");
      const context = {
        github: this,
        repository,
        grant,
        query: url.searchParams,
        body: raw.length > 0 ? JSON.parse(raw) : {},
      };
      const answering = Promise.resolve().then(() => handler(context, ...pattern.exec(local).slice(1)));
      const data = await answering.catch((error) => {
        this.#charge(line, grant);
        throw error;
      });
      if (fault === "after") return reply(502, { message: "Bad Gateway" });
      const text = typeof data === "string" ? data : JSON.stringify(data ?? {});
      const etag = `"${createHash("sha256").update(this.tagged(request.headers, text)).digest("hex")}"`;
      const isKnown = request.method === "GET" && request.headers["if-none-match"]?.replace("W/", "") === etag;
      const headers = { etag: `W/${etag}`, ...this.#charge(line, grant, isKnown) };
      if (isKnown) return reply(304, "", headers);
      return reply(request.method === "POST" ? 201 : 200, text, { ...headers, ...linkHeader(request, context.query) });
    } catch (error) {
      if ([401, 422, undefined].includes(error.status) && error.code !== "ECONNRESET")
        this.rejected.push(`${line}: ${error.message}`);
      return reply(error.status ?? 500, { message: error.message }, error.headers);
    }
  }
}
