// Lets the commits of one run share what a root gives. Every question that it asks of one commit is noted, and the
// result holds for another only if that gives the same answers. A root that asks for anything else is not shared.

import { oncePer } from "../kube/memo.ts";
import type { GitAccess } from "../sources/git/access.ts";
import type { Tree } from "../sources/git/tree.ts";
import type { Extraction, ExtractionContext } from "./extractor.ts";

type Question = (context: ExtractionContext) => unknown;

/** A folder's id changes with all that it holds, so no root gets to see it. */
function withoutFolderId<Found extends ReturnType<Tree["find"]>>(found: Found): Found {
  return typeof found === "object" && found.type === "folder" ? { ...found, id: "" } : found;
}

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
    return this.#guarded(tree, {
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

const followedIn = oncePer(
  (_run: GitAccess) => new Map<string, { questions: Questions; found: Promise<Extraction> }>(),
);

/** `follow` must take all that it knows of the commit from the context that it is given. */
export async function followOnce(
  context: ExtractionContext,
  root: string,
  follow: (context: ExtractionContext) => Promise<Extraction>,
): Promise<Extraction> {
  const followed = followedIn(context.git);
  const earlier = followed.get(root);
  if (earlier) {
    const found = await earlier.found;
    return earlier.questions.haveSameAnswersIn(context) ? found : follow(context);
  }
  const questions = new Questions(context);
  const found = follow(questions.watchedContext());
  followed.set(root, { questions, found });
  return found;
}
