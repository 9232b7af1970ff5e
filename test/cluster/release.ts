import { stringify } from "yaml";
import { chart } from "../support/objects.ts";
import { cliJson, Repository, temporaryFolder } from "../support/repository.ts";
import { CONFIG_FILE } from "../support/shop.ts";
import { helm, kubectl, newNamespace } from "./cluster.ts";

/** The release `web`, really installed from a repository's `main`, in a namespace of its own. */
export async function install(objects, { major = 3, cluster = "admin", files = {}, flags = [], env = {} } = {}) {
  const namespace = await newNamespace();
  const config = {
    [CONFIG_FILE]: stringify({
      releases: [{ name: "web", namespace, chart: "chart", deployed: { cluster } }],
      audit: { enabled: true },
    }),
  };
  const all = { ...chart(objects), ...config, ...files };
  const repository = new Repository(all);
  const cwd = repository.folder;
  const home = temporaryFolder();
  const deploy = (verb = "upgrade", ...more) =>
    helm(major, [verb, "web", "./chart", "-n", namespace, ...more], {
      cwd,
      reject: verb === "install",
      env: { HOME: home, ...env },
    });
  await deploy("install", ...flags);
  return {
    namespace,
    repository,
    files: all,
    deploy,
    kubectl: (...args) => kubectl(["-n", namespace, ...args]),
    run: (...args) => cliJson(args, { cwd }),
    check(head, ...args) {
      repository.write(head);
      return this.run("check", "--all", ...args);
    },
  };
}

export const summary = ({ findings }) =>
  findings.map(({ origin, rule, key, object }) => `${origin} ${rule} ${key ?? object?.name ?? ""}`.trim());
