// A stand-in takes the place of a value that only the deploy knows. It passes as a name, a label, a tag and a key.
import { createHash } from "node:crypto";

const STAND_IN = /supplied0[\da-f]{5}[xz]/gi;
/** Put before a stand-in where the chart must parse it as a version. */
const AS_VERSION = "99.0.0+";

export function standInFor(name: string): string {
  return `supplied0${createHash("sha256").update(name).digest("hex").slice(0, 5)}x`;
}

/** Stands for a text that the change is known to give another value. */
export const asReplacement = (standIn: string): string => `${standIn.slice(0, -1)}z`;
export const hasReplacement = (text: string): boolean => standInsIn(text).some((it) => /z$/i.test(it));

export const standInsIn = (text: string): string[] => text.match(STAND_IN) ?? [];
export const hasStandIn = (text: string): boolean => standInsIn(text).length > 0;

/** What differs between a render with this and one with the first stand-ins depends on them. */
export const withOtherStandIns = (text: string): string => text.replace(STAND_IN, "$&yz");

export const withVersionStandIns = (text: string): string => text.replace(STAND_IN, `${AS_VERSION}$&`);

/** For people to read. */
export function withNamedStandIns(text: string): string {
  return text.replace(STAND_IN, "(supplied)").replaceAll(`${AS_VERSION}(supplied)`, "(supplied)");
}

export const aroundStandIns = (text: string): string[] => withNamedStandIns(text).split("(supplied)");

/** The text ahead of the first stand-in; empty if there is none. */
export function beforeStandIn(text: string): string {
  const [before = "", after] = aroundStandIns(text);
  return after === undefined ? "" : before;
}
