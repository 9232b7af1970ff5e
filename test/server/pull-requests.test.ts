import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { StandInGitHub } from "../support/github.ts";
import { application, documents } from "../support/gitops.ts";
import { chart, claim, configMap, deployment, env, FROM_CONFIG, manifest } from "../support/objects.ts";
import { startServer } from "../support/server.ts";
import { app, CONFIG_FILE, config, DROP_CLAIM, newImage, SHOP } from "../support/shop.ts";
import { webChart } from "../support/web-chart.ts";

const github = new StandInGitHub();
let server: Awaited<ReturnType<typeof startServer>>;

beforeAll(async () => {
  server = await startServer(await github.start(), { settings: { trustedBots: ["renovate[bot]"] } });
});
afterEach(() => {
  github.fault = () => undefined;
  if (github.rejected.length > 0) throw new Error(github.rejected.splice(0).join("\n"));
});
afterAll(async () => {
  await server.stop();
  github.stop();
});

const settled = async (action) => {
  const result = await action;
  await server.idle();
  return result;
};
const commentOn = (repository, number = 1) => repository.ownComments(number)[0].body;
const idIn = (body) => /\/drift ack (\w{8})/.exec(body)[1];

async function blockedPull(files = SHOP) {
  const repository = github.host(files);
  return { repository, sha: await settled(repository.push(1, DROP_CLAIM)) };
}

describe("a pull request", () => {
  test("gets one comment and one check, and a second push edits both", async () => {
    const { repository, sha } = await blockedPull();
    expect(commentOn(repository)).toContain("Blocked: 1 error");
    expect(commentOn(repository)).toContain("The upgrade deletes `PersistentVolumeClaim/data`");
    expect(repository.checksOn(sha)).toMatchObject([
      { name: "Chart Drift", status: "completed", conclusion: "failure" },
    ]);
    expect(repository.checksOn(sha)[0].output.text).toContain('"renderHash"');
    expect(server.log).toContain(`"delivery":"${github.deliveries[0].guid}"`);

    const second = await settled(repository.push(1, newImage(2)));
    expect(repository.conclusion(second)).toBe("success");
    expect(repository.ownComments(1)).toHaveLength(1);
    expect(commentOn(repository)).toContain("+ ….containers[app].image: registry.example/web:2");

    await settled(repository.push(1, newImage(1)));
    expect(commentOn(repository)).toContain("Resolved");
  });

  test("that touches no release passes without a comment, even from a fork", async () => {
    const repository = github.host(SHOP);
    const sha = await settled(repository.push(1, { "README.md": "Hello" }, "stranger"));
    expect(repository.conclusion(sha)).toBe("success");
    expect(repository.comments).toEqual([]);
  });

  test("is annotated at the line, and no value reaches GitHub or the log", async () => {
    const repository = github.host(SHOP);
    const files = chart([...app({ env: env({ MODE: "canary-inline" }) }), claim()]);
    const sha = await settled(repository.push(1, files));
    const [{ path, start_line, title }] = repository.checksOn(sha)[0].annotations;
    expect([path, title]).toEqual(["chart/templates/all.yaml", "env-shadow"]);
    expect(files[path].split("\n")[start_line - 1]).toContain('"name": "MODE"');
    expect(JSON.stringify([repository.comments, repository.checks]) + server.log).not.toMatch(/canary|ghs_/);
  });

  test("that is behind is not blamed for what others added since", async () => {
    const repository = github.host(SHOP);
    const payload = repository.commitTo(1, newImage(2));
    const extra = configMap({ A: "1" }, "extra");
    repository.git.commit({
      "chart/templates/extra.yaml": manifest(extra),
      "state/web.yaml": manifest(app(), claim(), extra),
    });
    await settled(repository.send("pull_request", payload));
    expect(repository.conclusion(payload.pull_request.head.sha)).toBe("success");
    expect(commentOn(repository)).not.toContain("extra");
  });

  test("cannot switch off its own check, and has its configuration validated", async () => {
    const repository = github.host(SHOP);
    const lenient = config({ deployed: undefined }, { rules: { "pending-deletion": "off" } });
    expect(repository.conclusion(await settled(repository.push(1, { ...DROP_CLAIM, ...lenient })))).toBe("failure");

    const sha = await settled(repository.push(2, { [CONFIG_FILE]: "rules:\n  stale-pods: loud\n" }));
    expect(repository.checksOn(sha)).toMatchObject([
      { conclusion: "failure", annotations: [{ path: CONFIG_FILE, start_line: 2 }] },
    ]);
    expect(commentOn(repository, 2)).toContain("expected one of");
  });

  test("is reviewed again for a new base branch and for either Re-run button", async () => {
    const { repository, sha } = await blockedPull();
    repository.git.branch("next", { "state/web.yaml": manifest(app()) });
    const pull = repository.pulls.get(1);
    pull.base.ref = "next";
    await settled(repository.send("pull_request", { action: "edited", changes: { base: {} }, pull_request: pull }));
    expect(repository.conclusion(sha)).toBe("success");

    repository.git.branch("next", { "state/web.yaml": SHOP["state/web.yaml"] });
    await settled(
      repository.send("check_run", {
        action: "rerequested",
        check_run: { ...repository.checks.at(-1), check_suite: {} },
      }),
    );
    expect(repository.conclusion(sha)).toBe("failure");

    repository.git.branch("next", { "state/web.yaml": manifest(app()) });
    await settled(
      repository.send("check_suite", { action: "rerequested", check_suite: { app: { id: 7 }, head_sha: sha } }),
    );
    expect(repository.conclusion(sha)).toBe("success");
  });

  test("cannot turn green through another pull request of the same commit", async () => {
    const { repository, sha } = await blockedPull();
    repository.git.git("branch", "side", sha);
    const twin = repository.moveHead(2, sha);
    twin.pull_request.base.ref = "side";
    await settled(repository.send("pull_request", twin));
    expect(repository.checksOn(sha).map(({ conclusion }) => conclusion)).toEqual(["failure", "failure"]);
    await settled(repository.say(1, "maintainer", `/drift ack ${idIn(commentOn(repository))} intended`));
    expect(repository.conclusion(sha)).toBe("success");
  });

  test("ends with the newest push's result, and the older run is cancelled", async () => {
    const repository = github.host(SHOP);
    const slow = { "chart/templates/slow.yaml": "{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}" };
    const first = await repository.push(1, slow);
    await expect
      .poll(() => github.requests.some((line) => line.includes(`${repository.name}.git/git-upload-pack`)))
      .toBe(true);
    const second = await settled(repository.push(1, { ...newImage(2), "chart/templates/slow.yaml": null }));
    expect([repository.conclusion(first), repository.conclusion(second)]).toEqual(["cancelled", "success"]);
    expect(commentOn(repository)).toContain(second.slice(0, 7));
  });

  test("with hundreds of findings stays within GitHub's limits, and says what was left out", async () => {
    const names = Array.from({ length: 400 }, (_, index) => `worker-${index}`);
    const workers = (isShadowed) =>
      names.map((name, index) =>
        deployment({ envFrom: FROM_CONFIG, env: isShadowed ? env({ [`KEY_${index}`]: "b" }) : [] }, { name }),
      );
    const settings = configMap(Object.fromEntries(names.map((_, index) => [`KEY_${index}`, "a"])));
    const repository = github.host({
      ...config(),
      ...chart([settings, ...workers(false)]),
      "state/web.yaml": manifest(settings, workers(false)),
    });
    const sha = await settled(repository.push(1, chart([settings, ...workers(true)])));
    expect(commentOn(repository)).toMatch(/Blocked: 400 errors[\s\S]*\d+ more left out; see the check run/);
    expect(repository.checksOn(sha)[0].annotations).toHaveLength(150);
    expect(repository.checksOn(sha)[0].output.summary.length).toBeGreaterThan(
      commentOn(repository).replace(/<!--.*-->/g, "").length,
    );
  });
});

describe("commands", () => {
  test("an acknowledgement shows who gave it, and lasts while the finding is the same", async () => {
    const repository = github.host(SHOP);
    const shadowed = (value, image) =>
      chart([
        configMap({ MODE: value }),
        deployment({ image, envFrom: FROM_CONFIG, env: env({ MODE: "inline" }) }),
        claim(),
      ]);
    const sha = await settled(repository.push(1, shadowed("fast", "web:1")));
    const command = await settled(
      repository.say(1, "maintainer", `/drift ack ${idIn(commentOn(repository))} pinned for @everyone`),
    );
    expect([repository.conclusion(sha), command.reactions]).toEqual(["success", ["+1"]]);
    expect(commentOn(repository)).toContain("**Accepted by** `maintainer`: `pinned for @everyone`");

    expect(repository.conclusion(await settled(repository.push(1, shadowed("fast", "web:2"))))).toBe("success");
    expect(repository.conclusion(await settled(repository.push(1, shadowed("edited", "web:2"))))).toBe("failure");
  });

  test("they need write access, and are ignored in quotes, code and bots' comments", async () => {
    const { repository, sha } = await blockedPull();
    const ack = `/drift ack ${idIn(commentOn(repository))} fine`;
    const comments = [
      await repository.say(1, "stranger", ack),
      await repository.say(1, "maintainer", `> ${ack}`),
      await repository.say(1, "maintainer", `\`\`\`\n${ack}\n\`\`\``),
      await repository.say(1, "other[bot]", ack),
      await settled(repository.say(1, "maintainer", "/drift")),
    ];
    expect(comments.map(({ reactions }) => reactions)).toEqual([["-1"], [], [], [], ["+1"]]);
    expect(repository.checksOn(sha)).toMatchObject([{ history: ["failure", "failure"] }]);
  });

  test("help and an unknown id each get one reply", async () => {
    const { repository, sha } = await blockedPull();
    await settled(repository.say(1, "maintainer", "/drift help"));
    await settled(repository.say(1, "maintainer", "/drift ack 00000000 typo"));
    await settled(repository.say(1, "maintainer", "/drift"));
    const [, help, refusal, ...rest] = repository.ownComments(1).map(({ body }) => body);
    expect([help, refusal, rest]).toEqual([
      expect.stringContaining("/drift ack ID REASON"),
      expect.stringContaining("no open finding `00000000`"),
      [],
    ]);
    expect(repository.conclusion(sha)).toBe("failure");
  });

  test("a copy of the comment by someone else is neither edited nor believed", async () => {
    const { repository: other } = await blockedPull();
    await settled(other.say(1, "maintainer", `/drift ack ${idIn(commentOn(other))} fine`));
    const repository = github.host(SHOP);
    const copy = repository.addComment(1, "stranger", commentOn(other));
    repository.addComment(1, "chart-drift[bot]", commentOn(other));
    const sha = await settled(repository.push(1, DROP_CLAIM));
    expect([repository.conclusion(sha), copy.body]).toEqual(["failure", commentOn(other)]);
  });
});

describe("an outside author", () => {
  test("gets nothing of the release until a maintainer allows that very commit", async () => {
    const repository = github.host({
      ...SHOP,
      "state/web.yaml": manifest(app(), claim(), configMap({ A: "1" }, "only-deployed")),
    });
    const sha = await settled(repository.push(1, newImage(2), "stranger"));
    expect(repository.conclusion(sha)).toBe("action_required");
    await settled(repository.say(1, "stranger", "/drift"));
    expect(JSON.stringify([repository.comments, repository.checks])).not.toContain("only-deployed");

    await settled(repository.say(1, "maintainer", "/drift"));
    expect(repository.conclusion(sha)).toBe("success");
    expect(commentOn(repository)).toContain("only-deployed");
    expect(repository.conclusion(await settled(repository.push(1, newImage(3))))).toBe("action_required");
  });

  test("cannot slip a push in under a maintainer's command", async () => {
    const repository = github.host(SHOP);
    await settled(repository.push(1, newImage(2), "stranger"));
    const { pull_request } = repository.commitTo(1, newImage(3));
    await settled(repository.say(1, "maintainer", "/drift"));
    expect(repository.conclusion(pull_request.head.sha)).toBe("action_required");
  });

  test("that is a bot is trusted only if the operator says so", async () => {
    const repository = github.host(SHOP);
    const shas = [
      await repository.push(1, newImage(2), "renovate[bot]"),
      await settled(repository.push(2, newImage(3), "other[bot]")),
    ];
    expect(shas.map((sha) => repository.conclusion(sha))).toEqual(["success", "action_required"]);
  });
});

test("the merge queue inherits an acknowledgement", async () => {
  const { repository } = await blockedPull();
  const enqueue = async (name) => {
    const base_sha = repository.git.commit({ [name]: "moved on" });
    const branch = `gh-readonly-queue/main/pr-1-${base_sha}`;
    const head_sha = repository.git.branch(branch, DROP_CLAIM);
    await settled(
      repository.send("merge_group", {
        action: "checks_requested",
        merge_group: { head_ref: `refs/heads/${branch}`, head_sha, base_sha },
      }),
    );
    return repository.conclusion(head_sha);
  };
  expect(await enqueue("first")).toBe("failure");
  await settled(repository.say(1, "maintainer", `/drift ack ${idIn(commentOn(repository))} moved to object storage`));
  expect(await enqueue("second")).toBe("success");
});

describe("the stored release", () => {
  test.each([
    ["empty", { "state/web.yaml": "" }, "holds no objects"],
    ["gone", { "state/web.yaml": null }, "`state/web.yaml` does not exist"],
    [
      "in a cluster that was not granted",
      config({ deployed: { cluster: "prod" } }),
      "has not granted this repository the cluster `prod`",
    ],
    ["at a ref that is gone", config({ deployed: { ref: "production" } }), "the ref `production` does not exist"],
  ])("is a red check when %s, which a maintainer can acknowledge", async (_, files, cause) => {
    const repository = github.host({ ...SHOP, ...files });
    const sha = await settled(repository.push(1, newImage(2)));
    expect(repository.conclusion(sha)).toBe("failure");
    expect(commentOn(repository)).toContain(cause);
    await settled(repository.say(1, "maintainer", `/drift ack ${idIn(commentOn(repository))} this mends it`));
    expect(repository.conclusion(sha)).toBe("neutral");
  });

  test("can lie on another branch, or in another repository of the installation", async () => {
    const state = github.host({ "web.yaml": SHOP["state/web.yaml"] });
    const elsewhere = { ...SHOP, ...config({ deployed: { repository: `acme/${state.name}`, file: "web.yaml" } }) };
    const [sibling, open] = [0, 1].map(() => github.host(elsewhere, { installation: state.installation }));
    open.isPrivate = false;
    const stranger = github.host(elsewhere);
    const branched = github.host({ ...SHOP, ...config({ deployed: { branch: "state", file: "web.yaml" } }) });
    branched.git.branch("state", { "web.yaml": SHOP["state/web.yaml"] });
    for (const repository of [sibling, branched])
      expect(repository.conclusion(await settled(repository.push(1, newImage(2))))).toBe("success");
    for (const repository of [open, stranger]) await settled(repository.push(1, newImage(2)));
    expect(commentOn(open)).toContain("a public repository may not read state from the private");
    expect(commentOn(stranger)).toContain("is not a repository of this installation");
  });
});

test("a chart in another repository is read only within the installation", async () => {
  const charts = github.host(webChart("shared/web"));
  const repoURL = github.apiUrl.replace("api/v3", `acme/${charts.name}.git`);
  const passing = (values) => ({
    "web.yaml": documents(application("web", { repoURL, path: "shared/web", helm: { values } })),
  });
  const sibling = github.host(passing("mode: fast"), { installation: charts.installation });
  const stranger = github.host(passing("mode: fast"));
  expect(sibling.conclusion(await settled(sibling.push(1, passing("persistence: false"))))).toBe("failure");
  expect(commentOn(sibling)).toContain("deletes `PersistentVolumeClaim/web-data`");
  expect(stranger.conclusion(await settled(stranger.push(1, passing("persistence: false"))))).toBe("neutral");
});

test("an accepted render failure is not green, and does not cover the next push", async () => {
  const repository = github.host(SHOP);
  const broken = { "chart/templates/broken.yaml": '{{ fail "no" }}' };
  const sha = await settled(repository.push(1, broken));
  await settled(repository.say(1, "maintainer", `/drift ack ${idIn(commentOn(repository))} known`));
  expect(repository.conclusion(sha)).toBe("neutral");
  expect(repository.conclusion(await settled(repository.push(1, { ...broken, ...DROP_CLAIM })))).toBe("failure");
});

describe("faults", () => {
  test.each(["before", "after"])("a 502 %s GitHub acts doubles nothing", async (moment) => {
    const failed = new Set();
    github.fault = (line) => (failed.has(line) || !failed.add(line) ? undefined : moment);
    const { repository, sha } = await blockedPull();
    expect([...failed]).toContain(`POST /repos/acme/${repository.name}/issues/1/comments`);
    expect(repository.ownComments(1)).toHaveLength(1);
    expect(repository.checksOn(sha)).toMatchObject([{ conclusion: "failure", output: { title: "Blocked: 1 error" } }]);
  });

  test("git that stays down is a red check that says how to retry", async () => {
    github.fault = (line) => (line.includes(".git/") ? "before" : undefined);
    const repository = github.host(SHOP);
    const sha = await settled(repository.push(1, newImage(2)));
    expect(repository.conclusion(sha)).toBe("failure");
    expect(commentOn(repository)).toMatch(/git could not fetch[\s\S]*Comment `\/drift` to retry\./);

    github.fault = () => undefined;
    await settled(repository.say(1, "maintainer", "/drift"));
    expect(repository.conclusion(sha)).toBe("success");
  });

  test("a check that a crash left on an earlier commit is ended", async () => {
    const { repository, sha } = await blockedPull();
    Object.assign(repository.checksOn(sha)[0], { status: "in_progress", conclusion: undefined });
    repository.commitTo(1, newImage(2));
    await settled(repository.push(1, newImage(3)));
    expect(repository.conclusion(sha)).toBe("cancelled");
  });

  test("a repeated delivery does no harm", async () => {
    const { repository, sha } = await blockedPull();
    const { event, payload, guid } = github.deliveries[0];
    await settled(github.deliver(event, payload, guid));
    expect([repository.checksOn(sha).length, repository.comments.length]).toEqual([1, 1]);
  });
});

describe("a verdict stays fresh", () => {
  test("when the base branch changes the release, and only then", async () => {
    const { repository, sha } = await blockedPull();
    const pushToMain = (files) =>
      repository.git.commit(files) && settled(repository.send("push", { ref: "refs/heads/main" }));
    await pushToMain({ "README.md": "Hello" });
    expect(repository.checksOn(sha)[0].history).toEqual(["failure"]);
    await pushToMain({ "state/web.yaml": manifest(app()) });
    expect(repository.conclusion(sha)).toBe("success");
  });

  test("after a successful deployment, once for a burst of them", async () => {
    const repository = github.host({ ...SHOP, ...config({ deployed: { ref: "production" } }) });
    repository.git.branch("production", {});
    const sha = await settled(repository.push(1, DROP_CLAIM));
    repository.git.branch("production", DROP_CLAIM);
    const deployed = (state) =>
      repository.send("deployment_status", { action: "created", deployment_status: { state, environment: "prod" } });
    await settled(deployed("in_progress"));
    await settled(Promise.all([deployed("success"), deployed("success"), deployed("success")]));
    expect(repository.checksOn(sha).flatMap(({ history }) => history)).toEqual(["failure", "success"]);

    repository.git.branch("production", SHOP);
    await settled(repository.send("push", { ref: "refs/heads/other" }));
    expect(repository.conclusion(sha)).toBe("success");
    await settled(repository.send("push", { ref: "refs/heads/production" }));
    expect(repository.conclusion(sha)).toBe("failure");
  });
});
