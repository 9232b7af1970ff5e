import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { downloadHelm, downloadKustomize } from "../../scripts/official-releases.ts";
import { archive, serve, sha256 } from "../support/chart-server.ts";
import { temporaryFolder } from "../support/repository.ts";

const NAME = `/helm-v4.2.0-${process.platform}-${process.arch.replace("x64", "amd64")}.tar.gz`;
const release = archive({ "store/helm": "program", "store/LICENSE": "" });

test("the official release is unpacked only if its checksum matches", async () => {
  const { url, routes } = await serve({ [NAME]: release, [`${NAME}.sha256sum`]: `${sha256("other")}  file\n` });
  const folder = temporaryFolder();
  await expect(downloadHelm("4.2.0", folder, url)).rejects.toThrow("checksum");
  expect(readdirSync(folder)).toEqual([]);
  routes[`${NAME}.sha256sum`] = `${sha256(release)}  file\n`;
  await downloadHelm("4.2.0", folder, url);
  expect(readdirSync(folder)).toEqual(["helm"]);
});

test("Kustomize's release is found among the checksums of all platforms", async () => {
  const packed = archive({ kustomize: "program" }, { entries: ["kustomize"] });
  const name = `kustomize_v5.8.1_${process.platform}_${process.arch.replace("x64", "amd64")}.tar.gz`;
  const { url } = await serve({
    [`/kustomize/v5.8.1/${name}`]: packed,
    "/kustomize/v5.8.1/checksums.txt": `${sha256("other")}  other.tar.gz\n${sha256(packed)}  ${name}\n`,
  });
  const folder = temporaryFolder();
  await downloadKustomize("5.8.1", folder, url);
  expect(readdirSync(folder)).toEqual(["kustomize"]);
});
