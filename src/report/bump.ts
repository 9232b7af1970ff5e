// What a report says of a chart's new version, and of a change's risk.

import type { Risk } from "../config/risk.ts";

export interface ChartVersions {
  name: string;
  from: string;
  to: string;
}

/** What a chart's makers say of a version that is crossed. All its text is a stranger's. */
export interface ChartNote {
  chart: string;
  /** `unread` is for a file past the limit, which may hold either of the others. */
  kind: "upgrade" | "changelog" | "unread";
  file: string;
  version: string;
  /** Its beginning. Past the first few notes, nothing is quoted. */
  lines: string[];
}

export interface ChangedDefault {
  key: string;
  /** Only a flag or a small number is given. */
  from?: boolean | number;
  to?: boolean | number;
  /** False where no render was left to show that it makes a difference. */
  isConfirmed: boolean;
}

export interface CrdChange {
  name: string;
  /** These two are given where they change. */
  served?: { from: string[]; to: string[] };
  stored?: { from: string; to: string };
  /** What the new definition lacks, and an object of the repository has: a field, or the object's version. */
  lost: { object: string; field: string }[];
}

export interface Bump {
  /** The charts whose major version changes, or before 1.0 their minor one; and those that go back. */
  major: string[];
  backwards: string[];
  notes: ChartNote[];
  defaults: ChangedDefault[];
  crds: CrdChange[];
}

/** The risk of a change to one release. */
export interface Assessment {
  risk: Risk;
  /** What is not on the list of routine changes. */
  reasons: string[];
}
