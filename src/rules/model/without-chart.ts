// Rules speak of charts and upgrades. For plain objects, the same sentences get these words.

const WORDS: [ofCharts: RegExp, plain: string][] = [
  [/\b(in|to|from|of|outside|leaves) the chart\b(?!')/g, "$1 the manifests"],
  [/\b([Tt]he) chart\b/g, "$1 manifest"],
  [/\b([Aa])n upgrade\b/g, "$1 deploy"],
  [/\b([Tt]he|second|next|forced|same) upgrade\b/g, "$1 deploy"],
  [/\b(switch it off|tag) in the values\b/g, "$1 in the manifests"],
  [/\bnow renders empty, which no values file asks for\b/g, "is now empty"],
  [/\bAn install\b/g, "A first deploy"],
  [/\bis rendered twice\b/g, "is defined twice"],
  [/\bRender it once\b/g, "Define it once"],
  [/\bdoes not render\b/g, "cannot be built"],
  [/\bAdd a checksum annotation to the pod template\b/g, "Generate it with Kustomize, which puts a hash in its name"],
];

/** What stands between backticks is the user's own text, and stays. */
export function withoutChartWords(text: string): string {
  const reworded = (words: string): string => WORDS.reduce((it, [from, to]) => it.replace(from, to), words);
  return text.replace(/`[^`]*`|[^`]+/g, (part) => (part.startsWith("`") ? part : reworded(part)));
}
