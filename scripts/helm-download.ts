import { createHash } from "node:crypto";
import { mkdir } from "node:fs/promises";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { extract } from "tar";

const OFFICIAL_RELEASES = "https://get.helm.sh";

async function download(url: string): Promise<Buffer> {
  const response = await fetch(url, { signal: AbortSignal.timeout(300_000) });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}

/** Unpacks Helm's official release into `folder`, once its published checksum matches. */
export async function downloadHelm(version: string, folder: string, from = OFFICIAL_RELEASES): Promise<void> {
  const url = `${from}/helm-v${version}-${process.platform}-${process.arch.replace("x64", "amd64")}.tar.gz`;
  const [archive, published] = await Promise.all([download(url), download(`${url}.sha256sum`)]);
  if (createHash("sha256").update(archive).digest("hex") !== published.toString().split(/\s/)[0]) {
    throw new Error(`${url} does not match its published checksum`);
  }
  await mkdir(folder, { recursive: true });
  await pipeline(
    Readable.from([archive]),
    extract({ cwd: folder, strip: 1, filter: (path) => path.endsWith("/helm") }),
  );
}
