import { EventEmitter } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { Agent, request } from "undici";
import { pathOf, prefixOf } from "./kinds.ts";

/** The recorder's way into the API server. It emits `change` for each object that it watches. */
export class Cluster extends EventEmitter {
  #server;
  #token;
  #dispatcher;
  #objects = new Map();

  constructor(kubeconfig) {
    super();
    const { clusters, users } = JSON.parse(readFileSync(kubeconfig, "utf8"));
    const { server, "certificate-authority": authority } = clusters[0].cluster;
    this.#server = server;
    this.#token = users[0].user.token;
    this.#dispatcher = new Agent({ connect: { ca: readFileSync(authority), timeout: 120_000 }, bodyTimeout: 0 });
  }

  #request(method, path, body, type = "application/json") {
    const headers = { authorization: `Bearer ${this.#token}`, "content-type": type };
    const options = { method, headers, body: body && JSON.stringify(body), dispatcher: this.#dispatcher };
    return request(this.#server + path, options);
  }

  async #send(method, path, body, type, tolerated = []) {
    const response = await this.#request(method, path, body, type);
    const answer = await response.body.json();
    if (response.statusCode >= 300 && !tolerated.includes(response.statusCode)) throw new Error(answer.message);
  }

  apply(object) {
    const path = `${pathOf(object)}?fieldManager=recorder&force=true`;
    return this.#send("PATCH", path, object, "application/apply-patch+yaml");
  }

  editByHand(patch) {
    const path = `${pathOf(patch)}?fieldManager=kubectl-patch`;
    return this.#send("PATCH", path, patch, "application/strategic-merge-patch+json");
  }

  /** Does nothing if the object has gone or been replaced since. */
  merge(object, { metadata, ...fields }, subresource = "") {
    const path = `${pathOf(object)}${subresource}?fieldManager=recorder`;
    const patch = { ...fields, metadata: { ...metadata, uid: object.metadata.uid } };
    return this.#send("PATCH", path, patch, "application/merge-patch+json", [404, 409, 422]);
  }

  async remove(object) {
    await this.#send("DELETE", pathOf(object), { propagationPolicy: "Background" }, undefined, [404]);
    if (object.metadata.finalizers) await this.merge(object, { metadata: { finalizers: null } });
  }

  /** Resolves once the watch is open. If that ever ends, `broken` is emitted. */
  async watch({ apiVersion, plural }) {
    const path = `${prefixOf(apiVersion)}/${plural}?watch=true&resourceVersion=0&timeoutSeconds=86400`;
    const { statusCode, body } = await this.#request("GET", path);
    if (statusCode !== 200) throw new Error(`watching ${plural} gave ${statusCode}`);
    this.#follow(body).then(
      () => this.emit("broken", `the watch of ${plural} has ended`),
      (error) => this.emit("broken", `the watch of ${plural} broke: ${error.message}`),
    );
  }

  async #follow(events) {
    for await (const line of createInterface(events)) {
      const { type, object } = JSON.parse(line);
      if (type === "ERROR") throw new Error(object.message);
      if (type === "DELETED") {
        this.#objects.delete(object.metadata.uid);
        continue;
      }
      this.#objects.set(object.metadata.uid, object);
      this.emit("change", object);
    }
  }

  get objects() {
    return [...this.#objects.values()];
  }
}
