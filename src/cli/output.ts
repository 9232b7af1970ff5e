import { isatty } from "node:tty";
import manifest from "../../package.json" with { type: "json" };
import type { Block } from "../report/blocks.ts";
import type { Format } from "../report/formats.ts";
import { FORMATS } from "../report/formats.ts";
import type { Report } from "../report/report.ts";
import { sarifOf } from "../report/sarif.ts";
import { oneLine } from "../text/phrases.ts";

const STDOUT = 1;
const LONG_RUN = 2000;
let printed = false;

export const hasPrinted = (): boolean => printed;

export function complain(message: string): void {
  process.stderr.write(`chart-drift: ${oneLine(message)}\n`);
}

/** Silent unless the run takes long. */
export function progress(message: string): void {
  if (performance.now() > LONG_RUN) process.stderr.write(`${oneLine(message)}…\n`);
}

export const sarifText = (report: Report): string => `${JSON.stringify(sarifOf(report, manifest.version), null, 2)}\n`;

/** A review or an audit has one format more. */
export async function printReport(
  format: Format | "sarif",
  report: Report,
  layout: () => Block[],
  detailFlag?: string,
): Promise<void> {
  if (format !== "sarif") return print(format, report, layout, detailFlag);
  printed = true;
  process.stdout.write(sarifText(report));
}

/** `detailFlag` names the flag that unfolds details in a terminal, unless it was given. */
export async function print(format: Format, data: unknown, layout: () => Block[], detailFlag?: string): Promise<void> {
  printed = true;
  const { NO_COLOR, FORCE_COLOR } = process.env;
  const color = !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== "0" : isatty(STDOUT));
  process.stdout.write(await FORMATS[format]({ data, layout }, { color, detailFlag }));
}
