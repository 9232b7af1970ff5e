import { Socket } from "node:net";
import { InputError } from "../errors.ts";
import type { RunningProcess } from "../process.ts";

const IDLE_MILLISECONDS = 2000;
const NEWLINE = 10;

/** Takes a stream apart into lines and runs of bytes. */
class Answers {
  readonly #chunks: AsyncIterator<Buffer>;
  #unread: Buffer = Buffer.alloc(0);

  constructor(stream: AsyncIterable<Buffer>) {
    this.#chunks = stream[Symbol.asyncIterator]();
  }

  async #nextChunk(): Promise<Buffer> {
    const { done, value } = await this.#chunks.next();
    if (done) throw new InputError("git stopped while it read the repository's files");
    return value;
  }

  async line(): Promise<string> {
    while (!this.#unread.includes(NEWLINE)) this.#unread = Buffer.concat([this.#unread, await this.#nextChunk()]);
    const end = this.#unread.indexOf(NEWLINE);
    const line = this.#unread.toString("latin1", 0, end);
    this.#unread = this.#unread.subarray(end + 1);
    return line;
  }

  async bytes(size: number): Promise<Buffer> {
    // Not from Node's pool, where a cached blob would keep its neighbours alive.
    const bytes = Buffer.alloc(size);
    for (let filled = 0; filled < size; ) {
      if (this.#unread.length === 0) this.#unread = await this.#nextChunk();
      const copied = this.#unread.copy(bytes, filled);
      this.#unread = this.#unread.subarray(copied);
      filled += copied;
    }
    return bytes;
  }
}

type ObjectType = "blob" | "commit";

interface Session {
  git: RunningProcess;
  answers: Answers;
}

/** Whether this process waits for git before it exits. */
function keepsUsRunning(git: RunningProcess, waits: boolean): void {
  const pipes = git.stdio.filter((pipe) => pipe instanceof Socket);
  for (const handle of [git, ...pipes]) {
    if (waits) handle.ref();
    else handle.unref();
  }
}

/** Reads blobs, one request at a time. A review asks a dozen times, so one run of git stays until it has been idle. */
export class BlobReader {
  readonly #startGit: (args: string[]) => RunningProcess;
  #session: Session | undefined;
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(startGit: (args: string[]) => RunningProcess) {
    this.#startGit = startGit;
  }

  #open(): Session {
    const git = this.#startGit(["cat-file", "--batch-command", "--buffer"]);
    git.on("exit", () => {
      if (this.#session?.git === git) this.#session = undefined;
    });
    return { git, answers: new Answers(git.stdout) };
  }

  /** Starts git ahead of the first request. */
  getReady(): void {
    if (this.#session) return;
    this.#session = this.#open();
    this.#rest(this.#session);
  }

  #rest({ git }: Session): void {
    keepsUsRunning(git, false);
    clearTimeout(this.#idleTimer);
    this.#idleTimer = setTimeout(() => this.close(), IDLE_MILLISECONDS).unref();
  }

  /** Undefined if the blobs come to more than `maxBytes`. */
  async read(ids: string[], maxBytes: number, type: ObjectType = "blob"): Promise<Map<string, Buffer> | undefined> {
    clearTimeout(this.#idleTimer);
    this.#session ??= this.#open();
    const session = this.#session;
    const { git, answers } = session;
    keepsUsRunning(git, true);
    git.stdin.write(`${ids.map((id) => `contents ${id}\n`).join("")}flush\n`);
    let blobs: Map<string, Buffer> | undefined;
    try {
      blobs = await blobsIn(answers, ids, maxBytes, type);
      return blobs;
    } finally {
      // What is left unread would be taken for the next answer.
      if (blobs) this.#rest(session);
      else this.close();
    }
  }

  close(): void {
    const git = this.#session?.git;
    this.#session = undefined;
    if (git?.pid) git.kill();
    git?.stdout.destroy();
  }
}

async function blobsIn(
  answers: Answers,
  ids: string[],
  maxBytes: number,
  wanted: ObjectType,
): Promise<Map<string, Buffer> | undefined> {
  const blobs = new Map<string, Buffer>();
  let bytesLeft = maxBytes;
  for (const id of ids) {
    const [answered, type, size] = (await answers.line()).split(" ");
    if (answered !== id || type !== wanted) throw new InputError(`git lacks the object ${id}; fetch without a filter`);
    bytesLeft -= Number(size);
    if (bytesLeft < 0) return undefined;
    blobs.set(id, await answers.bytes(Number(size)));
    await answers.line();
  }
  return blobs;
}
