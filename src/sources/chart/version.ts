// Versions and ranges as Helm reads them, which is Masterminds' way and not npm's.
import rcompare from "semver/functions/rcompare.js";
import satisfies from "semver/functions/satisfies.js";

const VERSION = /^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(-[\da-z.-]+)?(?:\+[\da-z.-]+)?$/i;
const TERM = /^(!=|>=|=>|<=|=<|~>|[=<>~^]?)v?([\dx*]+(?:\.[\dx*]+){0,2})(-[\da-z.-]+)?(?:\+[\da-z.-]+)?$/i;
const NPM_OPERATORS: Record<string, string> = { "=>": ">=", "=<": "<=", "~>": "~", "!=": "" };

/** With all three parts, and without its build. */
function complete(version: string): string | undefined {
  const [, major, minor = 0, patch = 0, prerelease = ""] = VERSION.exec(version) ?? [];
  return major && `${Number(major)}.${Number(minor)}.${Number(patch)}${prerelease}`;
}

export const isFullVersion = (text: string): boolean => VERSION.exec(text)?.[3] !== undefined;

function meetsAll(version: string, group: string): boolean {
  const terms = group
    .replace(/(\S+)\s+-\s+(\S+)/g, ">=$1 <=$2")
    .replace(/([!=<>~^])\s+/g, "$1")
    .split(/[\s,]+/)
    .filter(Boolean)
    .map((term) => TERM.exec(term));
  // A pre-release anywhere in the group lets in every pre-release within its bounds.
  if (version.includes("-") && !terms.some((term) => term?.[3])) return false;
  return terms.every((term) => {
    if (!term) return false;
    const [, operator = "", numbers = "", prerelease = ""] = term;
    const isFull = /^\d+\.\d+\.\d+$/.test(numbers);
    const range = (NPM_OPERATORS[operator] ?? operator) + numbers + (isFull ? prerelease : "");
    return satisfies(version, range, { loose: true, includePrerelease: true }) !== (operator === "!=");
  });
}

export function inRange(version: string, range: string | null | undefined): boolean {
  if (version === range) return true;
  const full = complete(version);
  return full !== undefined && (range || "*").split("||").some((group) => meetsAll(full, group));
}

/** The very text, if it is there; else the newest in the range. */
export function bestVersion(versions: string[], range: string): string | undefined {
  if (versions.includes(range)) return range;
  const fitting = versions.filter((version) => inRange(version, range));
  return fitting.sort((a, b) => rcompare(complete(a) ?? a, complete(b) ?? b, true))[0];
}
