import { textAt } from "../../kube/json.ts";
import { hasStandIn } from "../../model/stand-in.ts";
import { code } from "../../text/phrases.ts";
import type { Change } from "../model/change.ts";
import type { RunningContainer, Scenario } from "../model/scenario.ts";
import { containersAfter } from "../model/scenario.ts";
import { whereIn } from "../model/wording.ts";
import type { Results } from "../rule.ts";

function pulledImage({ container: { spec } }: RunningContainer): string | undefined {
  const image = spec.imagePullPolicy === "Never" ? undefined : textAt(spec, "image");
  return image && !hasStandIn(image) ? image : undefined;
}

const imagesAfter = (scenario: Scenario): string[] => containersAfter(scenario).flatMap((it) => pulledImage(it) ?? []);

/** The images that head pulls and base does not. */
export function newImagesOf(head: Scenario): string[] {
  const known = new Set(head.baseline ? imagesAfter(head.baseline) : []);
  return [...new Set(imagesAfter(head))].filter((image) => !known.has(image));
}

export function* missingImages({ head, images }: Change): Results {
  if (!head || !images) return;
  for (const [image, answer] of images) {
    if (answer.state === "unknown") yield { what: `whether the image ${code(image)} exists`, reason: answer.reason };
  }
  for (const running of containersAfter(head)) {
    const image = pulledImage(running);
    if (!image || images.get(image)?.state !== "missing") continue;
    yield {
      object: running.workload,
      path: [...running.container.path, "image"],
      variant: "missing",
      severity: "warning",
      statement: ["missing-image", image],
      message: `New pods of ${whereIn(running)} cannot start unless ${code(image)} is pushed before the deploy: its registry does not have it.`,
      remedy: "Correct the name or the tag, or wait until the image is published.",
      fingerprint: image,
    };
  }
}
