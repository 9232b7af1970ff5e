export interface Assignment {
  flag: "set" | "set-string" | "set-json" | "set-literal";
  /** `path=value`, in Helm's syntax. */
  text: string;
  /** It followed a comma, so it may be the rest of a value. */
  followsComma?: boolean;
}

export const NOT_SHOWN = "(not shown)";

export function assignment(path: string, value: string | number | boolean): Assignment {
  const text = `${path}=${String(value).replace(/[\\,{]/g, "\\$&")}`;
  return { flag: typeof value === "string" ? "set-string" : "set", text };
}

/** One assignment for each path of a `--set a=1,b=2`. */
export function splitAssignment(whole: Assignment): Assignment[] {
  if (whole.flag === "set-json" || whole.flag === "set-literal") return [whole];
  const parts = whole.text.match(/(?:\\.|=\{[^}]*\}?|[^,])+/gs) ?? [];
  return parts.map((text, index) => (index === 0 ? { ...whole, text } : { ...whole, text, followsComma: true }));
}

/** The paths that an assignment sets, without its values. */
export function assignedPaths(whole: Assignment): string[] {
  return splitAssignment(whole).flatMap(({ text }) => (text.includes("=") ? text.slice(0, text.indexOf("=")) : []));
}

/** The same, for people to read. What follows a comma may be the rest of a password, unless the chart knows that key. */
export function shownPaths(whole: Assignment, isKnownKey: (key: string) => boolean): string[] {
  return splitAssignment(whole).flatMap((part) =>
    assignedPaths(part).map((path) => {
      const isName = (!part.followsComma && /^[\w./\\[\]-]+$/.test(path)) || isKnownKey(keysOfPath(path)[0] ?? "");
      return isName ? path : NOT_SHOWN;
    }),
  );
}

/** The keys of a path in Helm's syntax, as far as its first list. */
export function keysOfPath(path: string): string[] {
  return path
    .replace(/\[.*/, "")
    .split(/(?<!\\)\./)
    .map((key) => key.replaceAll("\\.", "."));
}
