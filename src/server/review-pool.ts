import type { JobContext, Reviewer, Task } from "../github/reviewer.ts";
import { RUNS_AT_ONCE } from "../sources/sealed-program.ts";
import type { Calls } from "./review-thread.ts";
import { ReviewThread } from "./review-thread.ts";
import { Turns } from "./turns.ts";

/** All threads but one end after so long without work, and give their memory back. */
const IDLE_FOR = 120_000;

interface Member {
  thread: ReviewThread;
  /** Its clones and renders make it the quickest for these. */
  served: Set<string>;
  retirement?: NodeJS.Timeout;
}

/** Gives each review a thread of its own. The queue's concurrency bounds their number. */
export class ReviewPool implements Reviewer {
  readonly #context: Pick<JobContext, "app" | "settings">;
  readonly #turns = new Turns(RUNS_AT_ONCE);
  readonly #members = new Set<Member>();

  constructor(context: Pick<JobContext, "app" | "settings">) {
    this.#context = context;
    this.#recruit();
  }

  review: Reviewer["review"] = (task, signal) => this.#run(task, (calls) => calls.review(task), signal);
  audit: Reviewer["audit"] = (task, signal) => this.#run(task, (calls) => calls.audit(task), signal);
  isStale: Reviewer["isStale"] = (task, signal) => this.#run(task, (calls) => calls.isStale(task), signal);
  verifyMerge: Reviewer["verifyMerge"] = (task, signal) => this.#run(task, (calls) => calls.verifyMerge(task), signal);

  async close(): Promise<void> {
    await Promise.all([...this.#members].map(({ thread }) => thread.close()));
  }

  #recruit(): Member {
    const member = { thread: new ReviewThread(this.#context, this.#turns), served: new Set<string>() };
    this.#members.add(member);
    void member.thread.ended.then(() => this.#members.delete(member));
    return member;
  }

  #retire({ thread }: Member): void {
    const living = [...this.#members].filter((member) => member.thread.isAlive);
    if (!thread.isBusy && living.length > 1) void thread.close();
  }

  async #run<Result>({ place }: Task, start: (calls: Calls) => Promise<Result>, signal: AbortSignal): Promise<Result> {
    const repository = `${place.owner}/${place.repo}`;
    const idle = [...this.#members].filter(({ thread }) => thread.isAlive && !thread.isBusy);
    const member = idle.find(({ served }) => served.has(repository)) ?? idle[0] ?? this.#recruit();
    member.served.add(repository);
    clearTimeout(member.retirement);
    try {
      return await member.thread.run(repository, start, signal);
    } finally {
      member.retirement = setTimeout(() => this.#retire(member), IDLE_FOR).unref();
    }
  }
}
