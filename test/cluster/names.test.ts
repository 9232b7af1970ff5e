// Each verdict on a name or a label is compared with the API server's own.
import { expect, test } from "vitest";
import { judge } from "../support/judge.ts";
import { configMap, deployment, job, service } from "../support/objects.ts";
import { api, newNamespace } from "./cluster.ts";

const long = (length) => "a".repeat(length);
const marked = (field, key) => configMap({}, "b", { metadata: { [field]: { [key]: "a" } } });
const inPod = (pod) => deployment({}, { pod });

const AT_AND_PAST_THE_LIMIT = [
  [job(long(63)), job(long(64))],
  [61, 62].map((length) => job(long(length), {}, { completionMode: "Indexed", completions: 2 })),
  [63, 64].map((length) => deployment({}, { kind: "StatefulSet", name: long(length) })),
  ["a-b", "a.b"].map((name) => deployment({}, { kind: "StatefulSet", name })),
  [63, 64].map((length) => marked("labels", `example.com/${long(length)}`)),
  [marked("labels", "example.com/A"), marked("labels", "Example.com/a")],
  [marked("annotations", "Example.com/a"), marked("annotations", "example.com/a/b")],
  [63, 64].map((length) => deployment({}, { template: { annotations: { [long(length)]: "a" } } })),
  [63, 64].map((length) => inPod({ nodeSelector: { zone: long(length) } })),
  [63, 64].map((length) => inPod({ hostname: long(length) })),
  [63, 64].map((length) => inPod({ subdomain: long(length) })),
  [63, 64].map((length) => service({ selector: { app: long(length) } })),
  [63, 64].map((length) => service({ ports: [{ name: long(length), port: 80 }] })),
  [15, 16].map((length) => service({ ports: [{ port: 80, targetPort: long(length) }] })),
  [8080, "8080"].map((targetPort) => service({ ports: [{ port: 80, targetPort }] })),
  [8080, "8080"].map((port) => deployment({ readinessProbe: { tcpSocket: { port } } })),
];

test("names and labels are refused just past the server's limits", async () => {
  const namespace = await newNamespace();
  const anchor = [configMap({}, "anchor")];
  const verdictsOn = async (object) => {
    const root = object.apiVersion === "v1" ? "/api" : "/apis";
    const path = `${root}/${object.apiVersion}/namespaces/${namespace}/${object.kind.toLowerCase()}s?dryRun=All`;
    const { status } = await api("POST", path, object);
    return {
      status,
      isRefused: judge({ base: anchor, head: [...anchor, object] }).loud.includes("error upgrade-fails"),
    };
  };
  for (const [fitting, tooLong] of AT_AND_PAST_THE_LIMIT) {
    expect.soft(await verdictsOn(fitting), JSON.stringify(fitting)).toEqual({ status: 201, isRefused: false });
    expect.soft(await verdictsOn(tooLong), JSON.stringify(tooLong)).toEqual({ status: 422, isRefused: true });
  }
});
