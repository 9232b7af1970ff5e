import { groupBy } from "../kube/json.ts";
import type { AwaitedDeploy } from "../model/awaited-deploy.ts";
import { deployLine } from "../report/deploy-line.ts";
import { markdownOf } from "../report/markdown.ts";
import { shortHash } from "../report/rows.ts";
import { code, listed } from "../text/phrases.ts";
import type { GitHubApp } from "./app.ts";
import { type Command, HELP, parseCommands } from "./commands.ts";
import type { Comment, Thread } from "./comments.ts";
import { REVIEW_MARKER } from "./comments.ts";
import { type PullMemory, pullMemorySchema, readMemory, withoutMemory, writeMemory } from "./memory.ts";
import { MOST_SEALS, type Outcome } from "./outcome.ts";
import type { ReviewTask } from "./reviewer.ts";

const NO_MEMORY: PullMemory = { version: 1, head: "", lastComment: 0, shown: {}, rows: {}, acknowledgements: [] };
const MOST_ACKNOWLEDGEMENTS = 40;
/** It stands first, where no text that the review quotes can. */
const DEPLOY_LINE = /^<!-- deployed -->\r?\n.*(\r?\n)*/;

type Entry = PullMemory["acknowledgements"][number];

/** One comment's commands, carried out. */
interface Answer {
  comment: number;
  isUnderstood: boolean;
  replies: string[];
  added: Entry[];
}

function acknowledge(
  memory: PullMemory,
  { ids, reason }: Extract<Command, { name: "ack" }>,
  by: string,
): string | undefined {
  const [shown, rows] = [new Map(Object.entries(memory.shown)), new Map(Object.entries(memory.rows))];
  const named = ids.flatMap((id) => rows.get(id) ?? id);
  const unknown = named.filter(
    (id) => !shown.has(id) && !memory.acknowledgements.some(({ seals }) => Object.hasOwn(seals, id)),
  );
  if (unknown.length > 0)
    return `Nothing was acknowledged: the review shows no open finding ${listed(unknown.map((id) => code(id.slice(0, 40))))}.`;
  const seals = Object.fromEntries([...shown].filter(([id]) => named.includes(id)));
  let total = 0;
  // The comment has room for only so many; the oldest lapse, which turns the check red and not green.
  memory.acknowledgements = [{ by, reason, seals }, ...memory.acknowledgements]
    .slice(0, MOST_ACKNOWLEDGEMENTS)
    .filter((it) => {
      total += Object.keys(it.seals).length;
      return total <= 2 * MOST_SEALS;
    });
  return undefined;
}

/** A pull request's comments as the App reads them: its own memory, and the commands since. */
export class Conversation {
  memory: PullMemory;
  /** The digest of what our comment says. */
  readonly says: string | undefined;
  readonly #thread: Thread;
  readonly #key: string;
  readonly #scope: string;
  readonly #comments: Comment[];
  readonly #own: Comment | undefined;
  /** Only the review can tell whether the policy allows these. */
  readonly #held: Answer[] = [];

  private constructor(thread: Thread, key: string, pullId: number, comments: Comment[]) {
    const [own] = thread.own(comments);
    this.#thread = thread;
    this.#key = key;
    this.#scope = `pull ${pullId}`;
    this.#comments = comments;
    this.#own = own;
    this.memory = readMemory(own?.body, pullMemorySchema, key, this.#scope) ?? { ...NO_MEMORY };
    this.says = this.memory.says;
  }

  /** `pullId` is GitHub's own id, which outlasts a rename of the repository. */
  static async read(thread: Thread, app: GitHubApp, pullId: number): Promise<Conversation> {
    return new Conversation(thread, app.sealKey, pullId, await thread.comments());
  }

  /** Adds what a check remembers, for a comment that was deleted or could not be written. */
  recall(checked: PullMemory | undefined): void {
    if (!checked) return;
    const { memory } = this;
    this.memory = {
      ...(!memory.head || checked.lastComment > memory.lastComment ? checked : memory),
      // A command refers to the comment, where there is one.
      head: memory.head || checked.head,
      shown: { ...checked.shown, ...memory.shown },
      rows: { ...checked.rows, ...memory.rows },
    };
  }

  get unanswered(): Comment[] {
    return this.#comments.filter(
      ({ id, isBot, body }) => id > this.memory.lastComment && !isBot && parseCommands(body).length > 0,
    );
  }

  /** Carries out new commands on the memory. Until that is saved, they are simply carried out again. */
  async obey(): Promise<void> {
    const { memory } = this;
    for (const { id, author, body } of this.unanswered) {
      if (!(await this.#thread.api.mayWrite(author))) continue;
      const earlier = new Set(memory.acknowledgements);
      const replies = parseCommands(body).flatMap((command) => {
        if (command.name === "run") memory.approved = memory.head;
        if (command.name === "ack") return acknowledge(memory, command, author) ?? [];
        return command.name === "run" ? [] : HELP;
      });
      const isUnderstood = replies.length === 0 || parseCommands(body).every(({ name }) => name === "help");
      const added = memory.acknowledgements.filter((entry) => !earlier.has(entry));
      const answer = { comment: id, isUnderstood, replies, added };
      if (added.length > 0) this.#held.push(answer);
      else await this.#send(answer);
    }
    memory.lastComment = Math.max(memory.lastComment, ...this.#comments.map(({ id }) => id));
  }

  async #send({ comment, isUnderstood, replies }: Answer): Promise<void> {
    await this.#thread.react(comment, isUnderstood ? "+1" : "confused");
    if (replies.length > 0)
      await this.#thread.put([...new Set(replies)].join("\n\n"), `<!-- chart-drift-reply ${comment} -->`);
  }

  acknowledgementsOn({ author }: { author: string }): ReviewTask["acknowledgements"] {
    return this.memory.acknowledgements.map((entry) => ({ ...entry, isByAuthor: entry.by === author }));
  }

  /** A new acknowledgement that is refused is forgotten, so that it cannot come into force later, unseen. */
  async answerAcknowledgements({ refusals }: Outcome): Promise<void> {
    for (const answer of this.#held.splice(0)) {
      const refused = answer.added.flatMap((entry) => {
        const own = refusals.filter(({ id, by }) => by === entry.by && Object.hasOwn(entry.seals, id));
        for (const { id } of own) delete entry.seals[id];
        return own;
      });
      const replies = [...groupBy(refused, ({ text }) => text)].map(
        ([text, alike]) =>
          `The acknowledgement of ${listed(alike.map(({ id }) => code(id)))} by ${code(alike[0].by)} is refused: ${text}.`,
      );
      const isUnderstood = answer.isUnderstood && replies.length === 0;
      await this.#send({ ...answer, isUnderstood, replies: [...answer.replies, ...replies] });
    }
    this.memory.acknowledgements = this.memory.acknowledgements.filter(({ seals }) => Object.keys(seals).length > 0);
  }

  memoryAfter({ shown, rows, deploys, comment, isWorthAComment }: Outcome, head: string): PullMemory {
    const says = isWorthAComment || this.#own ? shortHash(comment) : undefined;
    return { ...this.memory, head, shown, rows, deploys, says };
  }

  /** Leaves the review as it stands, and puts one line on its deploys above it. */
  async publishDeploys(deploys: AwaitedDeploy[]): Promise<void> {
    const body = this.#own?.body ?? "";
    const review = body.slice(body.indexOf(REVIEW_MARKER) + REVIEW_MARKER.length).trimStart();
    const line = deployLine(deploys);
    const parts = [
      line && `<!-- deployed -->\n${markdownOf([line])}`,
      `${withoutMemory(review.replace(DEPLOY_LINE, ""))}\n`,
      writeMemory({ ...this.memory, deploys }, this.#key, this.#scope),
    ];
    await this.#thread.put(parts.filter(Boolean).join("\n"));
  }

  async publish(outcome: Outcome, head: string): Promise<void> {
    const memory = this.memoryAfter(outcome, head);
    if (memory.says) await this.#thread.put(`${outcome.comment}\n${writeMemory(memory, this.#key, this.#scope)}`);
  }
}
