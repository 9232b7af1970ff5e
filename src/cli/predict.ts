import { mapAt } from "../kube/json.ts";
import { maskFor } from "../kube/mask.ts";
import { titleOf } from "../kube/object.ts";
import { formatPath } from "../kube/path.ts";
import type { ApplyMethod } from "../model/options.ts";
import { newRelease } from "../model/release.ts";
import { predictGiven } from "../pipeline/prepare.ts";
import { liveFromFile, stateFromFile } from "../pipeline/state.ts";
import { outputOfGiven } from "../producers/given.ts";
import { Engine } from "../render/engine.ts";
import type { Block } from "../report/blocks.ts";
import type { Format } from "../report/formats.ts";
import type { Scenario } from "../rules/model/scenario.ts";
import { readOperatorSettings } from "../sources/settings.ts";
import { readObjects, requireObjects } from "../sources/state.ts";
import { code, count } from "../text/phrases.ts";
import type { Refusal } from "../upgrade/refusal.ts";
import { DOUBTS } from "../upgrade/refusal.ts";
import { print } from "./output.ts";
import { readNamed } from "./release-flags.ts";

interface PredictFlags {
  manifest: string;
  proposed: string;
  live?: string;
  release: string;
  namespace: string;
  kubeVersion?: string;
  apply?: ApplyMethod;
  format: Format;
  showValues?: boolean;
}

function describe({
  reason,
  object,
  path,
  detail,
  writer,
  doubt,
}: Refusal): { message: string } & Record<string, unknown> {
  const subject = [path.length > 0 && code(formatPath(path)), object ? code(titleOf(object)) : "The latest revision"]
    .filter(Boolean)
    .join(" of ");
  const ref = object && { kind: object.kind, namespace: object.namespace, name: object.name };
  return {
    reason,
    object: ref,
    path: formatPath(path) || undefined,
    writer,
    message: `${subject} ${detail}${doubt ? `, though ${DOUBTS[doubt]}` : ""}.`,
  };
}

async function scenarioFrom(flags: PredictFlags): Promise<Scenario> {
  const engine = new Engine(await readOperatorSettings());
  const id = { name: flags.release, namespace: flags.namespace };
  const state = stateFromFile(engine, await readNamed(flags.manifest), id);
  if (flags.live) state.live = liveFromFile(engine, await readNamed(flags.live), id.namespace);
  if (flags.kubeVersion && state.facts) state.facts.kubeVersion = flags.kubeVersion;
  const what = `the proposed manifest ${code(flags.proposed)}`;
  const { text } = await readNamed(flags.proposed);
  const renders = requireObjects(readObjects(engine.reader, text, id.namespace, what), what);
  const release = newRelease({
    id,
    source: {
      definition: { describedIn: "flags", lineage: [] },
      chart: { kind: "unknown", name: flags.proposed, reason: "only its render is given" },
      target: { kubeVersion: flags.kubeVersion, apiVersions: [] },
    },
    policy: { apply: flags.apply },
  });
  return predictGiven(outputOfGiven(release, renders), state);
}

export async function predictCommand(flags: PredictFlags): Promise<void> {
  const { after, refusals, deployed } = await scenarioFrom(flags);
  const { apply } = deployed;
  // With no version given, the cluster is taken to be a current one.
  const isCertain = ({ doubt, reason }: Refusal): boolean => !doubt || reason === "unserved-api";
  const failures = refusals.filter(isCertain).map(describe);
  const uncertain = refusals.filter((refusal) => !isCertain(refusal)).map(describe);
  const outcome = failures.length > 0 ? "fails" : "succeeds";
  const mask = maskFor(flags.showValues ? "terminal" : "reviewers", []);
  const objects = [...after.values()].map(({ body, namespace }) =>
    mask({ ...body, metadata: { ...mapAt(body, "metadata"), ...(namespace && { namespace }) } }),
  );
  const layout = (): Block[] => [
    {
      type: "heading",
      text: `The upgrade ${outcome} (${apply} apply, ${count(objects.length, "object")})`,
      tone: failures.length > 0 ? "error" : "good",
    },
    { type: "list", items: [...failures, ...uncertain].map(({ message }) => ({ text: message })) },
  ];
  process.exitCode = failures.length > 0 ? 1 : 0;
  await print(flags.format, { outcome, apply, failures, uncertain, objects }, layout);
}
