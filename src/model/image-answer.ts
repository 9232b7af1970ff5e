/** What a registry says of an image. */
export type ImageAnswer = { state: "found" | "missing" } | { state: "unknown"; reason: string };
