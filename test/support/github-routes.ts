import { randomUUID } from "node:crypto";

export class Refusal extends Error {
  constructor(status, message, headers = {}) {
    super(message);
    Object.assign(this, { status, headers });
  }
}

const BOT = "chart-drift[bot]";
let lastId = 5_000_000;

function found(thing) {
  if (!thing) throw new Refusal(404, "Not Found");
  return thing;
}

function valid(condition, message) {
  if (!condition) throw new Refusal(422, message);
}

/** Notes the next page in `query`, for the `Link` header. */
function page(items, query) {
  const size = Math.min(100, Number(query.get("per_page") ?? 30));
  const start = (Number(query.get("page") ?? 1) - 1) * size;
  if (start + size < items.length) query.nextPage = start / size + 2;
  return items.slice(start, start + size);
}

function checkedBody(body) {
  valid(body.length <= 65_536, "body is too long");
  return body;
}

function writeCheck(check, { output, ...fields }) {
  valid(fields.status !== "completed" || fields.conclusion, "a completed check needs a conclusion");
  valid(!output || (output.title && output.summary), "output needs a title and a summary");
  valid(
    [output?.summary, output?.text].every((text) => Buffer.byteLength(text ?? "") <= 65_535),
    "output is too long",
  );
  valid((output?.annotations?.length ?? 0) <= 50, "too many annotations");
  check.annotations.push(...(output?.annotations ?? []));
  if (fields.conclusion) check.history.push(fields.conclusion);
  return Object.assign(check, fields, output && { output }, fields.conclusion && { status: "completed" });
}

const byId = (list, id) => found(list.find((item) => item.id === Number(id)));
const installed = (github, id) =>
  [...github.repositories.values()].filter(({ installation }) => installation === Number(id));

export const ROUTES = [
  [/^GET \/app$/, ({ github }) => github.app],
  [/^POST \/app-manifests\/(\w+)\/conversions$/, ({ github }, code) => found(github.registrations.get(code))],
  [/^GET \/repo\/installation$/, ({ github, repository }) => ({ ...github.app, id: found(repository).installation })],
  [
    /^GET \/orgs\/acme\/teams\/([\w-]+)\/memberships\/([\w-]+)$/,
    ({ github }, team, login) => {
      if (!github.app.permissions.members) throw new Refusal(403, "Resource not accessible by integration");
      return { state: found(github.teams?.[team]?.[login]) };
    },
  ],
  [/^GET \/repo\/deployments$/, ({ repository }) => repository.deployments],
  [
    /^GET \/repo\/deployments\/(\d+)\/statuses$/,
    ({ repository }, id) => [{ state: byId(repository.deployments, id).state }],
  ],
  [
    /^GET \/app\/installations$/,
    ({ github, query }) =>
      page(
        [...new Set([...github.repositories.values()].map((it) => it.installation))].map((id) => ({ id })),
        query,
      ),
  ],
  [
    /^POST \/app\/installations\/(\d+)\/access_tokens$/,
    ({ github, body }, id) => {
      found((body.repositories ?? []).every((name) => installed(github, id).some((it) => it.name === name)));
      const token = `ghs_${randomUUID()}`;
      github.tokens.set(token, { installation: Number(id), repositories: body.repositories, login: BOT });
      return { token };
    },
  ],
  [
    /^GET \/app\/hook\/deliveries$/,
    ({ github }) =>
      `[${github.deliveries.map(({ id, guid, status }) => `{"id":${id},"guid":"${guid}","status_code":${status}}`).join()}]`,
  ],
  [
    /^POST \/app\/hook\/deliveries\/(\d+)\/attempts$/,
    ({ github }, id) => {
      const { event, payload, guid } = found(github.deliveries.find((delivery) => delivery.id === BigInt(id)));
      void github.deliver(event, payload, guid);
    },
  ],
  [
    /^GET \/installation\/repositories$/,
    ({ github, grant, query }) => ({
      total_count: installed(github, grant.installation).length,
      repositories: page(
        installed(github, grant.installation).map(({ json }) => json),
        query,
      ),
    }),
  ],
  [
    /^GET \/user$/,
    () => {
      throw new Refusal(403, "Resource not accessible by integration");
    },
  ],
  [/^GET \/repo$/, ({ repository }) => repository.json],
  [
    /^GET \/repo\/collaborators\/(.+)\/permission$/,
    ({ repository }, login) => ({ permission: repository.writers.includes(login) ? "write" : "read" }),
  ],
  [
    /^GET \/repo\/pulls$/,
    ({ repository, query }) =>
      page(
        [...repository.pulls.values()].filter(({ state }) => state === (query.get("state") ?? "open")),
        query,
      ),
  ],
  [
    /^GET \/repo\/pulls\/(\d+)\/commits$/,
    ({ repository, query }, number) => page(found(repository.pulls.get(Number(number))).commits, query),
  ],
  [/^GET \/repo\/pulls\/(\d+)$/, ({ repository }, number) => found(repository.pulls.get(Number(number)))],
  [
    /^GET \/repo\/issues\/(\d+)\/comments$/,
    ({ repository, query }, number) =>
      page(
        repository.comments.filter((it) => it.number === Number(number)),
        query,
      ),
  ],
  [
    /^POST \/repo\/issues\/(\d+)\/comments$/,
    ({ repository, grant, body }, number) => repository.addComment(Number(number), grant.login, checkedBody(body.body)),
  ],
  [/^GET \/repo\/issues\/comments\/(\d+)$/, ({ repository }, id) => byId(repository.comments, id)],
  [
    /^PATCH \/repo\/issues\/comments\/(\d+)$/,
    ({ repository, body }, id) => Object.assign(byId(repository.comments, id), { body: checkedBody(body.body) }),
  ],
  [
    /^DELETE \/repo\/issues\/comments\/(\d+)$/,
    ({ repository: { comments } }, id) => void comments.splice(comments.indexOf(byId(comments, id)), 1),
  ],
  [
    /^POST \/repo\/issues\/comments\/(\d+)\/reactions$/,
    ({ repository, body }, id) => {
      const comment = byId(repository.comments, id);
      comment.reactions = [...new Set([...comment.reactions, body.content])];
    },
  ],
  [
    /^GET \/repo\/issues$/,
    ({ repository, query }) =>
      page(
        repository.issues.filter((issue) => issue.user.login === query.get("creator")),
        query,
      ),
  ],
  [
    /^POST \/repo\/issues$/,
    ({ repository: { issues }, body }) =>
      void issues.push({
        ...body,
        body: checkedBody(body.body),
        number: 900 + issues.length,
        state: "open",
        user: { login: BOT },
      }),
  ],
  [
    /^PATCH \/repo\/issues\/(\d+)$/,
    ({ repository, body }, number) =>
      Object.assign(found(repository.issues.find((it) => it.number === Number(number))), body, {
        body: checkedBody(body.body),
      }),
  ],
  [
    /^GET \/repo\/commits\/(\w+)\/check-runs$/,
    ({ repository, query }, sha) => ({
      total_count: repository.checksOn(sha).length,
      check_runs: page(repository.checksOn(sha), query),
    }),
  ],
  [
    /^POST \/repo\/check-runs$/,
    ({ repository, body }) => {
      repository.checks.push(writeCheck({ id: ++lastId, annotations: [], history: [] }, body));
      return repository.checks.at(-1);
    },
  ],
  [/^PATCH \/repo\/check-runs\/(\d+)$/, ({ repository, body }, id) => writeCheck(byId(repository.checks, id), body)],
  [
    /^GET \/repo\/git\/matching-refs\/(.+)$/,
    ({ repository }, prefix) => (repository.queueRefs ?? []).filter(({ ref }) => ref.startsWith(`refs/${prefix}`)),
  ],
  [
    /^GET \/repo\/compare\/(\w+)\.\.\.(\w+)$/,
    ({ repository }, base, head) => ({
      status: repository.git.git("merge-base", base, head) === base ? "ahead" : "behind",
      commits: repository.git
        .git("rev-list", `${base}..${head}`)
        .split("\n")
        .map((sha) => ({ sha })),
    }),
  ],
  [
    /^GET \/repo\/contents\/(.+)$/,
    ({ repository: { git } }, path) => {
      found(git.git("ls-tree", "main", "--", path));
      return { content: Buffer.from(git.git("show", `main:${path}`)).toString("base64") };
    },
  ],
];
