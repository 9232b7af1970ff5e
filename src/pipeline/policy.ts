import { matchesName } from "../config/glob.ts";
import type { IgnoreEntry, RepositoryConfig } from "../config/repository.ts";
import { CONFIG_FILES } from "../config/repository.ts";
import type { Release } from "../model/release.ts";
import type { Finding, NotChecked, Scope } from "../report/report.ts";
import { RULES } from "../rules/registry.ts";
import { code, count } from "../text/phrases.ts";
import { SEVERITIES } from "./findings.ts";
import { scopeOf } from "./problems.ts";

const fits = (pattern: string | undefined, name: string | undefined): boolean =>
  pattern === undefined || matchesName(pattern, name ?? "");
const inScope = (entry: IgnoreEntry, scope: Scope): boolean =>
  fits(entry.release, scope.release) && fits(entry.environment, scope.environment);

function ignores(entry: IgnoreEntry, finding: Finding): boolean {
  const { rule, object, key, path } = finding;
  return (
    fits(entry.rule, rule) &&
    inScope(entry, finding) &&
    fits(entry.object, object && `${object.kind}/${object.name}`) &&
    fits(entry.key, key) &&
    fits(entry.path, path)
  );
}

export interface Coverage {
  /** Releases that this run did not judge, so an entry for them may still be in use. */
  skipped: Release[];
  /** Rules that this kind of run never applies. */
  idleRules: string[];
  /** The environment that the base branch gives a finding's release, whatever the pull request calls that. */
  environmentOf?(scope: Scope): string | undefined;
}

/** Applies `rules` and `ignore`, and sorts what is left, worst first. */
export function applyPolicy(
  findings: Finding[],
  config: RepositoryConfig,
  { skipped, idleRules, environmentOf = ({ environment }) => environment }: Coverage,
  file: string = CONFIG_FILES[0],
): { findings: Finding[]; notes: string[] } {
  const uses = new Map(config.ignore.map((entry) => [entry, 0]));
  const kept = findings.flatMap((finding) => {
    const entries = config.ignore.filter((entry) =>
      ignores(entry, { ...finding, environment: environmentOf(finding) }),
    );
    for (const entry of entries) uses.set(entry, (uses.get(entry) ?? 0) + 1);
    const severity = config.rules[finding.rule] ?? finding.severity;
    return entries.length > 0 || severity === "off" ? [] : { ...finding, severity };
  });
  const notes = [...uses].flatMap(([entry, used]) => {
    const name = code([entry.rule, entry.object, entry.key].filter(Boolean).join(" "));
    if (used > 0) return `Ignored ${count(used, "finding")} of ${name}: ${code(entry.reason)}.`;
    const mayBeUsed =
      idleRules.some((rule) => fits(entry.rule, rule)) || skipped.some((release) => inScope(entry, scopeOf(release)));
    return mayBeUsed
      ? []
      : `The \`ignore\` entry ${name} is unused: it matches no finding. Remove it from ${code(file)}.`;
  });
  const rank = ({ severity, rule }: Finding): number =>
    SEVERITIES.indexOf(severity) * RULES.length + RULES.findIndex(({ name }) => name === rule);
  return { findings: kept.sort((a, b) => rank(a) - rank(b)), notes: [...new Set(notes)] };
}

export function withoutRepeats(entries: NotChecked[]): NotChecked[] {
  return [...new Map(entries.map((entry) => [JSON.stringify(entry), entry])).values()];
}
