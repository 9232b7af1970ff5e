import type { Environment } from "../../kube/environment.ts";
import { agreement, type Layer, winnerOf } from "../../kube/environment.ts";
import { withoutHash } from "../../kube/generated.ts";
import { Hidden } from "../../kube/hidden.ts";
import { at, compare, isEmpty, leavesOf, mapAt, mapsAt, textAt } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { otherWriter } from "../../kube/ownership.ts";
import { containerOf, podOf } from "../../kube/workload.ts";
import { isResupplied } from "../../model/resupplied.ts";
import { code, listed, sentences } from "../../text/phrases.ts";
import { replacedGenerations } from "../model/generations.ts";
import { referencesTo } from "../model/graph.ts";
import { neighboursNeeding } from "../model/neighbours.ts";
import type { Part } from "../model/parts.ts";
import { hasPart, partsOnlyIn } from "../model/parts.ts";
import type { Scenario } from "../model/scenario.ts";
import { containersAfter, environmentAt, updatedObjects } from "../model/scenario.ts";
import { named, whereIn } from "../model/wording.ts";
import type { Observation, Results } from "../rule.ts";

interface Loss {
  scenario: Scenario;
  before: KubeObject;
  after: KubeObject;
  part: Part;
  /** Parts of the same sort that the upgrade adds beside it. */
  added: Part[];
}

interface Effect {
  /** Names the case that `detail` words. */
  kind?: string;
  /** Empty, or replaced with no effect. */
  harmless?: boolean;
  requiredBy?: string[];
  detail?: string;
}

function renamed({ part, added }: Loss): string | undefined {
  const twins = added.filter((other) => compare(other.value, part.value) === "same");
  return twins.length === 1 && twins[0] ? `It looks renamed to ${code(twins[0].key)}.` : undefined;
}

const unchanged = (old: Layer, next: Layer | undefined): boolean =>
  next !== undefined && agreement(old, next) === "same";

/** Many images take `X_FILE`, the path of a file that holds the value, in place of `X`. */
function fileTwinOf(name: string, old: Environment | undefined, next: Environment | undefined): string | undefined {
  const twin = name.endsWith("_FILE") ? name.replace(/_FILE$/, "") : `${name}_FILE`;
  return winnerOf(next, twin) && !winnerOf(old, twin) ? twin : undefined;
}

const renamedTo = (twin: string): Effect => ({
  kind: "as-file",
  harmless: true,
  detail: `${code(twin)} takes its place.`,
});

function keyEffect(loss: Loss): Effect {
  const { scenario, before, after, part } = loss;
  const elsewhere = neighboursNeeding(scenario, after, part.key);
  if (isEmpty(part.value) && elsewhere.length === 0)
    return { kind: "empty", harmless: true, detail: "It is empty, so no value is lost." };
  const references = referencesTo(scenario, after.id).filter(({ key }) => key === undefined || key === part.key);
  const requiredBy = references
    .filter(({ key, required }) => key && required)
    .map(({ from }) => named(from))
    .concat(elsewhere);
  const readers = containersAfter(scenario).flatMap(({ workload, container, environment }) => {
    const former = environmentAt(scenario, "before", workload.id, container.name);
    return [...(former?.variables ?? [])].flatMap(([name, layers]) => {
      const old = layers.at(-1);
      const readsIt =
        old?.source?.key === part.key && old.source.name === before.name && old.source.kind === after.kind;
      if (!readsIt) return [];
      return { keepsValue: unchanged(old, winnerOf(environment, name)), twin: fileTwinOf(name, former, environment) };
    });
  });
  const twin = readers[0]?.twin;
  if (twin && requiredBy.length === 0 && readers.every((reader) => reader.twin)) return renamedTo(twin);
  if (
    readers.length > 0 &&
    readers.every(({ keepsValue }) => keepsValue) &&
    references.every(({ via }) => via === "env")
  ) {
    return {
      kind: "moved",
      harmless: requiredBy.length === 0,
      requiredBy,
      detail: "Its readers get the same value from elsewhere.",
    };
  }
  const users = references.map(({ from }) => named(from));
  const held =
    users.length > 0 && requiredBy.length === 0 ? `It holds a value, read by ${listed(users)}.` : "It holds a value.";
  const rename = renamed(loss);
  return {
    kind: `${rename ? "renamed" : "lost"} ${users.length > 0 ? "read" : "unread"}`,
    requiredBy,
    detail: sentences(held, rename),
  };
}

function envEffect(loss: Loss): Effect {
  const { scenario, after, part } = loss;
  const [old, next] = (["before", "after"] as const).map((moment) =>
    environmentAt(scenario, moment, after.id, part.container ?? ""),
  );
  const [was, uncovered] = [winnerOf(old, part.key), winnerOf(next, part.key)];
  const spec = containerOf(after, part.container ?? "")?.spec;
  if (was && uncovered?.source) {
    const verdict = agreement(was, uncovered);
    const source = named(uncovered.source);
    if (verdict === "same") return { kind: "moved", harmless: true, detail: `${source} gives the same value.` };
    return {
      kind: `uncovers ${verdict}`,
      detail: `That uncovers the value in ${source}, which ${verdict === "different" ? "differs" : "cannot be compared with it"}.`,
    };
  }
  if (!was || isEmpty(part.value))
    return { kind: "empty", harmless: true, detail: "It is empty, so no value is lost." };
  const expands = [...leavesOf([spec?.args ?? null, spec?.command ?? null, spec?.env ?? null])].some(
    (leaf) => leaf instanceof Hidden && leaf.test((text) => text.includes(`$(${part.key})`)),
  );
  const twin = fileTwinOf(part.key, old, next);
  if (twin && !expands) return renamedTo(twin);
  const unread = next?.unreadSources.map(named) ?? [];
  const rename = renamed(loss);
  return {
    kind: `${rename ? "renamed" : "lost"} ${unread.length > 0 ? "unknown" : "known"}`,
    requiredBy: expands && unread.length === 0 ? [`${code(`$(${part.key})`)} in the same container`] : [],
    detail: sentences(
      "It holds a value.",
      rename,
      unread.length > 0 && `Whether ${listed(unread)} supplies one was not checked.`,
    ),
  };
}

function sourceEffect({ scenario, after, part, added }: Loss): Effect {
  const [old, next] = (["before", "after"] as const).map((moment) =>
    environmentAt(scenario, moment, after.id, part.container ?? ""),
  );
  if (old?.unreadSources.some(({ name }) => name === part.key)) {
    return {
      kind: "unread",
      detail: sentences("Its keys were not read.", added[0] && `${code(added[0].key)} is added.`),
    };
  }
  const lost = [...(old?.variables ?? [])].flatMap(([name, layers]) =>
    layers.at(-1)?.source?.name === part.key && !winnerOf(next, name) && !fileTwinOf(name, old, next) ? code(name) : [],
  );
  if (lost.length === 0) return { harmless: true, detail: "No variable is lost." };
  return {
    detail: next?.unreadSources.length ? `It supplied ${listed(lost)}.` : `The container loses ${listed(lost)}.`,
  };
}

function portEffect({ scenario, after, part, added }: Loss): Effect {
  const name = textAt(part.value, "name");
  const heir = added.find((other) => textAt(other.value, "name") === name);
  const detail = heir && `Port ${code(heir.key)} takes its place.`;
  if (after.kind === "Service") {
    const names = [part.key, heir ? undefined : name];
    return {
      detail,
      requiredBy: referencesTo(scenario, after.id).flatMap(({ key, from }) =>
        key && names.includes(key) ? named(from) : [],
      ),
    };
  }
  const pod = podOf(after);
  if (heir) return { harmless: true, detail };
  if (!name || pod?.containers.some(({ spec }) => mapsAt(spec, "ports").some((port) => port.name === name))) return {};
  const labels = mapAt(after.body, ...(pod?.templatePath ?? []), "metadata", "labels");
  const services = [...scenario.after.values()].filter(({ kind, namespace, body }) => {
    const selector = Object.entries(mapAt(body, "spec", "selector"));
    const selects = selector.length > 0 && selector.every(([label, value]) => labels[label] === value);
    return (
      kind === "Service" &&
      namespace === after.namespace &&
      selects &&
      mapsAt(body, "spec", "ports").some((port) => port.targetPort === name)
    );
  });
  const spec = containerOf(after, part.container ?? "")?.spec;
  const probes = ["startupProbe", "livenessProbe", "readinessProbe"].filter((probe) =>
    ["httpGet", "tcpSocket"].some((handler) => at(spec, probe, handler, "port") === name),
  );
  return { requiredBy: [...services.map(named), ...probes.map(code)] };
}

function volumeEffect(loss: Loss): Effect {
  const mounts =
    podOf(loss.after)?.containers.filter(({ spec }) =>
      mapsAt(spec, "volumeMounts").some(({ name }) => name === loss.part.key),
    ) ?? [];
  const isClaimTemplate = mapsAt(loss.after.body, "spec", "volumeClaimTemplates").some(
    (claim) => at(claim, "metadata", "name") === loss.part.key,
  );
  const detail = renamed(loss);
  const requiredBy = isClaimTemplate ? [] : mounts.map(({ name }) => `a mount in ${code(name)}`);
  return { detail, requiredBy, harmless: detail !== undefined && mounts.length === 0 };
}

function containerEffect({ part, added }: Loss): Effect {
  const repository = (value: Part["value"]): string | undefined =>
    textAt(value, "image")?.replace(/(:[^:/]+)?(@.*)?$/, "");
  const heir = added.find((other) => repository(other.value) === repository(part.value));
  return heir ? { harmless: true, detail: `Container ${code(heir.key)} runs its image instead.` } : {};
}

const EFFECTS: Record<Part["noun"], (loss: Loss) => Effect> = {
  key: keyEffect,
  "env entry": envEffect,
  "envFrom source": sourceEffect,
  port: portEffect,
  volume: volumeEffect,
  container: containerEffect,
};

function judge(loss: Loss): Observation {
  const { scenario, before, after, part } = loss;
  const { kind, harmless, requiredBy = [], detail } = EFFECTS[part.noun](loss);
  const container = containerOf(after, part.container ?? "");
  const writer = otherWriter(before.managers, part.path)?.name;
  const stillRendered = hasPart(scenario.rendered.get(after.id), part);
  const isUnseen = stillRendered || !hasPart(scenario.deployed.stored.get(before.id), part);
  const surprise = stillRendered
    ? part.noun === "key"
      ? "The chart gives it no value, which a patch takes as a removal."
      : "The chart still has it, but removing a duplicate removes every entry of that name."
    : `No diff shows this: it was added outside the chart${writer ? `, by ${code(writer)}` : ""}, and goes with the list or map around it.`;
  let remedy = "Check that nothing needs it any more.";
  if (requiredBy.length > 0) remedy = "Keep it, or remove what refers to it as well.";
  if (isUnseen)
    remedy = stillRendered
      ? part.noun === "key"
        ? "Give it a value, or an empty string."
        : "Deploy twice in a row: the second upgrade puts it back."
      : "Add it to the chart, or remove it by hand first.";
  // A hash changes with every edit, and the finding is still the same.
  const object = before.id === after.id ? after : { ...after, name: withoutHash(after.name) };
  return {
    object,
    path: part.path,
    key: part.key,
    writer,
    severity: harmless ? "notice" : isUnseen || requiredBy.length > 0 ? "error" : "warning",
    statement: [part.noun, kind, detail !== undefined, requiredBy.length > 0, isUnseen, stillRendered],
    needsNoFix: harmless || undefined,
    atDeploy: isUnseen && !stillRendered && !harmless ? "undoes-edit" : undefined,
    message: sentences(
      `The upgrade removes ${part.noun} ${code(part.key)} from ${container ? whereIn({ workload: after, container }) : named(object)}.`,
      detail,
      requiredBy.length > 0 && `It is still required by ${listed(requiredBy)}.`,
      isUnseen && surprise,
    ),
    remedy: harmless ? "Nothing, if that is intended." : remedy,
    measure: new Set(requiredBy).size,
  };
}

/** A port or a source is known by its value, so one that the deploy supplies may be the one that seems to go. */
const mayBeAnyOther = ({ noun, value }: Part): boolean => /^(port|envFrom source)$/.test(noun) && isResupplied(value);

export function* deletedParts(scenario: Scenario): Results {
  const generations = [...replacedGenerations(scenario)];
  const isOlderGeneration = (part: Part, gained: Part[]): boolean =>
    part.noun === "envFrom source" &&
    generations.some(({ before, after }) => before.name === part.key && gained.some(({ key }) => key === after.name));
  for (const { before, after } of [...updatedObjects(scenario), ...generations]) {
    const isBlankInChart = (part: Part): boolean =>
      isEmpty(part.value) && part.noun === "key" && hasPart(scenario.rendered.get(after.id), part);
    const lost = partsOnlyIn(before, after).filter((part) => !isBlankInChart(part));
    const gained = lost.length > 0 ? partsOnlyIn(after, before) : [];
    for (const part of lost.filter((it) => !isOlderGeneration(it, gained))) {
      const added = gained.filter((other) => other.noun === part.noun && other.container === part.container);
      if (!added.some(mayBeAnyOther)) yield judge({ scenario, before, after, part, added });
    }
  }
}
