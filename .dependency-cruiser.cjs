// The directions in which src/ may import.
const FACTS = ["text", "kube", "config", "model"];
const INPUT = [...FACTS, "sources", "values", "render", "suspects", "releases"];
const ENGINE = [...INPUT, "upgrade", "rules", "report", "producers", "pipeline"];

const MAY_IMPORT = {
  text: [],
  kube: ["text"],
  config: ["text", "kube"],
  model: ["text", "kube", "config"],
  upgrade: FACTS,
  rules: [...FACTS, "upgrade"],
  report: [...FACTS, "rules"],
  sources: FACTS,
  values: [...FACTS, "sources"],
  render: [...FACTS, "sources", "values"],
  // The net knows no extractor, so that one bug cannot blind both.
  suspects: [...FACTS, "sources"],
  releases: INPUT,
  producers: [...INPUT, "upgrade", "rules", "report"],
  pipeline: ENGINE,
  review: ENGINE,
  audit: ENGINE,
  explain: ENGINE,
  gate: [...ENGINE, "review"],
  verify: [...ENGINE, "gate"],
  github: [...FACTS, "sources", "report", "review"],
};
const PURE = [...FACTS, "upgrade", "rules", "report"];

module.exports = {
  forbidden: [
    { name: "no-circle", severity: "error", from: {}, to: { circular: true } },
    ...Object.entries(MAY_IMPORT).map(([folder, allowed]) => ({
      name: `${folder}-imports`,
      severity: "error",
      from: { path: `^src/${folder}/` },
      to: { path: "^src/", pathNot: `^src/(${[folder, ...allowed].join("|")})/` },
    })),
    {
      name: "no-producer-shows-through",
      severity: "error",
      from: { path: "^src/(pipeline|review|audit|explain|gate|verify)/" },
      to: { path: "^src/(producers/(helm|kustomize|manifests)/|render/(render|templater)\\.ts)" },
    },
    {
      name: "pure-folders-touch-no-file-or-network",
      severity: "error",
      from: { path: `^src/(${PURE.join("|")})/` },
      to: { dependencyTypes: ["core"], pathNot: "^(node:)?(crypto|buffer)$" },
    },
    {
      name: "pure-folders-run-no-program",
      severity: "error",
      from: { path: `^src/(${PURE.join("|")})/` },
      to: { path: "execa|child_process" },
    },
  ],
  options: { tsPreCompilationDeps: true, doNotFollow: { path: "node_modules" } },
};
