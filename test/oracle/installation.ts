import { once } from "node:events";
import { openSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import pRetry from "p-retry";
import { startControlPlane } from "../../scripts/control-plane.ts";
import { temporaryFolder } from "../support/repository.ts";
import { argocd } from "./argocd.ts";
import { Cluster } from "./cluster.ts";
import { flux } from "./flux.ts";
import { BUILT_IN, DEFINITIONS } from "./kinds.ts";
import { keepReady } from "./readiness.ts";

export const DEPLOYERS = { flux, argocd };

/** Argo CD's metrics listen on every address, whatever it is told, and a case may name any host. */
export function requireOnlyLoopback(interfaces = networkInterfaces()) {
  const outer = Object.keys(interfaces).filter((name) => interfaces[name].some(({ internal }) => !internal));
  if (outer.length > 0)
    throw new Error(`the recorder needs a network namespace with only loopback, and this one has ${outer.join(", ")}`);
}

function setting(name) {
  if (!process.env[name]) throw new Error(`${name} is not set; see test/oracle/README.md`);
  return process.env[name];
}

/** Runs `use` on a new API server with the named deployers. Their output goes into the folder `logs`. */
export async function withInstallation(deployers, logs, use) {
  requireOnlyLoopback();
  const plane = await startControlPlane();
  const programs = [];
  const run = (name, program, args, more) => {
    const log = openSync(join(logs, `${name}.log`), "w");
    const home = temporaryFolder();
    const { PATH, GOGC } = process.env;
    const env = { PATH, GOGC, HOME: home, TMPDIR: home, KUBECONFIG: plane.kubeconfig, ...more };
    const child = execa(program, args, {
      env,
      extendEnv: false,
      cwd: home,
      stdio: ["ignore", log, log],
      reject: false,
    });
    programs.push({ name, child });
  };
  const kubectl = (...args) => execa(plane.kubectl, ["--kubeconfig", plane.kubeconfig, ...args]);
  const installCrds = async (places) => {
    await kubectl("apply", "--server-side", ...places.map((place) => `--filename=${place}`));
    // kubectl gives up on a definition that has no conditions yet.
    await pRetry(() => kubectl("wait", "--for=condition=Established", "--timeout=5m", "crd", "--all"));
  };
  try {
    const cluster = new Cluster(plane.kubeconfig);
    for (const name of deployers) await DEPLOYERS[name].start({ cluster, run, setting, installCrds });
    // Foreground deletion, owner references and a namespace's deletion need these two.
    run("controller-manager", join(dirname(plane.kubectl), "kube-controller-manager"), [
      `--kubeconfig=${plane.kubeconfig}`,
      "--controllers=garbagecollector,namespace",
      "--leader-elect=false",
      "--secure-port=0",
    ]);
    keepReady(cluster);
    const broken = once(cluster, "broken");
    for (const kind of [...BUILT_IN, ...deployers.flatMap((name) => DEFINITIONS[name])]) {
      // A new kind is refused until its storage is ready.
      await pRetry(() => cluster.watch(kind));
    }
    const ends = programs.map(({ name, child }) => child.then(() => `${name} has ended; see its log in ${logs}`));
    const fault = Promise.race([broken, ...ends]).then((reason) => Promise.reject(new Error(reason)));
    return await Promise.race([use(cluster), fault]);
  } finally {
    for (const { child } of programs) child.kill("SIGKILL");
    await plane.stop();
  }
}
