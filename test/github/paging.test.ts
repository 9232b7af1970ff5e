import nock from "nock";
import { afterEach, expect, test } from "vitest";
import { Answers } from "../../src/github/answers.ts";
import { describeFault, RepositoryApi } from "../../src/github/api.ts";
import { Thread } from "../../src/github/comments.ts";
import { writeLimit } from "../../src/github/retries.ts";

const baseUrl = "http://127.0.0.1:9";
const COMMENTS = "/repos/acme/shop/issues/1/comments";

function threadWith(options = {}) {
  const cache = { answers: new Answers(), scope: "1" };
  const api = new RepositoryApi({ owner: "acme", repo: "shop" }, "t", {
    baseUrl,
    retrySeconds: 0.001,
    cache,
    ...options,
  });
  return new Thread(api, 1, "bot");
}

/** As GitHub does it: a page's tag hangs on its body alone. */
function serve(comments) {
  const statuses = [];
  nock(baseUrl)
    .persist()
    .get(COMMENTS)
    .query(true)
    .reply(function (path) {
      const page = Number(new URL(path, baseUrl).searchParams.get("page") ?? 1);
      const items = comments.slice((page - 1) * 100, page * 100);
      const etag = `"${page}-${items.length}"`;
      const next = `<${baseUrl}${COMMENTS}?per_page=100&page=${page + 1}>; rel="next"`;
      statuses.push(this.req.headers["if-none-match"] === etag ? 304 : 200);
      if (statuses.at(-1) === 304) return [304, "", { etag }];
      return [200, items, { etag, ...(comments.length > page * 100 && { link: next }) }];
    });
  return statuses;
}

const numbered = (length) => Array.from({ length }, (_, id) => ({ id }));

afterEach(() => nock.cleanAll());

test("every page is read, also where none has changed", async () => {
  const thread = threadWith();
  const statuses = serve(numbered(250));
  expect([(await thread.comments()).length, (await thread.comments()).length]).toEqual([250, 250]);
  expect(statuses).toEqual([200, 200, 200, 304, 304, 304]);
});

test("a page that comes after an unchanged one is found", async () => {
  const thread = threadWith();
  const comments = numbered(100);
  serve(comments);
  await thread.comments();
  comments.push({ id: 100 });
  expect(await thread.comments()).toHaveLength(101);
});

test("a comparison, which is paged by its address, is read through the cache", async () => {
  const { api } = threadWith();
  const comparison = { url: "u", total_commits: 1, commits: [{ sha: "a" }] };
  nock(baseUrl).get("/repos/acme/shop/compare/a...b").reply(200, comparison, { etag: '"1"' });
  const query = { ...api.name, basehead: "a...b" };
  const commits = api.octokit.paginate(api.rest.repos.compareCommitsWithBasehead, query, ({ data }) => data.commits);
  expect(await commits).toEqual([{ sha: "a" }]);
});

test.each([
  [403, { "retry-after": "600" }],
  [429, { "retry-after": "600" }],
  [403, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(Math.ceil(Date.now() / 1000) + 3600) }],
])("a long wait is left to the sweep: %s %o", async (status, headers) => {
  nock(baseUrl).get(COMMENTS).query(true).reply(status, {}, headers);
  expect(await threadWith().comments().catch(describeFault)).toBe(`GitHub answered ${status}`);
});

test("a write that may have been carried out is not sent again", async () => {
  const comments = [];
  serve(comments);
  nock(baseUrl)
    .persist()
    .post(COMMENTS)
    .reply(502, (_, { body }) => comments.push({ id: 1, body, user: { login: "bot" } }));
  await threadWith().put("text");
  expect(comments).toHaveLength(1);
});

test("writes count against the installation's limit, and reads do not", async () => {
  const writes = writeLimit(5);
  serve([]);
  nock(baseUrl).post(COMMENTS).reply(201, {});
  await threadWith({ pace: { id: "7", writes } }).put("text");
  expect([await writes.key("7").currentReservoir(), await writes.key("8").currentReservoir()]).toEqual([4, 5]);
});
