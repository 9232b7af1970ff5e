import { chmodSync, readFileSync } from "node:fs";
import { temporaryFile } from "./repository.ts";

/** Real Helm behind a script that counts its renders, and that runs `before` ahead of each call. */
export function watchedHelm(before = "") {
  const record = temporaryFile("");
  const script = temporaryFile(`#!/bin/sh\necho "$1" >>${record}\n${before}\nexec ${process.env.HELM_BIN} "$@"\n`);
  chmodSync(script, 0o755);
  return { env: { HELM_BIN: script }, renders: () => readFileSync(record, "utf8").match(/template/g)?.length ?? 0 };
}
