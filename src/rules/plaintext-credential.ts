import { isCredential } from "../kube/credential.ts";
import { Hidden } from "../kube/hidden.ts";
import type { KubeObject } from "../kube/object.ts";
import { formatPath } from "../kube/path.ts";
import { referencesOf } from "../kube/references.ts";
import { code } from "../text/phrases.ts";
import type { Part } from "./model/parts.ts";
import { partsOf } from "./model/parts.ts";
import { named } from "./model/wording.ts";
import type { Rule } from "./rule.ts";

const remedy = "Move it to a Secret, and rotate it: it is in git history now.";

/** `secretNames` are no credentials: they say where one is kept. */
function credentialsIn(object: KubeObject | undefined, secretNames: Set<string>): Part[] {
  if (object?.kind === "Secret") return [];
  return [...partsOf(object).values()].filter(
    ({ key, value }) =>
      value instanceof Hidden && value.test((text) => isCredential(key, text) && !secretNames.has(text)),
  );
}

export const plaintextCredential: Rule = {
  name: "plaintext-credential",
  finds: "A credential that is newly placed inline or in a ConfigMap.",
  severity: "Warning.",
  example: "`DB_PASSWORD` gets a literal value. `TOKEN_PATH` and `PASSWORD_MIN_LENGTH` are no credentials.",
  remedy,
  *review({ head }) {
    if (!head) return;
    const earlier = new Map(
      [...(head.baseline?.hooks ?? []), ...(head.baseline?.rendered.values() ?? [])].map((object) => [
        object.id,
        object,
      ]),
    );
    const objects = [...head.rendered.values(), ...head.hooks];
    const refs = [...objects, ...objects.flatMap(referencesOf).map(({ target }) => target)];
    const secretNames = new Set(refs.flatMap(({ kind, name }) => (kind.endsWith("Secret") ? name : [])));
    for (const object of objects) {
      if (object === earlier.get(object.id)) continue;
      const known = new Set(credentialsIn(earlier.get(object.id), secretNames).map(({ path }) => formatPath(path)));
      for (const { key, path, noun } of credentialsIn(object, secretNames)) {
        if (known.has(formatPath(path))) continue;
        const message = `The ${noun} ${code(key)} of ${named(object)} looks like a credential in plain text.`;
        yield { object, path, key, severity: "warning", statement: [noun], message, remedy };
      }
    }
  },
};
