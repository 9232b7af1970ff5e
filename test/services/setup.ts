import { ensureRedis, onPath, pinnedHelmfile } from "../../scripts/tools.ts";

export default async function setup() {
  process.env.HELMFILE_BIN = await pinnedHelmfile();
  if (!onPath("docker-registry"))
    throw new Error("These tests need an OCI registry: install Debian's docker-registry.");
  if (!onPath("tinyproxy")) throw new Error("These tests need a proxy: install Debian's tinyproxy-bin.");
  process.env.REDIS_BIN = await ensureRedis();
}
