import { posix } from "node:path";
import type { JsonMap, Maybe } from "../../kube/json.ts";
import { newMap } from "../../kube/json.ts";
import type { Gap, StatedGap } from "../../model/gap.ts";
import { standInFor } from "../../model/stand-in.ts";
import { mergeValues } from "../../model/values-paths.ts";
import type { ChartError } from "../../sources/errors.ts";
import { InputError } from "../../sources/errors.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { code } from "../../text/phrases.ts";
import type { ExtractionContext } from "../extractor.ts";
import { digestOf } from "../extractor.ts";
import { environmentDefaults, FILE_FUNCTIONS, FILE_REQUEST, helmfileFunctions, whatIsUnknown } from "./functions.ts";
import { replaceMissing, withNullsAllowed } from "./missing-keys.ts";
import type { Objection } from "./refusal.ts";
import { Refused, UNLESS_STATE_VALUES } from "./refusal.ts";

const MOST_FILE_REQUESTS = 50;
const LITERAL_REQUEST = new RegExp(`\\b(${FILE_FUNCTIONS.join("|")})\\s+"([^"\\\\]+)"`, "g");
const MISSING_KEY = /DRIFT-LACKS:([\w.]+):/;
const READS_VALUES = /\.(State)?Values\b/;
/** What `vals` looks up when the deploy runs. */
const LOOKUP = /\b(secret)?ref\+[a-z]\w*:\/\/[^\s"'+]*\+?/g;

export const withoutLookups = (text: string): string => text.replace(LOOKUP, (lookup) => standInFor(lookup));

/** Evaluates the templates of one state, and notes what they read and what they could not. */
export class StateTemplates {
  readonly inputs = new Set<string>();
  readonly gaps: Gap[] = [];
  readonly unmodelled: Omit<StatedGap, "lineage">[] = [];
  /** Those that did not keep us from evaluating. */
  readonly objections: Objection[] = [];
  /** A file of state values that only the deploy can read. Any key may come from it. */
  unseenFile: string | undefined;
  readonly #context: ExtractionContext;
  readonly #hasVariables: boolean;

  /** Without `hasVariables`, `env` gives nothing, so that the defaults after it apply. */
  constructor(context: ExtractionContext, hasVariables: boolean) {
    this.#context = context;
    this.#hasVariables = hasVariables;
  }

  async #answer(name: string, argument: string, folder: string): Promise<Maybe> {
    const { tree } = this.#context;
    const path = cleanPath(folder, argument);
    const isInside = !posix.isAbsolute(argument) && tree.find(path) !== "outside";
    if (name === "isFile" || name === "isDir")
      return isInside && (name === "isFile" ? tree.file(path) : tree.folder(path)) !== undefined;
    if (!isInside) return undefined;
    this.inputs.add(path);
    if (name === "readFile") return tree.file(path) && (await tree.bytes(path)).toString();
    const files = tree.filesBelow(path).filter((file) => cleanPath(file, "..") === path);
    return files.map((file) => posix.join(argument, posix.basename(file)));
  }

  /** helmfile makes the `_*.tpl` files beside a template available to it. */
  async #helpers(text: string, folder: string): Promise<string> {
    if (!/\b(include|template)\s+"/.test(text)) return "";
    const texts = await this.#context.tree.texts(this.#context.tree.glob(cleanPath(folder, "_*.tpl")));
    for (const path of texts.keys()) this.inputs.add(path);
    const definitions = [...texts.values()].map((helper) =>
      helper.slice(helper.indexOf("{{"), helper.lastIndexOf("}}") + 2),
    );
    return definitions.map((helper) => `{{- "" -}}${helper.replace(/\}\}\s+(?=\{\{-? *define)/g, "}}")}`).join("");
  }

  /** Runs it again for each file that it asks for by a computed name. */
  async #run(text: string, path: string, data: JsonMap, folder: string): Promise<string | ChartError> {
    let answers = newMap();
    const learn = async (name: string, argument: string): Promise<boolean> => {
      const answer = await this.#answer(name, argument, folder);
      if (answer !== undefined) answers = mergeValues(answers, { [name]: { [argument]: answer } });
      return answer !== undefined;
    };
    for (const [, name = "", argument = ""] of text.matchAll(LITERAL_REQUEST)) await learn(name, argument);
    for (let round = 0; round < MOST_FILE_REQUESTS; round++) {
      const functions = helmfileFunctions(answers, this.#hasVariables);
      const output = await this.#context.evaluate({ text, data, functions });
      if (typeof output === "string") return output;
      const [, name, encoded = ""] = FILE_REQUEST.exec(output.helmText ?? "") ?? [];
      if (!name) return output;
      if (!(await learn(name, Buffer.from(encoded, "base64").toString())))
        throw new InputError(`${code(path)} reads a file that is not in the repository`);
    }
    throw new InputError(`${code(path)} reads more than ${MOST_FILE_REQUESTS} files by computed names`);
  }

  #noteUnknowns(text: string, path: string): void {
    const unknown = whatIsUnknown(text);
    if (unknown) this.gaps.push({ reason: `${code(path)} ${unknown}`, inputs: [path] });
    for (const action of environmentDefaults(text)) {
      const reason = "it alters the default of an environment variable, which the deploy may or may not set";
      this.unmodelled.push({ key: path, digest: digestOf(action), reason, path, inputs: [path] });
    }
  }

  /** Where it reads a key that the state values lack, helmfile stops. We say so, and go on as Helm's engine does. */
  async #runStrictly(text: string, path: string, data: JsonMap, folder: string): Promise<string | ChartError> {
    const strict = replaceMissing(withNullsAllowed(text, data), data, (field) => `(fail "DRIFT-LACKS:${field}:")`);
    const output = await this.#run(strict, path, data, folder);
    const field = typeof output === "string" ? undefined : MISSING_KEY.exec(output.helmText ?? "")?.[1];
    if (!field) return output;
    const cause = `it reads ${code(`.${field}`)}, which is not set`;
    const isSure = !whatIsUnknown(text);
    if (isSure) this.objections.push({ file: path, cause, unless: UNLESS_STATE_VALUES, isOfEnvironment: true });
    return this.#run(text, path, data, folder);
  }

  /** A key that is missing here may be in the unseen file, so it gets a stand-in if the template cannot do without. */
  async #runPartlyBlind(text: string, path: string, data: JsonMap, folder: string): Promise<string | ChartError> {
    const reason = `its state values may come from ${code(this.unseenFile ?? "")}, which only the deploy can read`;
    if (READS_VALUES.test(text) && !this.gaps.some((gap) => gap.reason === reason))
      this.gaps.push({ reason, inputs: [] });
    const output = await this.#run(text, path, data, folder);
    if (typeof output === "string") return output;
    return this.#run(
      replaceMissing(text, data, (field) => `("${standInFor(field)}")`),
      path,
      data,
      folder,
    );
  }

  /** `path` is the file that holds the text, and `folder` is where its `readFile` starts. */
  async evaluate(text: string, path: string, data: JsonMap, folder = cleanPath(path, "..")): Promise<string> {
    if (!text.includes("{{")) return withoutLookups(text);
    const whole = `${text}${await this.#helpers(text, folder)}`;
    this.#noteUnknowns(whole, path);
    const output = this.unseenFile
      ? await this.#runPartlyBlind(whole, path, data, folder)
      : await this.#runStrictly(whole, path, data, folder);
    if (typeof output === "string") return withoutLookups(output);
    const message = `${code(path)} cannot be evaluated: ${output.message}`;
    const isMalformed = whole === text && output.message.includes("is malformed");
    if (isMalformed) throw new Refused({ file: path, cause: "its template is malformed" }, message);
    throw new InputError(message);
  }

  async read(path: string, data: JsonMap): Promise<string> {
    this.inputs.add(path);
    const text = await this.#context.tree.text(path);
    return path.endsWith(".gotmpl") ? this.evaluate(text, path, data) : withoutLookups(text);
  }
}
