const RESPELLED = /(?:^[ \t-]*|[{,][ \t]*)["']?([\w-]+)["']?:[ \t]+(\d+\.\d*0|0[0-7]+)(?=[ \t]*(?:[,}#]|\r?$))/gm;

/** The numbers that YAML reads as other text than was written, `1.10` as 1.1 and `0022` as 18, each with its key. */
export function respelledNumbers(text: string): { name: string; written: string }[] {
  return [...text.matchAll(RESPELLED)].map(([, name = "", written = ""]) => ({ name, written }));
}
