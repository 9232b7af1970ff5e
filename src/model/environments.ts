const SHORT_WORDS: Record<string, string> = {
  production: "prod",
  prd: "prod",
  staging: "stage",
  stg: "stage",
  development: "dev",
};

/** With one spelling for each of the usual stages. */
export function wordsOfEnvironment(name: string): string[] {
  const words = name.toLowerCase().match(/[a-z\d]+/g) ?? [];
  return words.map((word) => (Object.hasOwn(SHORT_WORDS, word) && SHORT_WORDS[word]) || word);
}

export function isSameEnvironment(one: string, other: string): boolean {
  return wordsOfEnvironment(one).join() === wordsOfEnvironment(other).join();
}
