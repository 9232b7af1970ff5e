import { isDeepStrictEqual } from "node:util";
import { matchesPath } from "../../config/glob.ts";
import type { Entry, Tree } from "../../sources/git/tree.ts";
import type { Edit } from "./edits.ts";
import { editsBy } from "./edits.ts";
import { keepWithin } from "./limits.ts";
import type { World } from "./world.ts";

/** Binary or encrypted content, or the characters that mark unknowns. */
export const NO_TEXT = /[\0\uFFFD\uE000-\uE004]/;

/** The committed files that a script reads as it runs: sourced, included, printed or passed to Helm. */
export class ScriptFiles {
  readonly tree: Tree;
  /** What the present run has read. */
  readonly inputs = new Set<string>();
  /** What it has done to the committed files. */
  readonly edits: Edit[] = [];
  readonly #overwritten = new Set<string>();
  readonly #texts: Map<string, string>;
  readonly #wanted = new Set<string>();

  constructor(tree: Tree, texts: Map<string, string>) {
    this.tree = tree;
    this.#texts = new Map(texts);
  }

  /** Each run starts from a fresh checkout. */
  startRun(): void {
    this.inputs.clear();
    this.edits.length = 0;
    this.#overwritten.clear();
  }

  noteEdits(edits: Edit[]): void {
    for (const edit of edits) {
      if (!this.edits.some((other) => isDeepStrictEqual(other, edit))) this.edits.push(edit);
      keepWithin("edits", this.edits.length);
    }
  }

  /** The world after a command that may edit files, or restore them. */
  afterEditing(words: string[], world: World): World {
    if (/^git (checkout|restore|stash|reset|pull)\b/.test(words.join(" "))) return { ...world, edited: undefined };
    const edits = editsBy(words, world.folder);
    this.noteEdits(edits);
    const known = edits.filter(({ filters }) => filters);
    const numbers = known.map((edit) => this.edits.findIndex((other) => isDeepStrictEqual(other, edit)));
    return numbers.length > 0 ? { ...world, edited: [...new Set([...(world.edited ?? []), ...numbers])] } : world;
  }

  /** An edit that only some other way through the run has surely made is not known here. */
  editsIn({ edited = [] }: World): Edit[] {
    return this.edits.map((edit, number) => (edited.includes(number) ? edit : { ...edit, filters: undefined }));
  }

  markOverwritten(path: string): void {
    this.#overwritten.add(path);
  }

  /** The files and folders that a glob stands for. */
  matching(pattern: string): Entry[] {
    keepWithin("pattern", pattern.length);
    return this.tree.entries.filter(({ path }) => matchesPath(pattern, path));
  }

  /** Undefined unless the run finds the file as it is committed. */
  read(path: string | undefined): string | undefined {
    if (this.#isAsCommitted(path)) this.inputs.add(path);
    return this.peek(path);
  }

  #isAsCommitted(path: string | undefined): path is string {
    return path !== undefined && Boolean(this.tree.file(path)) && !this.#overwritten.has(path);
  }

  /** The same, for a file that only decides a branch, and so is no input of what is deployed. */
  peek(path: string | undefined): string | undefined {
    if (!this.#isAsCommitted(path)) return undefined;
    const text = this.#texts.get(path);
    if (text === undefined) this.#wanted.add(path);
    return text === undefined || NO_TEXT.test(text) ? undefined : text;
  }

  /** Git answers later, so the work is repeated until it asks for no file that it has not been given. */
  async withAllRead<Result>(work: () => Result): Promise<Result> {
    for (let round = 1; ; round++) {
      keepWithin("reads", round);
      this.#wanted.clear();
      const result = work();
      if (this.#wanted.size === 0) return result;
      for (const [path, text] of await this.tree.texts([...this.#wanted])) this.#texts.set(path, text);
    }
  }
}
