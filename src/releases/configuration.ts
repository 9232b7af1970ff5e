// Finds and reads the configuration of one commit.

import type { LoadedConfig } from "../config/extends.ts";
import { loadConfig } from "../config/extends.ts";
import { CONFIG_FILES } from "../config/repository.ts";
import type { NamedText } from "../model/release.ts";
import { InputError } from "../sources/errors.ts";
import type { Tree } from "../sources/git/tree.ts";
import { code } from "../text/phrases.ts";
import type { CatalogContext, ReleaseOrigin } from "./catalog-context.ts";

const filesIn = (tree: Tree): string[] => CONFIG_FILES.filter((name) => tree.find(name));

export function configFileOf(origin: ReleaseOrigin, tree: Tree): string | undefined {
  return origin.kind === "repository" ? filesIn(tree)[0] : origin.file?.name;
}

async function readFileIn(tree: Tree): Promise<NamedText | undefined> {
  const [name, other] = filesIn(tree);
  if (other) throw new InputError("there is both a `chart-drift.yml` and a `chart-drift.yaml`; keep one");
  return name === undefined ? undefined : { name, text: await tree.text(name) };
}

type Base = Promise<Pick<LoadedConfig, "extended">>;

/** The policy holds for an outside author too, but such an author cannot make us look into a further repository. */
async function readExtended(context: CatalogContext, repository: string, base?: Base): Promise<NamedText> {
  const isAdmitted = context.mayReadState || !base || (await base).extended.some((it) => it.repository === repository);
  if (!isAdmitted) throw new InputError("a maintainer must comment `/drift` before another repository is read");
  const file = await readFileIn(await context.git.policyTree(repository));
  if (!file) throw new InputError(`its default branch has no ${code(CONFIG_FILES[0])}`);
  return file;
}

let last: { file: NamedText; loaded: LoadedConfig } | undefined;

/** `base` is given for a pull request's commit. */
export async function readConfiguration(
  context: CatalogContext,
  tree: Tree,
  base?: Base,
): Promise<LoadedConfig | undefined> {
  const file = context.origin.kind === "repository" ? await readFileIn(tree) : context.origin.file;
  if (!file) return undefined;
  // Base and head nearly always have the same file.
  if (last?.file.text === file.text && last.file.name === file.name) return last.loaded;
  const loaded = await loadConfig(file, (repository) =>
    readExtended(context, repository, base).catch((error: unknown) => {
      if (error instanceof InputError) return error;
      throw error;
    }),
  );
  if (loaded.extended.length === 0) last = { file, loaded };
  return loaded;
}
