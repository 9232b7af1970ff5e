import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { Agent, request } from "node:https";
import { json } from "node:stream/consumers";
import { execa } from "execa";
import { temporaryFolder } from "../support/repository.ts";

const config = JSON.parse(readFileSync(process.env.KUBECONFIG, "utf8"));
const { server, "certificate-authority": authority } = config.clusters[0].cluster;
const agent = new Agent({ ca: readFileSync(authority) });
const home = temporaryFolder();

/** The administrator's own requests, which share no code with the product's client. */
export async function api(method, path, body, type = "application/json") {
  const headers = { authorization: `Bearer ${config.users[0].user.token}`, "content-type": type };
  const response = await new Promise((resolve, reject) => {
    request(server + path, { method, agent, headers }, resolve)
      .on("error", reject)
      .end(body && JSON.stringify(body));
  });
  return { status: response.statusCode, body: await json(response) };
}

export function pathOf({ apiVersion, kind, metadata }, namespace) {
  const plural = `${kind.toLowerCase()}s`.replace(/ys$/, "ies").replace(/sss$/, "sses");
  return `${apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`}/namespaces/${namespace}/${plural}/${metadata.name}`;
}

export async function newNamespace() {
  const name = `test-${randomBytes(4).toString("hex")}`;
  await api("POST", "/api/v1/namespaces", { metadata: { name } });
  return name;
}

export const helm = (major, args, options = {}) =>
  execa(process.env[`HELM${major}_BIN`], args, { env: { HOME: home }, ...options });
export const kubectl = (args, options = {}) => execa(process.env.KUBECTL, args, { env: { HOME: home }, ...options });

const text = { type: "string" };
const named = { type: "object", required: ["name"], properties: { name: text, value: text } };
export const WIDGETS = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "widgets.example.com" },
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { kind: "Widget", plural: "widgets" },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: {
          openAPIV3Schema: {
            type: "object",
            properties: {
              spec: {
                type: "object",
                properties: {
                  size: { type: "integer" },
                  colour: { type: "string", default: "grey" },
                  tags: { type: "array", items: text, "x-kubernetes-list-type": "set" },
                  steps: { type: "array", items: text },
                  parts: {
                    type: "array",
                    items: named,
                    "x-kubernetes-list-type": "map",
                    "x-kubernetes-list-map-keys": ["name"],
                  },
                  match: { type: "object", additionalProperties: text, "x-kubernetes-map-type": "atomic" },
                  extra: { type: "object", "x-kubernetes-preserve-unknown-fields": true },
                },
              },
            },
          },
        },
      },
    ],
  },
};

export async function installWidgets() {
  await api("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", WIDGETS);
  await kubectl(["wait", "--for=condition=established", "crd/widgets.example.com"]);
}
