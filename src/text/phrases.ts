// Messages are our own prose with users' text in backticks. Every format shows what is in backticks literally.

const LONGEST_NAME = 300;

/** One line, with nothing that steers a terminal or reorders text. */
export function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]+/gu, " ");
}

export function code(text: string | number): string {
  const safe = oneLine(String(text)).replaceAll("`", "'");
  return `\`${safe.length > LONGEST_NAME ? `${safe.slice(0, LONGEST_NAME)}…` : safe || '""'}\``;
}

export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${amount} ${amount === 1 ? noun : plural}`;
}

/** "a, b and c", or "a, b, c and 4 more". */
export function listed(items: Iterable<string>, most = 4): string {
  const all = [...new Set(items)];
  const shown = all.length > most ? [...all.slice(0, most - 1), `${all.length - most + 1} more`] : all;
  return shown.length > 1 ? `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}` : (shown[0] ?? "");
}

export function duration(seconds: number): string {
  const parts: [number, string][] = [
    [Math.floor(seconds / 86_400), "d"],
    [Math.floor(seconds / 3600) % 24, "h"],
    [Math.floor(seconds / 60) % 60, "min"],
    [Math.floor(seconds) % 60, "s"],
  ];
  const stated = parts.filter(([amount]) => amount > 0).slice(0, 2);
  return stated.map((part) => part.join(" ")).join(" ") || "0 s";
}

export function sentences(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(" ");
}
