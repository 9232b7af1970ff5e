import pMap from "p-map";
import type { Json, JsonMap, Maybe } from "../../kube/json.ts";
import { at, groupBy, listAt, mapAt, textAt } from "../../kube/json.ts";
import { hasSyncOption } from "../../model/deployers/argocd.ts";
import type { Definition, Release } from "../../model/release.ts";
import { hasStandIn } from "../../model/stand-in.ts";
import { asInputFault } from "../../sources/errors.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { code } from "../../text/phrases.ts";
import type { Extraction, ExtractionContext, Stated, Trail } from "../extractor.ts";
import { combine, extraction } from "../extractor.ts";
import { notFollowed, objectKeyOf, trailBelow } from "../gitops/trail.ts";
import { followApplication, lacksValuesFile } from "./application.ts";
import type { Generating } from "./generator-sources.ts";
import { generate } from "./generators.ts";
import { MissingParameter, Refused, refusalOf, stoppedBy } from "./refusals.ts";
import { applicationFor, sourcesIn } from "./set-application.ts";
import { fillPlain, goFiller } from "./set-template.ts";
import { controllerPolicyOf } from "./settings.ts";

type SetPolicy = NonNullable<Definition["applicationSet"]>;

/** The folders that the set's paths start with, which is all that can be told without its parameters. */
function foldersNamed(node: Maybe): string[] {
  const isPath = (key: string): boolean => key === "path" || key === "valueFiles";
  const folderOf = (path: Json): string =>
    String(path)
      .replace(/^\$\w+\/|^\//, "")
      .replace(/[^/]*[{*?[].*/s, "");
  if (Array.isArray(node)) return node.flatMap(foldersNamed);
  const named = Object.entries(mapAt(node)).flatMap(([key, child]) =>
    isPath(key) ? [child].flat().map(folderOf) : foldersNamed(child),
  );
  return named.map((path) => cleanPath(path)).filter((path) => path !== "" && !path.startsWith(".."));
}

const inputsOf = ({ set, inputs }: Generating): string[] => [...foldersNamed(set.document.spec), ...inputs];

async function policyOf(context: ExtractionContext, set: Stated): Promise<SetPolicy> {
  const own = textAt(set.document, "spec", "syncPolicy", "applicationsSync");
  const controller = await controllerPolicyOf(context);
  const policy = (controller?.yields ? (own ?? controller.policy) : (controller?.policy ?? own)) ?? "sync";
  return {
    key: objectKeyOf(set),
    updates: !/^create-(only|delete)$/.test(policy),
    deletes: !/^create-(only|update)$/.test(policy),
  };
}

/** Kubernetes deletes the Applications with their set, whatever its policy, unless a finalizer lets the controller step in. */
function trailOf({ set, inputs }: Generating, { deletes }: SetPolicy): Trail {
  const isSpared = set.trail.isPruned === false || hasSyncOption({ body: set.document }, "Prune=false");
  const releasesThem = !deletes && listAt(set.document, "metadata", "finalizers").length > 0;
  const below = trailBelow(set, set.path, { prunes: true, cascades: !isSpared && !releasesThem });
  return { ...below, inputs: [...below.inputs, ...set.trail.inputs, ...inputs], isGuessed: set.trail.isGuessed };
}

/** Clusters of several installations may share a name, and guessed ones do. */
function repeatedNames({ set, clusters }: Generating, documents: JsonMap[]): Extraction {
  const names = documents.map((document) => String(at(document, "metadata", "name")));
  const repeated = [...groupBy(names, String)].filter(([name, all]) => all.length > 1 && !hasStandIn(name));
  const refusals = repeated.map(([name]) =>
    refusalOf(set, `it generates ${code(name)} more than once, and so neither creates nor updates it`, !clusters),
  );
  return extraction({ refusals });
}

/** The texts that say which files an Application is made of. */
function placesIn(document: JsonMap): string {
  const places = sourcesIn(document).map(({ repoURL, path, chart, targetRevision, helm }) => [
    repoURL,
    path,
    chart,
    targetRevision,
    at(helm, "valueFiles"),
  ]);
  return JSON.stringify(places);
}

const hasGuessedCluster = ({ guessedClusters }: Generating, parameters: JsonMap): boolean =>
  [...guessedClusters].some((name) => JSON.stringify(parameters).includes(name));

/** What goes wrong only for a guessed cluster is no fault of the repository. */
async function followGuess(generating: Generating, stated: Stated): Promise<Extraction> {
  const { context, guessedClusters } = generating;
  const places = placesIn(stated.document);
  if (hasStandIn(places)) return extraction();
  const found = await followApplication(context, stated);
  const isByName = [...guessedClusters].some((name) => places.includes(name));
  const releases = found.releases
    .filter((release) => !isByName || !lacksValuesFile(context, release))
    .map((release) => withDefinition(release, { isGuessed: true }));
  return { ...found, releases, refusals: isByName ? [] : found.refusals };
}

function withDefinition(release: Release, more: Partial<Definition>): Release {
  return { ...release, source: { ...release.source, definition: { ...release.source.definition, ...more } } };
}

/** One guessed cluster stands for all, unless the real ones may be given other files or another template. */
function unknownClusters(generating: Generating, documents: JsonMap[]): Extraction {
  const { set, guessedClusters, clusters } = generating;
  if (guessedClusters.size === 0) return extraction();
  const places = documents.map(placesIn).join();
  const mayDiffer =
    documents.length === 0 ||
    hasStandIn(places) ||
    [...guessedClusters].some((name) => places.includes(name)) ||
    /"(merge|templatePatch)":|\{\{[^}]*\b(if|eq|ne|ternary)\b/.test(JSON.stringify(set.document.spec));
  const why =
    "its `clusters` generator needs the clusters' Secrets, from the repository or a granted cluster, so only a guessed cluster is reviewed";
  const found = notFollowed(set, why, mayDiffer ? inputsOf(generating) : []);
  // A cluster of the repository that is no longer selected does lose its Application.
  const marks = { digest: [...guessedClusters].sort().join(), hidesNoRelease: clusters === "known" };
  return { ...found, unfollowed: found.unfollowed.map((it) => ({ ...it, ...marks })) };
}

async function followGenerated(generating: Generating): Promise<Extraction> {
  const { context, set } = generating;
  const generated = await generate(generating);
  const policy = await policyOf(context, set);
  const trail = trailOf(generating, policy);
  const made: { document: JsonMap; isGuess: boolean }[] = [];
  const found = await pMap(generated, async (one) => {
    const isGuess = hasGuessedCluster(generating, one.parameters);
    try {
      const stated = { path: set.path, document: await applicationFor(generating, one), trail };
      made.push({ document: stated.document, isGuess });
      return await (isGuess ? followGuess(generating, stated) : followApplication(context, stated));
    } catch (error) {
      return stopped(generating, error);
    }
  });
  const all = combine([
    extraction({ parents: [policy.key] }),
    repeatedNames(
      generating,
      made.filter(({ isGuess }) => !isGuess).map(({ document }) => document),
    ),
    unknownClusters(
      generating,
      made.map(({ document }) => document),
    ),
    ...found,
  ]);
  const isOwn = ({ source }: Release): boolean => source.definition.ancestors?.at(-1) === policy.key;
  return {
    ...all,
    releases: all.releases.map((it) => (isOwn(it) ? withDefinition(it, { applicationSet: policy }) : it)),
    refusals: [...groupBy(all.refusals, ({ file, reason }) => `${file} ${reason}`).values()].map(([first]) => first),
  };
}

function stopped(generating: Generating, error: unknown): Extraction {
  const fault = asInputFault(error);
  const { set, clusters, guessedClusters } = generating;
  const hangsOnClusters = fault instanceof MissingParameter && clusters !== undefined;
  if (!hangsOnClusters) return stoppedBy(set, fault, inputsOf(generating));
  if (guessedClusters.size > 0) return notFollowed(set, fault.message, inputsOf(generating));
  return stoppedBy(
    set,
    new Refused(`${fault.message}, unless a cluster has labels that no file shows`, false),
    inputsOf(generating),
  );
}

export async function followApplicationSet(context: ExtractionContext, set: Stated): Promise<Extraction> {
  const isGo = at(set.document, "spec", "goTemplate") === true;
  const isStrict = listAt(set.document, "spec", "goTemplateOptions").includes("missingkey=error");
  const generating: Generating = {
    context,
    set,
    isGo,
    fillTexts: isGo ? goFiller(context.evaluate, isStrict) : fillPlain,
    inputs: [],
    guessedClusters: new Set(),
  };
  return followGenerated(generating).catch((error: unknown) => stopped(generating, error));
}
