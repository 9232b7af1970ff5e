import { PAGE_SIZE } from "./answers.ts";
import { orMissing, type RepositoryApi } from "./api.ts";

export const REVIEW_MARKER = "<!-- chart-drift -->";

/** Ours is the first in what we write, whatever someone has typed above it and whatever the text quotes. */
export const hasMarker = (body: string, marker: string): boolean =>
  /<!-- chart-drift[^>]*-->/.exec(body)?.[0] === marker;

export interface Comment {
  id: number;
  body: string;
  author: string;
  isBot: boolean;
  createdAt: string;
}

/** The comments of one pull request or issue, some of which are ours. */
export class Thread {
  readonly api: RepositoryApi;
  readonly number: number;
  readonly #login: string | undefined;

  /** An App's token cannot ask whose it is. Without `login`, the last bot that posted a review from a job is taken for us. */
  constructor(api: RepositoryApi, number: number, login: string | undefined) {
    this.api = api;
    this.number = number;
    this.#login = login;
  }

  async comments(): Promise<Comment[]> {
    const all = await this.api.octokit.paginate(this.api.rest.issues.listComments, {
      ...this.api.name,
      issue_number: this.number,
      per_page: PAGE_SIZE,
    });
    return all.map(({ id, body = "", user, created_at }) => ({
      id,
      body,
      author: user?.login ?? "",
      isBot: user?.type !== "User",
      createdAt: created_at,
    }));
  }

  /** Anyone can copy the marker, so the author counts too. */
  own(comments: Comment[], marker = REVIEW_MARKER): Comment[] {
    const marked = comments.filter(({ body }) => hasMarker(body, marker));
    const isFromJob = ({ isBot, body }: Comment): boolean => isBot && !body.includes("<!-- chart-drift-memory ");
    const login = this.#login ?? marked.findLast(isFromJob)?.author;
    return marked.filter(({ author }) => author === login);
  }

  /** Makes our one comment with this marker say `text`. */
  async put(text: string, marker = REVIEW_MARKER): Promise<void> {
    const { api, number } = this;
    const body = `${marker}\n${text}`;
    await api.write(async (rest) => {
      const [first, ...doubles] = this.own(await this.comments(), marker);
      if (!first) await rest.issues.createComment({ ...api.name, issue_number: number, body });
      else if (first.body.trim() !== body.trim())
        await rest.issues.updateComment({ ...api.name, comment_id: first.id, body });
      for (const { id } of doubles) await orMissing(rest.issues.deleteComment({ ...api.name, comment_id: id }));
    });
  }

  /** A reaction is a courtesy: one that cannot be set must not stop the review. */
  async react(comment: number, content: "+1" | "-1" | "eyes" | "confused"): Promise<void> {
    const { api } = this;
    await api
      .write((rest) => rest.reactions.createForIssueComment({ ...api.name, comment_id: comment, content }))
      .catch(() => undefined);
  }
}
