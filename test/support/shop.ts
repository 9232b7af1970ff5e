// The repository that most App tests start from, and changes to it.
import { chart, claim, configMap, deployment, FROM_CONFIG, manifest } from "./objects.ts";

export const CONFIG_FILE = ".github/chart-drift.yml";
export const RELEASE = {
  name: "web",
  namespace: "shop",
  environment: "prod",
  chart: "chart",
  deployed: { file: "state/web.yaml" },
};
export const config = (release = {}, rest = {}) => ({
  [CONFIG_FILE]: JSON.stringify({ releases: [{ ...RELEASE, ...release }], ...rest }, null, 1),
});

export const app = (container = {}) => [
  configMap({ MODE: "fast" }),
  deployment({ envFrom: FROM_CONFIG, ...container }),
];
export const SHOP = { ...config(), ...chart([...app(), claim()]), "state/web.yaml": manifest(app(), claim()) };
export const DROP_CLAIM = chart(app());
export const newImage = (tag) => chart([...app({ image: `registry.example/web:${tag}` }), claim()]);
