// The lines of configuration that settle an unread file.

const quoted = (path: string): string => (/^[\w./-]+$/.test(path) ? path : JSON.stringify(path));

export const asUnrelated = (path: string): string => `unrelated: [${quoted(path)}]`;
export const asDefinition = (path: string): string => `releases: [{ from: ${quoted(path)} }]`;
export const asChart = (chart: string): string => `releases: [{ chart: ${quoted(chart || ".")} }]`;

export function asValues(path: string, chart: string | undefined): string {
  if (chart === undefined) return `values: [${quoted(path)}]`;
  return `releases: [{ chart: ${quoted(chart || ".")}, values: [${quoted(path)}] }]`;
}
