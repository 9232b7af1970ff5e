// Lets the commits of one run share a part of discovery. Every question that it asks of one commit is noted, and its
// result holds for another only if that gives the same answers. Work that asks for anything else is not shared.

import { oncePer } from "../kube/memo.ts";
import type { GitAccess } from "../sources/git/access.ts";
import type { Tree } from "../sources/git/tree.ts";
import type { ExtractionContext } from "./extractor.ts";

type Question = (context: ExtractionContext) => unknown;

/** A folder's id changes with all that it holds, so it is not given out. */
function withoutFolderId<Found extends ReturnType<Tree["find"]>>(found: Found): Found {
  return typeof found === "object" && found.type === "folder" ? { ...found, id: "" } : found;
}

const listingOf = oncePer(({ entries }: Tree) => entries.map((entry) => ({ ...entry, id: "" })));

class Questions {
  readonly context: ExtractionContext;
  readonly #asked = new Map<string, Question>();
  #areAllNoted = true;

  constructor(context: ExtractionContext) {
    this.context = context;
  }

  #noting<Answer>(name: string, ask: (context: ExtractionContext, path: string) => Answer): (path: string) => Answer {
    return (path) => {
      this.#asked.set(`${name} ${path}`, (context) => ask(context, path));
      return ask(this.context, path);
    };
  }

  #guarded<Whole extends object>(whole: Whole, noted: Partial<Whole>): Whole {
    return new Proxy(whole, {
      get: (_, name) => {
        if (Object.hasOwn(noted, name)) return Reflect.get(noted, name);
        this.#areAllNoted = false;
        const member: unknown = Reflect.get(whole, name);
        return typeof member === "function" ? member.bind(whole) : member;
      },
    });
  }

  #watchedTree(): Tree {
    const { tree } = this.context;
    // A file's id stands for its text.
    const find = this.#noting("find", (it, path) => withoutFolderId(it.tree.find(path)));
    const asked = (path: string): string => {
      find(path);
      return path;
    };
    const listing = this.#noting("entries", (it) => listingOf(it.tree));
    return this.#guarded(tree, {
      get entries() {
        return listing("");
      },
      find,
      file: (path) => tree.file(asked(path)),
      folder: (path) => withoutFolderId(tree.folder(asked(path))),
      whyMissing: (path) => tree.whyMissing(asked(path)),
      bytes: (path) => tree.bytes(asked(path)),
      text: (path) => tree.text(asked(path)),
      texts: (paths) => tree.texts(paths.map(asked)),
      glob: this.#noting("glob", (it, pattern) => it.tree.glob(pattern)),
      filesBelow: this.#noting("filesBelow", (it, path) => it.tree.filesBelow(path)),
    });
  }

  watchedContext(): ExtractionContext {
    const { engine, signal, evaluate, charts } = this.context;
    const has = this.#noting("hasChart", (it, folder) => it.charts.has(folder));
    const noted = { engine, signal, evaluate, tree: this.#watchedTree(), charts: this.#guarded(charts, { has }) };
    return this.#guarded(this.context, noted);
  }

  haveSameAnswersIn(other: ExtractionContext): boolean {
    const isSame = (ask: Question): boolean => JSON.stringify(ask(other)) === JSON.stringify(ask(this.context));
    return this.#areAllNoted && [...this.#asked.values()].every(isSame);
  }
}

/** `work` must take all that it knows of the commit from its key, and from the context that it is given. */
export type ShareWork<Result> = (
  context: ExtractionContext,
  key: string,
  work: (context: ExtractionContext) => Promise<Result>,
) => Promise<Result>;

export function sharedBetweenCommits<Result>(): ShareWork<Result> {
  const doneIn = oncePer((_run: GitAccess) => new Map<string, { questions: Questions; result: Promise<Result> }>());
  return async (context, key, work) => {
    const done = doneIn(context.git);
    const earlier = done.get(key);
    if (earlier) {
      const result = await earlier.result;
      return earlier.questions.haveSameAnswersIn(context) ? result : work(context);
    }
    const questions = new Questions(context);
    const result = work(questions.watchedContext());
    done.set(key, { questions, result });
    return result;
  };
}
