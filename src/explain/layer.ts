import type { FileLine } from "../model/file-line.ts";

export interface ExplainedLayer {
  what: string;
  file?: FileLine;
  lastCommit?: string;
  wins: boolean;
  remark?: string;
}

export const SUPPLIED = "the deploy supplies it";
