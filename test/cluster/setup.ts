import { startControlPlane } from "../../scripts/control-plane.ts";
import { pinnedHelm } from "../../scripts/tools.ts";

export default async function setup() {
  Object.assign(process.env, { HELM3_BIN: await pinnedHelm(3), HELM4_BIN: await pinnedHelm(4) });
  const plane = await startControlPlane();
  Object.assign(process.env, { KUBECONFIG: plane.kubeconfig, KUBECTL: plane.kubectl, AUDIT_LOG: plane.auditLog });
  return plane.stop;
}
