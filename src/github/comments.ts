import { orMissing, type RepositoryApi } from "./api.ts";

export const REVIEW_MARKER = "<!-- chart-drift -->";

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
  readonly #login: string;

  constructor(api: RepositoryApi, number: number, login: string) {
    this.api = api;
    this.number = number;
    this.#login = login;
  }

  async comments(): Promise<Comment[]> {
    const all = await this.api.list(
      async (rest, paging) =>
        (await rest.issues.listComments({ ...this.api.name, issue_number: this.number, ...paging })).data,
    );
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
    return comments.filter(({ author, body }) => author === this.#login && body.startsWith(marker));
  }

  /** Makes our one comment with this marker say `text`. */
  async put(text: string, marker = REVIEW_MARKER): Promise<void> {
    const { api, number } = this;
    const body = `${marker}\n${text}`;
    await api.call(async (rest) => {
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
      .call((rest) => rest.reactions.createForIssueComment({ ...api.name, comment_id: comment, content }))
      .catch(() => undefined);
  }
}
