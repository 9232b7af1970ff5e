// Rules speak to a chart's author. Whoever uses another's chart can set a value, add a patch or stay on a version.

import { code, sentences } from "../../text/phrases.ts";

const WORDS: [toAuthor: RegExp, toUser: string][] = [
  [/^Keep it in the chart,/, "Keep it with a value or a patch,"],
  [/^Correct the chart\./, "Correct it with a value or a patch."],
  [/, drop the field from the chart,/, ", drop the field with a patch,"],
  [/\b(put it|Put the live value|that you want) in the chart\b/, "$1 in the values or a patch"],
  [/^Add it to the chart,/, "Add it with a value or a patch,"],
  [/\bremove it from the chart\b/, "switch it off in the values"],
  [/^Leave `replicas` out of the chart\b/, "Drop `replicas` with a value or a patch"],
  [/^Add a checksum annotation to the pod template,/, "Annotate the pods for Reloader with a value or a patch,"],
  [
    /^Make the Job a hook, or put .*/,
    "Make the Job a hook with a value or a patch, or delete it just before the deploy.",
  ],
  [/^Supply the value, keep it with `lookup`,/, "Supply the value,"],
  [/^Use a fixed name\. .*/, "Set a fixed name with a value or a patch."],
  [/^Drop `default` there, .*/, "Set the field with a patch."],
  [/^Keep reading it, or stop passing it\./, "Pass it under its new name, or stop passing it."],
  [/, or keep the old name\./, "."],
  [/^List what the templates do not need .*/, "Switch off what you do not need in the values."],
];

/** A fix that asks for no edit of a template. */
const WITHIN_REACH = /\b(values?|patch)\b|^(Check|Nothing|Move it to|Pass|Find|Run|Apply|Wait|Watch)\b/;

/** `former` is the chart's version on base, where the change moves it and is to blame. */
export function remedyForUser(remedy: string, former: string | undefined, isOfObject: boolean): string {
  const reworded = WORDS.reduce((text, [from, to]) => text.replace(from, to), remedy);
  return sentences(
    reworded,
    isOfObject && !WITHIN_REACH.test(reworded) && "To change what this chart renders, set a value or add a patch.",
    former && `Or stay on ${code(former)}.`,
  );
}
