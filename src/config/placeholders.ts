export const PLACEHOLDERS = ["name", "environment", "namespace"] as const;
export type Placeholder = (typeof PLACEHOLDERS)[number];

export const ANY_PLACEHOLDER = /\{(name|environment|namespace)\}/g;

export const placeholdersIn = (text: string): Placeholder[] =>
  PLACEHOLDERS.filter((name) => text.includes(`{${name}}`));
