/** What could not be judged. */
export interface Unchecked {
  what: string;
  reason: string;
  /** So much is missing that the check is neutral at best. */
  rulesOutSuccess?: true;
}

/** What is not checked of a first install. */
export const NO_EARLIER_RELEASE = "what an upgrade would change";

export function passedOver(reason: string): Unchecked {
  return { what: "the whole release", reason, rulesOutSuccess: true };
}

export function caveatOfGap({ reason }: { reason: string }): Unchecked {
  return { what: "part of the release's definition", reason, rulesOutSuccess: true };
}
