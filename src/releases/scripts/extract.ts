import type { StatedGap } from "../../model/gap.ts";
import type { Extraction, ExtractionContext, Extractor } from "../extractor.ts";
import { combine, extraction } from "../extractor.ts";
import { HELM, KUBECTL, scriptTexts } from "./search.ts";

export async function helmReleases(context: ExtractionContext): Promise<Extraction> {
  const texts = await scriptTexts(context, HELM);
  if (texts.size === 0) return extraction();
  return (await import("./interpret.ts")).releasesOfHelm(context, texts);
}

async function kubectlReleases(context: ExtractionContext): Promise<Extraction> {
  const texts = await scriptTexts(context, KUBECTL);
  if (texts.size === 0) return extraction();
  return (await import("./interpret.ts")).releasesOfKubectl(context, texts);
}

export async function scriptedReleases(context: ExtractionContext): Promise<Extraction> {
  const [ofHelm, ofKubectl] = await Promise.all([helmReleases(context), kubectlReleases(context)]);
  const isNew = ({ path }: StatedGap): boolean => !ofHelm.unfollowed.some((other) => other.path === path);
  return combine([
    ofHelm,
    { ...ofKubectl, unfollowed: ofKubectl.unfollowed.filter((it) => isNew(it) || !it.inputs.includes(it.path)) },
  ]);
}

export const scripts: Extractor = {
  roots: async (context) => [{ follow: () => scriptedReleases(context) }],
};
