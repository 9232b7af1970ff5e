import { posix } from "node:path";
import type { JsonMap, Maybe } from "../../kube/json.ts";
import { newMap } from "../../kube/json.ts";
import type { Gap } from "../../model/release.ts";
import { standInFor } from "../../model/stand-in.ts";
import { mergeValues } from "../../model/values-paths.ts";
import { InputError } from "../../sources/errors.ts";
import { cleanPath } from "../../sources/git/tree.ts";
import { code } from "../../text/phrases.ts";
import type { ExtractionContext, Unmodelled } from "../extractor.ts";
import { digestOf } from "../extractor.ts";
import { environmentDefaults, FILE_FUNCTIONS, FILE_REQUEST, helmfileFunctions, whatIsUnknown } from "./functions.ts";

const MOST_FILE_REQUESTS = 50;
const LITERAL_REQUEST = new RegExp(`\\b(${FILE_FUNCTIONS.join("|")})\\s+"([^"\\\\]+)"`, "g");
/** What `vals` looks up when the deploy runs. */
const LOOKUP = /\b(secret)?ref\+[a-z]\w*:\/\/[^\s"'+]*\+?/g;

export const withoutLookups = (text: string): string => text.replace(LOOKUP, (lookup) => standInFor(lookup));

/** Evaluates the templates of one state, and notes what they read and what they could not. */
export class StateTemplates {
  readonly inputs = new Set<string>();
  readonly gaps: Gap[] = [];
  readonly unmodelled: Omit<Unmodelled, "lineage">[] = [];
  readonly #context: ExtractionContext;
  readonly #hasEnvironment: boolean;

  /** Without `hasEnvironment`, `env` gives nothing, so that the defaults after it apply. */
  constructor(context: ExtractionContext, hasEnvironment: boolean) {
    this.#context = context;
    this.#hasEnvironment = hasEnvironment;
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

  /** `path` is the file that holds the text. */
  async evaluate(text: string, path: string, data: JsonMap): Promise<string> {
    if (!text.includes("{{")) return withoutLookups(text);
    const folder = cleanPath(path, "..");
    const whole = `${text}${await this.#helpers(text, folder)}`;
    const unknown = whatIsUnknown(whole);
    if (unknown) this.gaps.push({ reason: `${code(path)} ${unknown}`, paths: [path] });
    for (const action of environmentDefaults(whole)) {
      const reason = "it alters the default of an environment variable, which the deploy may or may not set";
      this.unmodelled.push({ key: path, digest: digestOf(action), reason, path, inputs: [path] });
    }
    let answers = newMap();
    const learn = async (name: string, argument: string): Promise<boolean> => {
      const answer = await this.#answer(name, argument, folder);
      if (answer !== undefined) answers = mergeValues(answers, { [name]: { [argument]: answer } });
      return answer !== undefined;
    };
    for (const [, name = "", argument = ""] of whole.matchAll(LITERAL_REQUEST)) await learn(name, argument);
    for (let round = 0; round < MOST_FILE_REQUESTS; round++) {
      const output = await this.#context.evaluate({
        text: whole,
        data,
        functions: helmfileFunctions(answers, this.#hasEnvironment),
      });
      if (typeof output === "string") return withoutLookups(output);
      const [, name, encoded = ""] = FILE_REQUEST.exec(output.helmText ?? "") ?? [];
      if (!name) throw new InputError(`${code(path)} cannot be evaluated: ${output.message}`);
      if (!(await learn(name, Buffer.from(encoded, "base64").toString())))
        throw new InputError(`${code(path)} reads a file that is not in the repository`);
    }
    throw new InputError(`${code(path)} reads more than ${MOST_FILE_REQUESTS} files by computed names`);
  }

  async read(path: string, data: JsonMap): Promise<string> {
    this.inputs.add(path);
    const text = await this.#context.tree.text(path);
    return path.endsWith(".gotmpl") ? this.evaluate(text, path, data) : withoutLookups(text);
  }
}
