import type { Release } from "../config/release.ts";
import { mapAt } from "../kube/json.ts";
import { hookEvents, indexById, titleOf } from "../kube/object.ts";
import { formatPath } from "../kube/path.ts";
import type { Block } from "../report/blocks.ts";
import { maskFor } from "../report/diff.ts";
import { liveFromFile, stateFromFile } from "../review/deployed.ts";
import { Engine } from "../review/engine.ts";
import { applyMethodOf } from "../review/scenarios.ts";
import { readOperatorSettings } from "../sources/settings.ts";
import { readObjects, requireObjects } from "../sources/state.ts";
import { code, count } from "../text/phrases.ts";
import { Predictor } from "../upgrade/predict.ts";
import type { Refusal } from "../upgrade/refusal.ts";
import { readNamed } from "./local-run.ts";
import { type Format, print } from "./output.ts";

interface PredictFlags {
  manifest: string;
  proposed: string;
  live?: string;
  release: string;
  namespace: string;
  kubeVersion?: string;
  apply?: Release["apply"];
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
    message: `${subject} ${detail}${doubt ? `, though ${doubt}` : ""}.`,
  };
}

export async function predictCommand(flags: PredictFlags): Promise<void> {
  const engine = new Engine(await readOperatorSettings());
  const release = { name: flags.release, namespace: flags.namespace };
  const fromFile = stateFromFile(engine, await readNamed(flags.manifest), release);
  const state = flags.live
    ? { ...fromFile, live: liveFromFile(engine, await readNamed(flags.live), release.namespace) }
    : fromFile;
  const what = `the proposed manifest ${code(flags.proposed)}`;
  const proposed = requireObjects(
    readObjects(engine.reader, (await readNamed(flags.proposed)).text, release.namespace, what),
    what,
  );

  const apply = applyMethodOf(flags, state);
  const { after, refusals } = new Predictor(
    {
      release,
      deployer: "helm",
      apply,
      stored: indexById(state.stored?.objects ?? []),
      live: state.live && indexById(state.live.objects),
      status: state.stored?.latest?.status,
      kubeVersion: flags.kubeVersion ?? state.facts?.kubeVersion,
    },
    proposed,
  ).predict(proposed.filter((object) => hookEvents(object).length === 0));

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
