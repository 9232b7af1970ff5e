/** Its numbers, as far as they are stated: the tag `8` stands for any 8.x. */
export type Version = number[];

/** A longer number, or one that runs into letters, may be the start of a hash. */
const LEADING_VERSION = /^v?(\d{1,5}(?:\.\d{1,8}){0,3})(?![\da-z.])/i;

export function versionIn(text: string | undefined): Version | undefined {
  return LEADING_VERSION.exec(text ?? "")?.[1]
    ?.split(".")
    .map(Number);
}

/** Certainly lower, in the numbers that both state. */
export function isBelow(version: Version, other: Version): boolean {
  for (const [index, number] of version.entries()) {
    const theirs = other[index];
    if (theirs === undefined) return false;
    if (number !== theirs) return number < theirs;
  }
  return false;
}

/** Certainly that version or a later one. */
export const reaches = (version: Version, other: Version): boolean => !isBelow([...version, 0, 0], other);
