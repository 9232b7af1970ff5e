import { invalidPartOf } from "../../kube/image.ts";
import { at, EMPTY, listAt, mapsAt, numberAt, textAt } from "../../kube/json.ts";
import type { KubeObject } from "../../kube/object.ts";
import { effectiveContext } from "../../kube/pod-security.ts";
import { referencesOf } from "../../kube/references.ts";
import type { Pod } from "../../kube/workload.ts";
import { mayStopAtOnce, podOf } from "../../kube/workload.ts";
import { hasStandIn } from "../../model/stand-in.ts";
import { code, sentences } from "../../text/phrases.ts";
import { LONGEST_LABEL, leastLengthOf } from "../../upgrade/validate-names.ts";
import { ownWorkloads, resolve } from "../model/graph.ts";
import type { RunningContainer, Scenario } from "../model/scenario.ts";
import { containersAfter } from "../model/scenario.ts";
import { named, whereIn } from "../model/wording.ts";
import type { Results, Rule } from "../rule.ts";
import { missingImages } from "./images.ts";
import { refusedByRanges } from "./limit-ranges.ts";
import { refusedByLevel } from "./pod-security.ts";
import { refusedByQuotas } from "./quotas.ts";

const HOSTNAME = "kubernetes.io/hostname";
const LONGEST_SET_NAME = 52;

function* invalidImage(scenario: Scenario, running: RunningContainer): Results {
  const { workload, container } = running;
  const image = textAt(container.spec, "image");
  const part = image && !hasStandIn(image) ? invalidPartOf(image) : undefined;
  if (!image || !part) return;
  // A chart that nothing is known to deploy may leave its image to whoever does.
  const isGuessed = scenario.release.source.definition.isGuessed && !scenario.before.has(workload.id);
  yield {
    object: workload,
    path: [...container.path, "image"],
    severity: isGuessed ? "warning" : "error",
    statement: ["image", part],
    message: `New pods of ${whereIn(running)} cannot start: the image ${code(image)} has no valid ${part}.`,
    remedy: "Correct the value behind it. A tag that looks like a number needs quotes.",
  };
}

function* rootUnderNonRoot(running: RunningContainer): Results {
  const { workload, container } = running;
  const pod = podOf(workload);
  const { runAsNonRoot, runAsUser } = pod ? effectiveContext(pod, container) : EMPTY;
  if (runAsNonRoot !== true || runAsUser !== 0) return;
  yield {
    object: workload,
    path: [...container.path, "securityContext"],
    severity: "error",
    statement: ["root"],
    message: `The kubelet will not start ${whereIn(running)}: it runs as user 0 under \`runAsNonRoot\`.`,
    remedy: "Give it another `runAsUser`, or `runAsNonRoot: false` of its own.",
  };
}

/** With `hostname` affinity or a fixed node, old and new pods share the node that has the disk. */
function staysOnOneNode({ spec }: Pod): boolean {
  const together = mapsAt(spec, "affinity", "podAffinity", "requiredDuringSchedulingIgnoredDuringExecution");
  const isPinned = spec.nodeName !== undefined || at(spec, "nodeSelector", HOSTNAME) !== undefined;
  return isPinned || together.some(({ topologyKey }) => topologyKey === HOSTNAME);
}

function* sharedDisk(scenario: Scenario, workload: KubeObject, pod: Pod): Results {
  const replicas = numberAt(workload.body, "spec", "replicas") ?? 0;
  if (workload.kind !== "Deployment" || replicas === 0) return;
  const waitsForOld = (mayStopAtOnce(workload) ?? replicas) < replicas;
  if (!waitsForOld && replicas === 1) return;
  for (const reference of referencesOf(workload).filter(({ target }) => target.kind === "PersistentVolumeClaim")) {
    const claim = resolve(scenario, reference);
    const modes = claim.state === "found" ? listAt(claim.object.body, "spec", "accessModes") : [];
    const isForOnePod = modes.includes("ReadWriteOncePod");
    const isForOneNode = modes.length > 0 && modes.every((mode) => mode === "ReadWriteOnce");
    if (!isForOnePod && (!isForOneNode || staysOnOneNode(pod))) continue;
    const holds = `${named(reference.target)}, which only one ${isForOnePod ? "pod" : "node"} can mount`;
    yield {
      object: workload,
      path: reference.path,
      key: reference.target.name,
      severity: isForOnePod ? "error" : "warning",
      statement: ["disk", isForOnePod, replicas > 1],
      message: sentences(
        replicas > 1
          ? `The ${replicas} pods of ${named(workload)} share ${holds}.`
          : `A rolling update of ${named(workload)} stalls: the old pod keeps ${holds}.`,
        !isForOnePod && "It works only if they land on the same node.",
      ),
      remedy: replicas > 1 ? "Run one replica, or use a `ReadWriteMany` claim." : "Set `strategy.type: Recreate`.",
      measure: Math.min(replicas, 2),
    };
  }
}

/** Its pods get the label `NAME-HASH`, and the hash has ten characters, or by chance nine. */
function* longSetName(workload: KubeObject): Results {
  const length = leastLengthOf(workload.name);
  if (workload.kind !== "StatefulSet" || length <= LONGEST_SET_NAME || length > LONGEST_LABEL) return;
  const isCertain = length > LONGEST_SET_NAME + 1;
  yield {
    object: workload,
    path: ["metadata", "name"],
    severity: isCertain ? "error" : "warning",
    statement: ["name", isCertain],
    message: `New pods of ${named(workload)} ${isCertain ? "will" : "may"} be refused: a name of over ${LONGEST_SET_NAME} characters makes their \`controller-revision-hash\` label too long.`,
    remedy: `Shorten the name to ${LONGEST_SET_NAME} characters.`,
  };
}

export const rolloutStalls: Rule = {
  name: "rollout-stalls",
  errorsMean: "stalls",
  finds:
    "An accepted upgrade whose new pods cannot be created or start: an invalid image, a new image that a registry in the operator's `verifyImages` does not have, a StatefulSet's name of over 52 characters, root under `runAsNonRoot`, a rolling update on a ReadWriteOnce claim, or the namespace's Pod Security level, quotas and limit ranges.",
  severity:
    "Error. Warning where scheduling or a later push could make it work, or where this deploy needs no new pod.",
  example: "An init container without a `securityContext` is added in a `restricted` namespace.",
  remedy: "Each finding names its own way out.",
  *check(scenario) {
    for (const running of containersAfter(scenario)) {
      yield* invalidImage(scenario, running);
      yield* rootUnderNonRoot(running);
    }
    for (const { workload, pod } of ownWorkloads(scenario)) {
      yield* sharedDisk(scenario, workload, pod);
      yield* longSetName(workload);
    }
    yield* refusedByLevel(scenario);
    yield* refusedByRanges(scenario);
    yield* refusedByQuotas(scenario);
  },
  review: missingImages,
};
