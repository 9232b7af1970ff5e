import { createHash } from "node:crypto";
import type { Limits } from "../../config/operator.ts";
import { MIB } from "../../config/operator.ts";
import type { JsonMap } from "../../kube/json.ts";
import { ChartError, OutOfReach } from "../errors.ts";
import type { Tree } from "../git/tree.ts";
import { inScratchFolder } from "../scratch.ts";
import { findProgram, runSealed } from "../sealed-program.ts";
import { SharedWork } from "../shared-work.ts";
import type { Closure } from "./closure.ts";

export const NO_KUSTOMIZE = "Kustomize was not found; put it on PATH, or name it in KUSTOMIZE_BIN";

/** Kustomize's own text can quote values. */
const CAUSES: [RegExp, string][] = [
  [/no matches for Id|failed to find unique target|no resource matches/, "a patch has no target"],
  [/already registered id|already exists/, "an object is there twice"],
  [/operation does not apply|doc is missing/, "a patch names a field that is not there"],
  [/MalformedYAML|yaml: /, "a file is not valid YAML"],
  [/missing (metadata|kind|Resource metadata)/, "a file holds something that is no object"],
];

type Scratch = Iterable<[string, Buffer | string]>;

/** The one place where Kustomize runs: on files that we wrote, with no plugin and no other program within reach. */
export class Kustomizer {
  readonly #limits: Limits;
  readonly #outputs = new SharedWork<string | ChartError>(24 * MIB, (output) =>
    typeof output === "string" ? output.length : 0,
  );

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  async #build(key: unknown, folder: string, files: () => Promise<Scratch>, signal?: AbortSignal): Promise<string> {
    const path = findProgram(process.env.KUSTOMIZE_BIN || "kustomize");
    if (!path) throw new OutOfReach(NO_KUSTOMIZE);
    const args = ["build", "--load-restrictor=LoadRestrictionsNone", `./${folder}`];
    const run = async (): Promise<string | ChartError> => {
      const { ok, output, errors } = await inScratchFolder(await files(), (scratch) =>
        runSealed({
          title: "Kustomize",
          path,
          args,
          folder: scratch,
          env: { PATH: "/nonexistent" },
          limits: this.#limits,
          signal,
        }),
      );
      const cause = CAUSES.find(([pattern]) => pattern.test(errors))?.[1];
      return ok ? output : new ChartError(`Kustomize refuses it${cause ? `: ${cause}` : ""}`);
    };
    const digest = createHash("sha256")
      .update(JSON.stringify([path, folder, key]))
      .digest("hex");
    const output = await this.#outputs.get(digest, run, signal);
    if (output instanceof ChartError) throw output;
    return output;
  }

  build(tree: Tree, { folder, copied, written }: Closure, signal?: AbortSignal): Promise<string> {
    const files = async (): Promise<Scratch> => {
      const contents = await tree.readAll([...copied.values()]);
      return [...[...contents].map(([{ path }, content]): [string, Buffer] => [path, content]), ...written];
    };
    const ids = [...copied].map(([path, { id }]) => [path, id]);
    const digests = [...written].map(([path, content]) => [path, createHash("sha256").update(content).digest("hex")]);
    return this.#build([ids, digests], folder, files, signal);
  }

  /** `renderer` holds inline patches and images, and nothing that names a file. */
  postRender(manifest: string, renderer: JsonMap, signal?: AbortSignal): Promise<string> {
    const files: [string, string][] = [
      ["manifest.yaml", manifest],
      ["kustomization.yaml", JSON.stringify({ ...renderer, resources: ["manifest.yaml"] })],
    ];
    return this.#build(files, "", async () => files, signal);
  }
}
