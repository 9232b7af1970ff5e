import { readFileSync } from "node:fs";
import { parse } from "yaml";
import * as z from "zod";

const manifestSchema = z.looseObject({
  default_permissions: z.record(z.string(), z.enum(["read", "write"])),
  default_events: z.array(z.string()),
});

/** app.yml lies beside the folder of the built program. */
export function appManifest(): z.infer<typeof manifestSchema> {
  return manifestSchema.parse(parse(readFileSync(new URL("../app.yml", import.meta.url), "utf8")));
}
