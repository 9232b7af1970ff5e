// With no node, nothing would become ready, and the deployers would wait for ever. This writes each status.

const isTrue = (type, reason) => ({ type, status: "True", reason });

function replicated({ metadata, spec: { replicas }, status }, rest) {
  if (status.observedGeneration === metadata.generation) return undefined;
  const counts = { replicas, readyReplicas: replicas, updatedReplicas: replicas, availableReplicas: replicas };
  return { observedGeneration: metadata.generation, ...counts, ...rest };
}

const READY_STATUS = {
  Deployment: (object) =>
    replicated(object, { conditions: [isTrue("Available"), isTrue("Progressing", "NewReplicaSetAvailable")] }),
  StatefulSet: (object) =>
    replicated(object, { currentReplicas: object.spec.replicas, currentRevision: "1", updateRevision: "1" }),
  PersistentVolumeClaim: ({ spec, status }) =>
    status.phase !== "Bound" && { phase: "Bound", accessModes: spec.accessModes, capacity: spec.resources.requests },
  Service: ({ spec, status }) =>
    spec.type === "LoadBalancer" &&
    !status.loadBalancer.ingress && { loadBalancer: { ingress: [{ ip: "192.0.2.1" }] } },
  Job: ({ metadata: { creationTimestamp }, status }) =>
    !status.succeeded && {
      succeeded: 1,
      startTime: creationTimestamp,
      completionTime: creationTimestamp,
      conditions: [isTrue("SuccessCriteriaMet"), isTrue("Complete")],
    },
};

export function keepReady(cluster) {
  cluster.on("change", async (object) => {
    const status = READY_STATUS[object.kind]?.(object);
    if (status) await cluster.merge(object, { status }, "/status");
  });
}
