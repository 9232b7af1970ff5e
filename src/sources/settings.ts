import { type OperatorSettings, parseOperatorSettings } from "../config/operator.ts";
import { readTextFile } from "./text.ts";

export async function readOperatorSettings(path = process.env.CHART_DRIFT_SETTINGS): Promise<OperatorSettings> {
  return parseOperatorSettings(path ? await readTextFile(path) : "", path ?? "");
}
