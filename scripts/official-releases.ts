import { createHash } from "node:crypto";
import { mkdir } from "node:fs/promises";
import { basename } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { extract } from "tar";

const HELM_RELEASES = "https://get.helm.sh";
const KUSTOMIZE_RELEASES = "https://github.com/kubernetes-sigs/kustomize/releases/download";
const PLATFORM = [process.platform, process.arch.replace("x64", "amd64")];

async function download(url: string): Promise<Buffer> {
  const response = await fetch(url, { signal: AbortSignal.timeout(300_000) });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}

/** Unpacks one program into `folder`, once the archive's published checksum matches. */
async function unpack(url: string, checksums: string, entry: string, folder: string): Promise<void> {
  const [archive, published] = await Promise.all([download(url), download(checksums)]);
  if (!published.toString().split(/\s/).includes(createHash("sha256").update(archive).digest("hex"))) {
    throw new Error(`${url} does not match its published checksum`);
  }
  const strip = entry.split("/").length - 1;
  await mkdir(folder, { recursive: true });
  await pipeline(
    Readable.from([archive]),
    extract({ cwd: folder, strip, filter: (path) => basename(path) === basename(entry) }),
  );
}

export function downloadHelm(version: string, folder: string, from = HELM_RELEASES): Promise<void> {
  const url = `${from}/helm-v${version}-${PLATFORM.join("-")}.tar.gz`;
  return unpack(url, `${url}.sha256sum`, `${PLATFORM.join("-")}/helm`, folder);
}

export function downloadKustomize(version: string, folder: string, from = KUSTOMIZE_RELEASES): Promise<void> {
  const release = `${from}/kustomize/v${version}`;
  return unpack(
    `${release}/kustomize_v${version}_${PLATFORM.join("_")}.tar.gz`,
    `${release}/checksums.txt`,
    "kustomize",
    folder,
  );
}
