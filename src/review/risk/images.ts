import { parseImage } from "../../kube/image.ts";
import { isBelow } from "../../rules/version-jump/versions.ts";

/** The last part is a packager's count of rebuilds, as in `7.2.4-debian-12-r9`. */
const TAG = /^([a-z-]*)(\d{1,9}(?:\.\d{1,9}){1,3})((?:[-_+].*?)??)(?:-(?:r|ls)(\d{1,9}))?$/i;
/** From here on, the first number is a year, and the second promises nothing. */
const FIRST_YEAR = 1000;

function isRoutineTag(from: string, to: string): boolean {
  const [old, next] = [TAG.exec(from), TAG.exec(to)];
  if (!old || !next || old[1] !== next[1] || old[3] !== next[3]) return false;
  const numbersOf = ([, , version = "", , rebuild = "0"]: string[]): number[] =>
    [...version.split("."), rebuild].map(Number);
  const [before, after] = [numbersOf(old), numbersOf(next)];
  if (before.length !== after.length || isBelow(after, before)) return false;
  const [major = 0, minor] = before;
  if (major !== after[0]) return false;
  return minor === after[1] || (major >= 1 && major < FIRST_YEAR);
}

/** A later patch version, a later minor version from 1.0 on, or another digest. */
export function isRoutineImage(from: string, to: string): boolean {
  const [old, next] = [parseImage(from), parseImage(to)];
  if (old.repository !== next.repository || (old.digest && !next.digest)) return false;
  return old.tag === next.tag || isRoutineTag(old.tag ?? "", next.tag ?? "");
}
