import type { DefinitionRefusal } from "../../model/obstacles.ts";
import { InputError } from "../../sources/errors.ts";
import { code } from "../../text/phrases.ts";

/** Why helmfile stops. */
export interface Objection {
  file: string;
  line?: number;
  /** Completes "helmfile refuses the file: …". It has no line number, since lines move. */
  cause: string;
  /** What lies outside our sight, and could make it work. */
  unless?: string;
  /** It may hold in one environment and not in another. */
  isOfEnvironment?: boolean;
  /** helmfile 0.x takes it. */
  isOfVersion1?: boolean;
}

export const UNLESS_STATE_VALUES = "the deploy passes state values of its own";

/** An objection after which nothing more can be read. */
export class Refused extends InputError {
  readonly objection: Objection;

  constructor(objection: Objection, message = objection.cause) {
    super(message);
    this.objection = objection;
  }
}

export function refusalOf(objection: Objection, environment: string, lineage: string[]): DefinitionRefusal {
  const { file, line, cause, unless, isOfEnvironment, isOfVersion1 } = objection;
  if (isOfVersion1) {
    const reason = `helmfile 1 refuses ${code(file)}: ${cause}. It was read as helmfile 0.x reads it`;
    return { file, line, lineage, reason, isCertain: false, assumes: "helmfile 1" };
  }
  const where = isOfEnvironment ? ` in the environment ${code(environment)}` : "";
  const reason = `helmfile refuses ${code(file)}${where}: ${cause}${unless ? `, unless ${unless}` : ""}`;
  const isOfNamed = isOfEnvironment && environment !== "default";
  return { file, line, lineage, reason, isCertain: !unless, environment: isOfNamed ? environment : undefined };
}

/** The first line that has this key. */
export function lineOfKey(text: string, key: string): number | undefined {
  const index = text.split("\n").findIndex((line) => line.split(/[\s{,]/).includes(`${key}:`));
  return index < 0 ? undefined : index + 1;
}
