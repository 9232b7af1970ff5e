// Says where the verdict hangs on values that the stored release has and git does not.

import type { Release } from "../../../model/release.ts";
import type { Unchecked } from "../../../model/unchecked.ts";
import type { ValuesPath } from "../../../model/values-paths.ts";
import type { LostValues } from "../../../rules/model/lost-values.ts";
import { spelledPath, valuesNamed } from "../../../rules/model/lost-values.ts";
import { field, named } from "../../../rules/model/wording.ts";
import { code, listed } from "../../../text/phrases.ts";

function settlingLine({ source }: Release, paths: ValuesPath[]): string {
  const names = paths.map(spelledPath);
  if (source.definition.describedIn === "flags")
    return `pass ${code(names.map((name) => `--supplied ${name}`).join(" "))}`;
  const items = names.map((name) => (/^[a-z][\w.\\/-]*$/i.test(name) ? name : JSON.stringify(name)));
  return `add ${code(`supplied: [${items.join(", ")}]`)} to the release's configuration`;
}

function whatFollows({ deleted, created, changed, stopsRender }: LostValues): string {
  if (stopsRender) return "the chart does not render";
  const fields = changed.map(({ object, path }) => `${field(path)} of ${named(object)}`);
  const verb = changed.some(({ certain }) => certain) ? "changes" : "may change";
  const deeds = [
    deleted.length > 0 ? `deletes ${listed(deleted.map(named))}` : [],
    created.length > 0 ? `creates ${listed(created.map(named))}` : [],
    fields.length > 0 ? `${verb} ${listed(fields, 3)}` : [],
  ];
  return `the next deploy ${deeds.flat().join("; it ")}`;
}

/** For a deploy whose command is not known, or not in full. */
export function doubtAbout(release: Release, lost: LostValues): Unchecked {
  const them = lost.paths.length > 1 ? "them" : "it";
  return {
    what: `whether the deploy passes the ${valuesNamed(lost.paths)} again`,
    reason: `the release was deployed with ${them}, and git does not give ${them}. If not, ${whatFollows(lost)}. If it does, ${settlingLine(release, lost.paths)}; otherwise put ${them} in a values file`,
    rulesOutSuccess: true,
  };
}

export function unknownLoss(release: Release, paths: ValuesPath[]): Unchecked {
  return {
    what: `what the next deploy does without the deployed ${valuesNamed(paths)}`,
    reason: `git does not give that, and the chart takes no stand-in for it. If the deploy passes it, ${settlingLine(release, paths)}`,
    rulesOutSuccess: true,
  };
}

/** For a known command that lacks values without which the chart does not render. */
export function unmetDemand(release: Release, paths: ValuesPath[]): Unchecked {
  return {
    what: "whether the next deploy renders at all",
    reason: `the chart demands the deployed ${valuesNamed(paths)}, which the deploy command is not seen to pass. If it does, ${settlingLine(release, paths)}`,
    rulesOutSuccess: true,
  };
}

/** No diff shows such a deletion, and its finding blocks nothing where the change is not its cause. */
export function unseenDeletion(lost: LostValues): Unchecked[] {
  if (lost.deleted.length === 0) return [];
  const what = `whether ${listed(lost.deleted.map(named))} may go`;
  const reason = `the next deploy deletes that, since it does not pass the deployed ${valuesNamed(lost.paths)}`;
  return [{ what, reason, rulesOutSuccess: true }];
}
