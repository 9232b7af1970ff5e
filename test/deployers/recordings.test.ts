import { join } from "node:path";
import { expect, test } from "vitest";
import { readCases } from "../oracle/case.ts";
import { ROOT } from "../support/repository.ts";
import { missesOf } from "./compare.ts";
import { replay, sidesOf } from "./replay.ts";

const runs = readCases(join(ROOT, "test/fixtures/recordings")).flatMap((recording) =>
  sidesOf(recording).map((side) => [recording.name, side, recording]),
);

test.each(runs)("%s is predicted as the controllers ran it (%s)", async (_name, side, recording) => {
  expect(missesOf(recording, await replay(recording, side))).toEqual([]);
});
