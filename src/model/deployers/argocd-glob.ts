// Argo CD's patterns. Unlike a shell's, `**/` never stands for no folder, and a leading `!` or `./` is plain text.

const TOKEN = /\\.|\*+|\[[!^]?[^\]]+\]|./gs;

const literal = (character: string): string => character.replace(/[^\w\s]/, "\\$&");

function regExpOf(pattern: string, translate: (token: string) => string | undefined): RegExp | undefined {
  const source = pattern.replace(TOKEN, (token) => {
    if (token.length > 2 && token.startsWith("[")) return token.replace(/^\[!/, "[^");
    return translate(token) ?? literal(token.slice(-1));
  });
  try {
    return new RegExp(`^(?:${source})$`, "s");
  } catch {
    // A malformed pattern matches nothing.
    return undefined;
  }
}

/** It takes `{a,b}`. Only with a separator do `*` and `**` differ. */
export function matchesGlob(pattern: string, text: string, separator?: "/"): boolean {
  const one = separator ? "[^/]" : ".";
  let depth = 0;
  const translate = (token: string): string | undefined => {
    if (token.startsWith("*")) return token === "*" ? `${one}*` : ".*";
    if (token === "?") return one;
    if (token === "," && depth > 0) return "|";
    if (token === "{") depth++;
    else if (token === "}" && depth > 0) depth--;
    else return undefined;
    return token === "{" ? "(?:" : ")";
  };
  return regExpOf(pattern, translate)?.test(text) ?? false;
}

/** Go's `path.Match`, in which no star crosses a slash and braces are plain text. */
export function pathMatcher(pattern: string): (path: string) => boolean {
  const expression = regExpOf(pattern, (token) => {
    if (token.startsWith("*")) return "[^/]*";
    return token === "?" ? "[^/]" : undefined;
  });
  return (path) => expression?.test(path) ?? false;
}
