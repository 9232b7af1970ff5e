// The usual changes to the shop, in a pull request and by hand.
import { object } from "./shop.ts";

const set = (target, fields) => () => Object.assign(target, fields);

function valueEdits({ values }) {
  return {
    image: set(values.app, { image: "web:1.1.0" }),
    mode: set(values.app, { mode: "slow" }),
    selector: set(values.app, { selector: "site" }),
    "drop the claim": set(values.storage, { enabled: false }),
  };
}

function manifestEdits(shop) {
  return {
    "drop a key": set(shop.keys, { B: undefined }),
    "add an object": set(shop, { hasExtra: true }),
    "add a ClusterRole": set(shop, { hasRole: true }),
    port: set(shop, { port: 81 }),
    "invalid port": set(shop, { port: 70000 }),
    "drop the Service": set(shop, { port: undefined }),
    "drop replicas": set(shop, { replicas: undefined }),
    "strategy Recreate": set(shop, { strategy: { type: "Recreate" } }),
    "unknown field": set(shop, { podFields: { noSuchField: true } }),
    "rename the claim": set(shop.claim, { name: "files" }),
    "access mode": set(shop.claim, { accessMode: "ReadWriteMany" }),
    "drop everything": set(shop, { isEmpty: true }),
  };
}

/** Makes one or two edits, and often one more to what only some shops have. */
export function editShop(shop, choices) {
  const edit = () => choices.action("edit", choices.maybe(50) ? valueEdits(shop) : manifestEdits(shop))();
  edit();
  if (choices.maybe(30)) edit();
  if (shop.jobImage && choices.maybe(50, "edit: the Job's image")) shop.jobImage = "task:2";
  if (shop.databaseSize && choices.maybe(40, "edit: the claim template")) shop.databaseSize = "2Gi";
  if (shop.crdFields && choices.maybe(80, "edit: the CRD")) shop.crdFields = ["size", "owner"];
}

export function handEdits(namespace, choices) {
  if (!choices.maybe(25)) return undefined;
  const settings = (data) => () => object("v1", "ConfigMap", { name: "settings", namespace }, { data });
  const web = (spec) => () => object("apps/v1", "Deployment", { name: "web", namespace }, { spec });
  const container = (fields) => web({ template: { spec: { containers: [{ name: "app", ...fields }] } } });
  const edit = choices.action("by hand", {
    "change a key": settings({ A: "9" }),
    "add a key": settings({ Z: "9" }),
    scale: web({ replicas: 5 }),
    image: container({ image: "web:hotfix" }),
    "add env": container({ env: [{ name: "DEBUG", value: "1" }] }),
  });
  return [edit()];
}
