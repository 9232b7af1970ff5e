import { once } from "node:events";
import { connect } from "node:net";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { freePort } from "../../scripts/free-port.ts";
import { CHART } from "./objects.ts";
import { temporaryFile, temporaryFolder, writeTree } from "./repository.ts";
import { eventually } from "./server.ts";

/** A real proxy that goes nowhere but to loopback. `tunnels()` gives the ports that it was asked to connect to. */
export async function startProxy() {
  const port = await freePort();
  const allowed = temporaryFile("^localhost$\n^127\\.0\\.0\\.1$\n");
  const config = `Port ${port}\nListen 127.0.0.1\nLogLevel Connect\nBasicAuth robot canary\nFilter "${allowed}"\nFilterDefaultDeny Yes\n`;
  const child = execa("tinyproxy", ["-d", "-c", temporaryFile(config)], { reject: false, all: true });
  onTestFinished(() => void child.kill("SIGKILL"));
  let log = "";
  child.all.on("data", (chunk) => {
    log += chunk;
  });
  await eventually(() => once(connect(port, "127.0.0.1").end(), "connect"));
  const url = `http://robot:canary@127.0.0.1:${port}`;
  return {
    env: (exceptions = "nothing.example") => ({
      HTTPS_PROXY: url,
      https_proxy: url,
      NO_PROXY: exceptions,
      no_proxy: exceptions,
    }),
    tunnels: () => [...log.matchAll(/CONNECT [\w.]+:(\d+)/g)].map(([, target]) => Number(target)),
  };
}

/** A certificate for loopback from an authority that nobody knows. Helm makes both. */
export async function privateAuthority() {
  const template = `{{- $ca := genCA "company" 1 }}{{ $own := genSignedCert "localhost" (list "127.0.0.1") (list "localhost") 1 $ca }}
all: {{ dict "ca" $ca.Cert "cert" $own.Cert "key" $own.Key | toJson }}`;
  const folder = writeTree(temporaryFolder(), { "Chart.yaml": CHART, "templates/a.yaml": template });
  const { ca, ...tls } = JSON.parse(
    /all: (.*)/.exec((await execa(process.env.HELM_BIN, ["template", folder])).stdout)[1],
  );
  return { tls, file: temporaryFile(ca) };
}
