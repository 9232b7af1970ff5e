// Alone, it is bundled without the client's generated API, which takes 60 MB in each thread that loads it.
export { KubeConfig } from "@kubernetes/client-node/dist/config.js";
