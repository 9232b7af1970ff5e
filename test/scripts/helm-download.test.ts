import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { downloadHelm } from "../../scripts/helm-download.ts";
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
