import { expect, test } from "vitest";
import { reviewOf } from "../support/catalog.ts";
import { documents, holder } from "../support/gitops.ts";

test("kubectl refuses a document without a kind", async () => {
  const config = documents(holder("ConfigMap", "web", {}));
  const base = { "deploy.sh": "#!/bin/sh\nkubectl apply -f k8s/\n", "k8s/all.yaml": config };
  const report = await reviewOf(base, { "k8s/all.yaml": `${config}---\nmetadata: {name: other}\n` });
  expect(report.findings).toMatchObject([{ rule: "definition-refused", message: expect.stringContaining("`kind`") }]);
});
